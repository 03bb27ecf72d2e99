// Starting code-server and a browser costs more than most tests, so all that run in one process share them.
import { spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { chromium } from "playwright-core";
import { startCodeServer } from "../../../scripts/code-server.mjs";
import { ensureChromium } from "../../../scripts/programs.mjs";
import { RemoteControl } from "./remote-control.ts";

/** A CommonJS extension that a test installs beside Tokenfold. It activates at start-up. */
export interface TestExtension {
  name: string;
  /** The text of its main file. */
  source: string;
  /** Merged into its package.json. */
  manifest?: Record<string, unknown>;
}

/** The editor's own extensions that some test needs on the server. The page brings all grammars and themes itself. */
const BUILT_INS = [
  "ipynb",
  "json",
  "markdown-basics",
  "markdown-language-features",
  // TypeScript's server is in this folder.
  "node_modules",
  "theme-defaults",
  "theme-monokai",
  "typescript-basics",
  "typescript-language-features",
];

const BROWSER_FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--disable-gpu",
  "--disable-software-rasterizer",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export type Installation = Awaited<ReturnType<typeof install>>;

let shared: Promise<Installation> | undefined;

/** Installs tokenfold.vsix in a fresh code-server at the first call. Everything ends with this process, or on `stop`. */
export const ensureInstallation = () => (shared ??= install());

async function install() {
  if (!existsSync("tokenfold.vsix")) throw new Error("tokenfold.vsix is missing. Run `npm run package` first.");
  const root = realpathSync(mkdtempSync(join(tmpdir(), "tokenfold-")));
  // Vitest kills its workers, so another process removes the folder once our pipe to it has closed.
  const cleaner = spawn("sh", ["-c", 'read _; sleep 3; rm -rf "$0"', root], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  cleaner.unref();
  const [home, temporary] = [join(root, "home"), join(root, "tmp")];
  const authorityFile = join(root, "authority.pem");
  mkdirSync(temporary);
  writeFileSync(authorityFile, "");

  const remote = new RemoteControl(join(root, "remote"));
  const [server, browser] = await Promise.all([
    startCodeServer({
      profile: home,
      vsixFiles: [resolve("tokenfold.vsix")],
      builtIns: BUILT_INS,
      askForTrust: true,
      env: {
        HOME: home,
        XDG_DATA_HOME: join(home, "share"),
        XDG_CONFIG_HOME: join(home, "config"),
        TMPDIR: temporary,
        NODE_EXTRA_CA_CERTS: authorityFile,
        NODE_COMPILE_CACHE: join(root, "compiled"),
        REMOTE_CONTROL_SOCKET: remote.socketPath,
      },
    }),
    // Only a profile on disk keeps the workbench's compiled code from one window to the next.
    chromium.launchPersistentContext(join(root, "browser"), {
      executablePath: ensureChromium(),
      args: BROWSER_FLAGS,
      handleSIGTERM: false,
    }),
  ]);
  browser.setDefaultTimeout(90_000);

  const registry = join(home, "extensions/extensions.json");
  const installed = JSON.parse(readFileSync(registry, "utf8"));

  /** The next window has these extensions beside Tokenfold and the remote control. */
  function setExtensions(extensions: TestExtension[]) {
    const entries = [RemoteControl.extension, ...extensions].map((each) => unpack(each, join(home, "extensions")));
    writeFileSync(`${registry}.next`, JSON.stringify([...installed, ...entries]));
    renameSync(`${registry}.next`, registry);
  }

  async function stop() {
    shared = undefined;
    await Promise.all([browser.close(), server.stop()]);
    remote.close();
    cleaner.stdin.end();
  }

  return { home, temporary, authorityFile, server, browser, remote, setExtensions, stop };
}

/** Writes what installing the extension would, and returns its entry for the editor's list. */
function unpack({ name, source, manifest }: TestExtension, parent: string) {
  const basics = { name, publisher: "test", version: "1.0.0", engines: { vscode: "^1.110.0" } };
  const relativeLocation = `test.${name}-${basics.version}`;
  const path = join(parent, relativeLocation);
  mkdirSync(path, { recursive: true });
  writeFileSync(join(path, "main.js"), source);
  writeFileSync(
    join(path, "package.json"),
    JSON.stringify({ ...basics, main: "main.js", activationEvents: ["onStartupFinished"], ...manifest }),
  );
  const location = { $mid: 1, scheme: "file", path };
  return { identifier: { id: `test.${name}` }, version: basics.version, location, relativeLocation };
}
