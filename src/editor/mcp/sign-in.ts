import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import type { McpSignIn } from "../../agent/settings.ts";
import { inform, escapeLinks } from "../report.ts";

const PREFIX = "mcp:";
const INPUT_PREFIX = "mcp-input:";

/** The key includes the server, since two repositories may use one input id for different secrets. */
export function nameInputSecret(server: string, id: string): string {
  return INPUT_PREFIX + JSON.stringify([server, id]);
}

/** Tokens are kept in secret storage, under the address of the server that they are for. */
export function createSignInStore(secrets: vscode.SecretStorage): McpSignIn {
  return {
    read: async (url) => secrets.get(PREFIX + url),
    write: async (url, text) => secrets.store(PREFIX + url, text),
    input: async (server, id) => secrets.get(nameInputSecret(server, id)),
    forward: async (url) => (await vscode.env.asExternalUri(vscode.Uri.parse(url))).toString(true),
    async show(server, page) {
      const question = l10n.t("The MCP server {0} asks you to sign in at {1}.", server, page.host);
      if (!(await vscode.window.showInformationMessage(escapeLinks(question), l10n.t("Sign In")))) return false;
      return vscode.env.openExternal(vscode.Uri.parse(page.href));
    },
  };
}

export async function askToSignOut(secrets: vscode.SecretStorage): Promise<void> {
  const keys = (await secrets.keys()).filter((key) => key.startsWith(PREFIX) || key.startsWith(INPUT_PREFIX));
  if (keys.length === 0) return inform(l10n.t("You are signed in to no MCP server."));
  const items = keys.map((key) => {
    if (key.startsWith(INPUT_PREFIX)) {
      return { label: (JSON.parse(key.slice(INPUT_PREFIX.length)) as string[]).join(": "), key };
    }
    // The address is shown without its query, which may hold a key.
    const { host, pathname } = new URL(key.slice(PREFIX.length));
    return { label: host + pathname, key };
  });
  const chosen = await vscode.window.showQuickPick(items, { title: l10n.t("Sign out of which MCP server?") });
  if (chosen) await secrets.delete(chosen.key);
}
