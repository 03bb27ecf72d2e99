import * as l10n from "@vscode/l10n";
import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, resolve, sep } from "node:path";
import { parseEnv } from "node:util";
import type { McpServer, McpSignIn } from "./settings.ts";

/** `${NAME}` and `${NAME:-fallback}` as most agents write them, or `${env:NAME}` and `${input:id}` as VS Code does. */
const VARIABLE =
  /\$\{(?:env:)?((?:input|config|command|workspaceFolder):(?!-)[^}]+?|[A-Za-z_/][\w.-]*?)(?::-([^}]*))?\}/g;
const INPUT = "input:";

/** The ids in the server's `${input:id}`. */
export function listInputIds(server: McpServer): string[] {
  const names = Array.from(JSON.stringify(server).matchAll(VARIABLE), ([, name = ""]) => name);
  return [...new Set(names.filter((name) => name.startsWith(INPUT)).map((name) => name.slice(INPUT.length)))];
}

/** Reads the values that the user entered for the server's inputs, as variables for `resolveServer`. */
export async function readEnteredInputs(
  name: string,
  server: McpServer,
  signIn?: McpSignIn,
): Promise<Record<string, string>> {
  const entered: Record<string, string> = {};
  for (const id of listInputIds(server)) {
    const value = await signIn?.input?.(name, id);
    if (value !== undefined) entered[INPUT + id] = value;
  }
  return entered;
}

/** The server with its variables filled in, and its folder made absolute. Throws with all that is missing. */
export function resolveServer(server: McpServer, workspace: string, env: NodeJS.ProcessEnv): McpServer {
  const known: NodeJS.ProcessEnv = {
    ...env,
    workspaceFolder: workspace,
    workspaceRoot: workspace,
    workspaceFolderBasename: basename(workspace),
    userHome: homedir(),
    pathSeparator: sep,
    "/": sep,
  };
  const missing = new Set<string>();
  const fill = (text: string, own: Record<string, string> = {}): string =>
    text.replace(VARIABLE, (written, name: string, fallback?: string) => {
      const given = own[name] ?? known[name];
      const value = fallback === undefined ? given : given || fallback;
      if (value === undefined) missing.add(explainMissing(name, written));
      return value ?? written;
    });
  const fillAll = (texts: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, fill(text)]));
  const resolvePath = (text: string): string =>
    resolve(
      workspace,
      fill(text).replace(/^~(?=$|[\\/])/, () => homedir()),
    );
  const readVariables = (path: string): object => {
    try {
      // Reading a pipe would never end.
      if (statSync(path).isFile()) return parseEnv(new TextDecoder().decode(readFileSync(path)));
    } catch {
      // An unreadable file is reported below, as a missing one is.
    }
    missing.add(l10n.t("Its envFile {0} cannot be read: create it, or remove envFile.", path));
    return {};
  };

  let filled: McpServer;
  if ("url" in server) {
    const { url, headers, oauth } = server;
    const [clientId, clientSecret] = [oauth?.clientId, oauth?.clientSecret].map((text) => text && fill(text));
    filled = { url: fill(url), headers: fillAll(headers), oauth: { ...oauth, clientId, clientSecret } };
  } else {
    const own = { ...(server.envFile ? readVariables(resolvePath(server.envFile)) : {}), ...fillAll(server.env) };
    const args = server.args?.map((arg) => fill(arg, own));
    filled = { command: fill(server.command), args, env: own, cwd: resolvePath(server.cwd ?? ".") };
  }
  if (missing.size > 0) throw new Error([...missing].join(" "));
  return filled;
}

function explainMissing(name: string, written: string): string {
  if (name.startsWith(INPUT)) {
    return l10n.t(
      "{0} has no value: enter it with “Tokenfold: Import MCP Servers” in the editor, or name an environment variable in its place.",
      written,
    );
  }
  return name.includes(":")
    ? l10n.t("{0} is not supported: write its value or name an environment variable in its place.", written)
    : l10n.t("{0} is no environment variable that is set.", written);
}
