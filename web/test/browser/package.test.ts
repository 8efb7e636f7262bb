// The packed tarball, installed into a fresh Vite and React app, with the snippets of the docs as its code.

import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { createServer, build, preview } from "vite";
import { beforeAll, expect, inject, onTestFinished, test, vi } from "vitest";
import { open, see } from "./browser.ts";
import { startEmbedder } from "./models.ts";
import { prose } from "./samples.ts";
import { listen, startProxy, startService } from "./servers.ts";

const app = join(inject("scratch"), "app");
const run = (program: string, ...args: string[]) => promisify(execFile)(program, args, { cwd: app });

function write(name: string, text: string) {
  mkdirSync(dirname(join(app, name)), { recursive: true });
  writeFileSync(join(app, name), text);
}

const snippets = ["README.md", "docs/browser.md", "client/README.md"].flatMap((path) =>
  [...readFileSync(path, "utf8").matchAll(/^```(tsx?|js|html)\n(.*?)^```/gms)].map(([, kind, code = ""]) => ({
    kind,
    code,
  })),
);

function snippet(kind: string, containing: string): string {
  const found = snippets.find((s) => s.kind === kind && s.code.includes(containing));
  if (!found) throw new Error(`the docs have no ${kind} snippet with "${containing}"`);
  return found.code;
}

beforeAll(async () => {
  write("package.json", JSON.stringify({ type: "module" }));
  const tarballs = readdirSync(inject("scratch")).filter((name) => name.endsWith(".tgz"));
  await run("npm", "install", "--offline", "--no-audit", ...tarballs.map((name) => `../${name}`));
  // The rest of the app is borrowed from the workspace, so that the test needs no network.
  for (const name of ["react", "react-dom", "@types"]) {
    symlinkSync(resolve("node_modules", name), join(app, "node_modules", name));
  }
});

test("the snippets of the docs type-check against the tarball", async () => {
  const typed = snippets.filter(({ kind }) => kind?.startsWith("ts"));
  expect(typed.length).toBeGreaterThan(4);
  for (const [i, { code }] of typed.entries()) write(`snippets/${i}.tsx`, code);
  const compilerOptions = { strict: true, noEmit: true, module: "nodenext", jsx: "react-jsx", types: [] };
  write("tsconfig.json", JSON.stringify({ compilerOptions, include: ["snippets"] }));
  await expect(run(process.execPath, resolve("node_modules/typescript/bin/tsc"))).resolves.toMatchObject({
    stdout: "",
  });
});

test("the README's script runs in Node, and exits", async () => {
  const { url } = await startService();
  write("upload.js", snippet("js", "start(").replace("http://127.0.0.1:8000", url));
  expect((await run(process.execPath, "upload.js")).stdout).toBe("processed\n");
});

test("the script tag of the docs follows a feed", async () => {
  const files = new Map<string | undefined, string>();
  const site = await listen((req, res) => res.end(files.get(req.url)));
  const service = await startService("--allow-origin", site);
  const proxy = await startProxy(service.url);
  files.set(
    "/",
    `<!doctype html>${snippet("html", "bide.follow").replace("http://127.0.0.1:8000", proxy.url)}`,
  );
  files.set("/bide.min.js", readFileSync(join(app, "node_modules/bide/dist/bide.min.js"), "utf8"));
  const page = await open(site);
  await expect.poll(() => proxy.held().length).toBe(1);
  await service.upload("News.txt", prose("news"));
  await see(page, "processed: News.txt");
});

test("the script tag of the docs keeps a value up to date", async () => {
  const files = new Map<string | undefined, string>([
    ["/", `<!doctype html>${snippet("html", "bide.watch")}`],
    ["/bide.min.js", readFileSync(join(app, "node_modules/bide/dist/bide.min.js"), "utf8")],
    ["/score", "0"],
  ]);
  const page = await open(await listen((req, res) => res.end(files.get(req.url))));
  await see(page, "Goals: 0");
  files.set("/score", "1");
  await see(page, "Goals: 1");
});

// Only a development build runs effects twice in strict mode.
test.for(["development", "production"] as const)("the hook works in a Vite app, in %s", async (mode) => {
  const embedder = await startEmbedder(0);
  const service = await startService(...embedder.flags);
  const proxy = await startProxy(service.url);
  const doc = await service.upload("a.txt", prose("a"));

  write("index.html", `<!doctype html><div id="app"></div><script type="module" src="/main.tsx"></script>`);
  write("Status.tsx", snippet("tsx", "usePoll"));
  write(
    "main.tsx",
    `import { StrictMode, useState } from "react";
    import { createRoot } from "react-dom/client";
    import { Status } from "./Status.tsx";
    import { usePoll } from "bide/react";
    function App() {
      const [shown, show] = useState(true);
      usePoll(""); // with no URL it does nothing, however that is spelt
      usePoll(null);
      return <><button onClick={() => show(!shown)}>Toggle</button>{shown && <Status id="${doc.id}" />}</>;
    }
    createRoot(document.getElementById("app")!).render(<StrictMode><App /></StrictMode>);`,
  );
  vi.stubEnv("NODE_ENV", mode);
  const server = { host: "127.0.0.1", port: 0, proxy: { "/documents": proxy.url } };
  const config = { root: app, configFile: false, logLevel: "error", server, preview: server } as const;
  const vite =
    mode === "development"
      ? await (await createServer(config)).listen()
      : await build(config).then(() => preview(config));
  onTestFinished(() => vite.close());

  const page = await open(vite.resolvedUrls?.local[0] ?? "");
  const toggle = () => page.getByRole("button", { name: "Toggle" }).click();
  await page.getByRole("progressbar").waitFor();
  await expect.poll(() => proxy.held().length).toBe(1);
  await toggle();
  await expect.poll(() => page.evaluate(() => navigator.locks.query())).toEqual({ held: [], pending: [] });
  await expect.poll(() => proxy.held().length).toBe(0);
  await toggle();
  embedder.allow();
  await see(page, "Completed");
});
