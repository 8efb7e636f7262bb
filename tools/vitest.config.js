import { dirname } from "node:path";
import { defineConfig } from "vitest/config";

const root = dirname(import.meta.dirname);

export default defineConfig({
  root,
  resolve: { alias: { bide: `${root}/client/src/index.ts` } },
  test: {
    // Generous, since a loaded machine is slow and a test that passes does not wait for them.
    testTimeout: 240_000,
    hookTimeout: 240_000,
    silent: "passed-only", // watchers warn of the failures that tests arrange
    projects: [
      {
        extends: true,
        test: { name: "unit", include: ["{client,web}/test/*.test.ts"], unstubGlobals: true },
      },
      {
        extends: true,
        test: {
          name: "browser",
          include: ["web/test/browser/*.test.ts"],
          globalSetup: "web/test/browser/setup.ts",
          maxWorkers: 2, // much of a test is waiting, but each worker runs a browser and servers
          sequence: { groupOrder: 1 }, // Vitest asks for this where projects differ in their workers
          expect: { poll: { timeout: 90_000 } },
        },
      },
    ],
  },
});
