// npm runs this after an install, before `npm pack`, and to install from a git URL. The last two may come without
// the build's dependencies. Installing them runs no scripts, so this is never entered twice.
import { execSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";

if (!existsSync("node_modules/esbuild")) await import("./install.mjs");
await import("./build.mjs");

// `npm install --global <git URL>` links its temporary clone into place, unpacks through that link, and then deletes
// the clone. Just before it unpacks, this puts a real folder there.
const { npm_config_global: isGlobal, npm_package_name: name, _PACOTE_NO_PREPARE_: isNested } = process.env;
const clone = realpathSync(".");
if (isGlobal === "true" && !isNested && basename(clone).startsWith("git-clone")) {
  const installed = join(execSync("npm root --global", { encoding: "utf8" }).trim(), name);
  if (existsSync(installed) && realpathSync(installed) === clone) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
}
