// Finds the programs that npm cannot supply, and installs them where it can.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

const CODE_SERVER = "code-server=4.114.0";
const CODE_SERVER_HOME = join(homedir(), ".cache", "tokenfold", "code-server");
/** The headless shell comes first because it needs a quarter less processor time than a whole browser. */
const BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const MAC_BROWSERS = ["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);

/** The full path of the first of these programs that is on PATH. */
export function onPath(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const endings = process.platform === "win32" ? [".exe", ".cmd"] : [""];
  const files = names.flatMap((name) => endings.map((ending) => name + ending));
  return files.flatMap((file) => folders.map((folder) => join(folder, file))).find((path) => existsSync(path));
}

const succeeds = (program, ...args) => spawnSync(program, args, { stdio: "inherit" }).status === 0;

export function aptInstall(...packages) {
  if (!onPath("apt-get")) return;
  console.log(`Installing ${packages.join(", ")} with apt-get`);
  const aptGet = process.getuid() === 0 ? ["apt-get"] : ["sudo", "--non-interactive", "apt-get"];
  if (succeeds(...aptGet, "update", "-q")) succeeds(...aptGet, "install", "-q", "-y", ...packages);
}

/** The sandbox itself, and the real tools that its tests run inside it. */
export function ensureSandboxPrograms() {
  const packages = { curl: "curl", pytest: "python3-pytest", go: "golang-go", cargo: "cargo" };
  if (process.platform === "linux") packages.bwrap = "bubblewrap";
  const missing = () => Object.keys(packages).filter((program) => !onPath(program));
  if (missing().length > 0) aptInstall(...missing().map((program) => packages[program]));
  if (missing().length > 0) throw new Error(`The sandbox's tests need ${missing().join(", ")} on PATH.`);
}

export function ensureCodeServer() {
  const cached = join(CODE_SERVER_HOME, "bin", "code-server");
  const find = () => [process.env.TOKENFOLD_CODE_SERVER, cached].find((path) => path && existsSync(path));
  const conda = onPath("micromamba", "mamba", "conda");
  if (!find() && conda) {
    console.log(`Installing ${CODE_SERVER} into ${CODE_SERVER_HOME}`);
    succeeds(conda, "create", "-y", "-q", "-p", CODE_SERVER_HOME, "-c", "conda-forge", CODE_SERVER);
  }
  const found = find() ?? onPath("code-server");
  if (found) return found;
  throw new Error(
    `code-server is missing, and ${conda ? `${conda} could not install it` : "so is micromamba, which would install it"}. ` +
      "Either install micromamba (https://mamba.readthedocs.io), mamba or conda and run this again, or install " +
      "code-server 4.110 or later (https://coder.com/docs/code-server/install) and put it on PATH or name it in " +
      "TOKENFOLD_CODE_SERVER.",
  );
}

export function ensureChromium() {
  const find = () =>
    [process.env.TOKENFOLD_CHROMIUM, onPath(...BROWSERS), ...MAC_BROWSERS].find((path) => path && existsSync(path));
  if (!find()) aptInstall("chromium-headless-shell");
  const found = find();
  if (found) return found;
  throw new Error(
    "Chromium is missing and could not be installed. Install it or Google Chrome (on Debian: sudo apt-get install " +
      "chromium), and put it on PATH or name it in TOKENFOLD_CHROMIUM.",
  );
}
