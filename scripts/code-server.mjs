// Runs code-server on loopback, apart from the user's own editor: for `npm start` and for the editor tests.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { ensureCodeServer } from "./programs.mjs";

/** Ends the server's own process group when our pipe to it closes, so that it never outlives us, however we end. */
const TETHER = 'exec 3<&0; (read _ <&3; kill -9 0) & exec "$0" "$@" </dev/null';

/** Keeps all its state under `profile`. Resolves once it listens, on a free port. */
export async function startCodeServer({ profile, vsixFiles, askForTrust = false, env = {} }) {
  const program = ensureCodeServer();
  mkdirSync(profile, { recursive: true });
  writeFileSync(join(profile, "config.yaml"), "auth: none\n");
  const folders = [
    ["--config", join(profile, "config.yaml")],
    ["--user-data-dir", join(profile, "data")],
    ["--extensions-dir", join(profile, "extensions")],
  ].flat();
  // Inherited from a terminal inside VS Code, the first would hand the job to that window; PORT overrides --bind-addr.
  const { VSCODE_IPC_HOOK_CLI: _hook, PORT: _port, ...inherited } = process.env;
  const PATH = dirname(program) + delimiter + process.env.PATH;
  const options = { env: { ...inherited, PATH, EXTENSIONS_GALLERY: "{}", ...env } };

  const installs = vsixFiles.flatMap((file) => ["--install-extension", file]);
  await promisify(execFile)(program, [...folders, ...installs, "--force"], options);

  const flags = ["--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  if (!askForTrust) flags.push("--disable-workspace-trust");
  const server = spawn("sh", ["-c", TETHER, program, ...folders, ...flags], { ...options, detached: true });
  const exited = once(server, "exit");

  let log = "";
  const url = await new Promise((resolve, reject) => {
    const onOutput = (chunk) => {
      log += chunk;
      const address = /HTTP server listening on (http:\S+)\s/.exec(log)?.[1];
      if (address) resolve(address);
    };
    server.stdout.on("data", onOutput);
    server.stderr.on("data", onOutput);
    exited.then(() => reject(new Error(`code-server ended before it listened:\n${log}`)), reject);
  });

  async function stop() {
    server.stdin.end();
    await exited;
  }
  return { url, stop };
}
