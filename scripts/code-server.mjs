// Runs code-server on loopback behind a key, apart from the user's own editor: for `npm start` and for the editor tests.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { openKeyGate } from "./key-gate.mjs";
import { ensureCodeServer } from "./programs.mjs";

/** Ends the server's own process group when our pipe to it closes, so that it never outlives us, however we end. */
const TETHER = 'exec 3<&0; (read _ <&3; kill -9 0) & exec "$0" "$@" </dev/null';

/** The flags that leave out all the editor's own extensions but these. Outside conda's layout, it keeps them all. */
function selectBuiltIns(program, names, folder) {
  const all = join(dirname(program), "../share/code-server/lib/vscode/extensions");
  if (names.length === 0 || !existsSync(all)) return [];
  mkdirSync(folder);
  for (const name of names) symlinkSync(join(all, name), join(folder, name));
  return ["--builtin-extensions-dir", folder];
}

/**
 * Keeps all its state under `profile`, and resolves once it listens on a free port. A browser gets in with `key=` and
 * the key at the end of the query. `builtIns` names the editor's own extensions to load, if not all of them.
 */
export async function startCodeServer({ profile, vsixFiles, builtIns = [], askForTrust = false, env = {} }) {
  const program = ensureCodeServer();
  mkdirSync(profile, { recursive: true });
  writeFileSync(join(profile, "config.yaml"), "auth: none\n");
  const folders = [
    ["--config", join(profile, "config.yaml")],
    ["--user-data-dir", join(profile, "data")],
    ["--extensions-dir", join(profile, "extensions")],
    selectBuiltIns(program, builtIns, join(profile, "built-in")),
  ].flat();
  // Inherited from a terminal inside VS Code, the first would hand the job to that window; PORT would open a port.
  const { VSCODE_IPC_HOOK_CLI: _hook, PORT: _port, ...inherited } = process.env;
  const PATH = dirname(program) + delimiter + process.env.PATH;
  const options = { env: { ...inherited, PATH, EXTENSIONS_GALLERY: "{}", ...env } };

  const installs = vsixFiles.flatMap((file) => ["--install-extension", file]);
  await promisify(execFile)(program, [...folders, ...installs, "--force"], options);

  // Only this user can enter the folder, and so reach the server without the key.
  const socket = join(mkdtempSync(join(tmpdir(), "tokenfold-")), "socket");
  const flags = ["--socket", socket, "--disable-telemetry", "--disable-update-check"];
  if (!askForTrust) flags.push("--disable-workspace-trust");
  const server = spawn("sh", ["-c", TETHER, program, ...folders, ...flags], { ...options, detached: true });
  const exited = once(server, "exit");

  let log = "";
  await new Promise((resolve, reject) => {
    const onOutput = (chunk) => {
      log += chunk;
      if (log.includes("HTTP server listening on")) resolve();
    };
    server.stdout.on("data", onOutput);
    server.stderr.on("data", onOutput);
    exited.then(() => reject(new Error(`code-server ended before it listened:\n${log}`)), reject);
  });

  const { close, ...gate } = await openKeyGate(socket);
  async function stop() {
    close();
    server.stdin.end();
    await exited;
    rmSync(dirname(socket), { recursive: true });
  }
  return { ...gate, stop };
}
