// Runs a TypeScript entry point on Node 20, which cannot strip types itself.
import { build } from "esbuild";
import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const [entry] = process.argv.splice(2, 1);
const outfile = resolve(`node_modules/.cache/run-ts/${process.pid}.mjs`);
await build({ entryPoints: [entry], outfile, bundle: true, platform: "node", format: "esm", packages: "external" });
process.on("exit", () => rmSync(outfile));
await import(pathToFileURL(outfile).href);
