// Writes tokenfold.vsix for this machine. With --all, also tokenfold-<platform>.vsix for every platform.
import { createVSIX, listFiles, PackageManager } from "@vscode/vsce";
import { execSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

const TARGETS = ["linux", "darwin", "win32"].flatMap((system) => [`${system}-x64`, `${system}-arm64`]);
const MAX_BYTES = 8_000_000;

const { values: flags } = parseArgs({ options: { all: { type: "boolean" } } });
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const scratch = mkdtempSync(join(tmpdir(), "tokenfold-package-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** Installs every platform's ripgrep as the lockfile has it. npm skips them in an ordinary install. */
function installRipgreps() {
  const locked = readJson("package-lock.json").packages;
  const dependencies = {};
  const packages = { "": { dependencies } };
  for (const name of TARGETS.map((target) => `@vscode/ripgrep-${target}`)) {
    const { version, integrity } = locked[`node_modules/${name}`];
    dependencies[name] = version;
    packages[`node_modules/${name}`] = { version, integrity };
  }
  writeFileSync(join(scratch, "package.json"), JSON.stringify({ dependencies }));
  writeFileSync(join(scratch, "package-lock.json"), JSON.stringify({ lockfileVersion: 3, packages }));
  execSync("npm ci --prefix . --force --ignore-scripts --no-audit --loglevel error", {
    cwd: scratch,
    stdio: "inherit",
  });
}

async function pack(file, target, binaries) {
  const stage = mkdtempSync(join(scratch, "stage-"));
  const files = await listFiles({ packageManager: PackageManager.None });
  for (const path of [...files, ".vscodeignore"].filter((path) => !path.startsWith("dist/bin/"))) {
    cpSync(path, join(stage, path));
  }
  cpSync(binaries, join(stage, "dist/bin"), { recursive: true });
  await createVSIX({
    cwd: stage,
    packagePath: resolve(file),
    target,
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
  });
  const { size } = statSync(file);
  if (size > MAX_BYTES) throw new Error(`${file} has ${size} bytes; the most allowed is ${MAX_BYTES}.`);
}

await import("./build.mjs");
await pack("tokenfold.vsix", `${process.platform}-${process.arch}`, "dist/bin");
if (flags.all) {
  installRipgreps();
  for (const target of TARGETS) {
    await pack(`tokenfold-${target}.vsix`, target, join(scratch, `node_modules/@vscode/ripgrep-${target}/bin`));
  }
}
