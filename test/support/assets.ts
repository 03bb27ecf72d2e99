import { resolve } from "node:path";

/** Where the build puts ripgrep, the grammars and the worker. */
export const ASSETS = resolve("dist");
export const CLI = resolve("dist/cli.js");
