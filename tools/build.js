// Builds the npm package into client/dist, and the files that are committed: the page's bundle, the
// example's copy of the client and the record of the client's API.
//
//   --package  builds only the npm package
//   --check    changes no committed file, and fails if one is stale or the client is too large

import { execFileSync } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { minify } from "terser";
import { describeAPI } from "./api.js";

/**
 * The most that an app ships for what it imports, in bytes minified and gzipped. Of `poll`, a quarter
 * is the rule that reads a job's state.
 */
const sizeLimits = { watch: 7000, poll: 8500, everything: 10_500 };

/** @typedef {Map<string, Buffer>} Files */

/** @param {import("esbuild").BuildOptions} options @returns {Files} */
function bundle(options) {
  const { outputFiles } = buildSync({
    absWorkingDir: process.cwd(),
    bundle: true,
    minify: true,
    target: "es2022",
    ...options,
    write: false,
  });
  return new Map(outputFiles.map(({ path, contents }) => [relative(".", path), Buffer.from(contents)]));
}

/** @param {Files} files */
function write(files) {
  for (const [path, contents] of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, contents);
  }
}

async function buildPackage() {
  rmSync("client/dist", { recursive: true, force: true });
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "client", "--noEmit", "false"], {
    stdio: "inherit",
  });
  /** @type {unknown} */
  const client = await import(pathToFileURL("client/dist/index.js").href);
  writeFileSync("client/dist/bide.min.js", await buildScript(Object.keys(client ?? {}).join()));
  copyFileSync("LICENSE", "client/dist/LICENSE");
}

/**
 * Exports of the client as a plain script that sets the global `bide`. Terser takes 3% off esbuild's output.
 *
 * @param {string} names separated by commas
 */
async function buildScript(names) {
  const contents = `import {${names}} from "./index.js"; globalThis.bide = {${names}};`;
  const [script] = bundle({ stdin: { contents, resolveDir: "client/dist" } }).values();
  const { code = "" } = await minify(String(script), {
    ecma: 2020,
    compress: {
      passes: 3,
      hoist_funs: true,
      pure_getters: true,
      unsafe: true,
      unsafe_arrows: true,
    },
  });
  return code;
}

/** The folders of the packages that the page is made of, as the bundler finds them. */
function bundledPackages() {
  const { metafile } = buildSync({
    entryPoints: ["web/src/main.tsx", "web/src/styles/page.css"],
    absWorkingDir: process.cwd(),
    outdir: "web/bundle",
    loader: { ".woff2": "empty" },
    bundle: true,
    metafile: true,
    write: false,
  });
  const folders = Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
  );
  return [...new Set(folders)].sort();
}

/** @param {string} folder */
function licenseIn(folder) {
  const name = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file)) ?? "LICENSE";
  return readFileSync(`${folder}/${name}`, "utf8");
}

/** @returns {Files} */
function buildPage() {
  const licenses = bundledPackages().map(
    (folder) => `${folder.replace("node_modules/", "")}\n\n${licenseIn(folder)}`,
  );
  return new Map([
    ...bundle({
      entryPoints: { page: "web/src/main.tsx" },
      outdir: "web/bundle/assets",
      format: "esm",
      banner: { js: "/*! Includes code under the terms in licenses.txt */" },
    }),
    ...bundle({
      entryPoints: ["web/src/styles/page.css"],
      outdir: "web/bundle/assets",
      loader: { ".woff2": "file" },
      assetNames: "[name]",
    }),
    ["web/bundle/index.html", readFileSync("web/src/index.html")],
    ["web/bundle/assets/icon.svg", readFileSync("web/src/icon.svg")],
    ["web/bundle/assets/licenses.txt", Buffer.from(licenses.join("\n\n"))],
  ]);
}

/** @param {Files} files @returns {string[]} */
function faultsOf(files) {
  const faults = [...files]
    .filter(([path, contents]) => !existsSync(path) || !contents.equals(readFileSync(path)))
    .map(([path]) => `${path} is stale: run "npm run build", look over the change and commit it`);
  for (const name of readdirSync("web/bundle/assets")) {
    if (!files.has(`web/bundle/assets/${name}`))
      faults.push(`web/bundle/assets/${name} is left over: delete it`);
  }
  return faults;
}

async function sizeFaults() {
  const faults = [];
  for (const [name, limit] of Object.entries(sizeLimits)) {
    const script = name === "everything" ? readFileSync("client/dist/bide.min.js") : await buildScript(name);
    const size = gzipSync(script, { level: 9 }).length;
    console.log(`With ${name}, the client is ${size} bytes minified and gzipped, of ${limit} allowed.`);
    if (size > limit) faults.push(`With ${name}, the client is too large.`);
  }
  return faults;
}

const { values: flags } = parseArgs({
  options: { package: { type: "boolean" }, check: { type: "boolean" } },
});
process.chdir(dirname(import.meta.dirname));
await buildPackage();

if (!flags.package) {
  const committed = new Map([
    ...buildPage(),
    ["examples/newsfeed/page/bide.min.js", readFileSync("client/dist/bide.min.js")],
    ["client/api.txt", Buffer.from(describeAPI(["client/dist/index.d.ts", "client/dist/react.d.ts"]))],
  ]);
  if (!flags.check) write(committed);
  const faults = [...faultsOf(committed), ...(await sizeFaults())];
  for (const fault of faults) console.error(fault);
  if (faults.length > 0) process.exitCode = 1;
}
