// npm runs this after an install, before `npm pack`, and to install from a git URL. The last two may come without
// the build's dependencies. Installing them runs no scripts, so this is never entered twice.
import { existsSync } from "node:fs";

if (!existsSync("node_modules/esbuild")) await import("./install.mjs");
await import("./build.mjs");
