import * as l10n from "@vscode/l10n";
import { homedir } from "node:os";
import { basename, resolve, sep } from "node:path";
import type { McpServer } from "../../agent/settings.ts";

/** `${NAME}` and `${NAME:-fallback}` as most agents write them, or `${env:NAME}` and `${input:id}` as VS Code does. */
const VARIABLE = /\$\{(?:env:)?((?:input:)?[A-Za-z_/][\w.-]*?)(?::-([^}]*))?\}/g;

/** The server with its variables filled in, and its folder made absolute. Throws for a variable that is not set. */
export function resolved(server: McpServer, workspace: string, env: NodeJS.ProcessEnv): McpServer {
  const known: NodeJS.ProcessEnv = {
    ...env,
    workspaceFolder: workspace,
    workspaceRoot: workspace,
    workspaceFolderBasename: basename(workspace),
    userHome: homedir(),
    pathSeparator: sep,
    "/": sep,
  };
  const fill = (text: string, own: Record<string, string> = {}): string =>
    text.replace(VARIABLE, (written, name: string, fallback?: string) => {
      const given = own[name] ?? known[name];
      const value = fallback === undefined ? given : given || fallback;
      if (value === undefined) throw new Error(l10n.t("{0} is no environment variable that is set.", written));
      return value;
    });
  const fillAll = (texts: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, fill(text)]));

  if ("url" in server) {
    const { url, headers, oauth } = server;
    const clientSecret = oauth?.clientSecret && fill(oauth.clientSecret);
    return { url: fill(url), headers: fillAll(headers), oauth: { ...oauth, clientSecret } };
  }
  const own = fillAll(server.env);
  return {
    command: fill(server.command),
    args: server.args?.map((arg) => fill(arg, own)),
    env: own,
    cwd: resolve(
      workspace,
      fill(server.cwd ?? ".").replace(/^~(?=$|[\\/])/, () => homedir()),
    ),
  };
}
