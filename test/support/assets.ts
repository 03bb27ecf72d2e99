import { resolve } from "node:path";

/** Where the build puts ripgrep, the grammars and the worker. */
export const ASSETS = resolve("dist");
export const CLI = resolve("dist/cli.js");

/** Node's flags for a test's processes, which gain nothing from optimised WebAssembly or early garbage collection. */
export const SHORT_RUN_FLAGS = ["--liftoff-only", "--min-semi-space-size=64"];
