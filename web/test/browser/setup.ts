import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";

declare module "vitest" {
  interface ProvidedContext {
    /** A folder that holds the built programs and the client's tarball, and is deleted afterwards. */
    scratch: string;
  }
}

export default function setup(project: TestProject): () => void {
  const scratch = mkdtempSync(join(tmpdir(), "bide-browser-"));
  execFileSync("go", ["build", "-o", scratch, "./cmd/bide", "./examples/newsfeed"], { stdio: "inherit" });
  execFileSync("npm", ["pack", "--silent", "-w", "client", "--pack-destination", scratch]); // it builds client/dist
  project.provide("scratch", scratch);
  return () => rmSync(scratch, { recursive: true, force: true });
}
