// MCP servers in the editor: importing a repository's, and keeping their tokens and inputs in secret storage.
import * as l10n from "@vscode/l10n";
import { hash } from "node:crypto";
import * as vscode from "vscode";
import type { McpServer, McpSignIn } from "../agent/settings.ts";
import { describeError } from "../errors.ts";
import { addOfferedServers, describeServer, findOffers, type McpOffer } from "../settings/mcp-offers.ts";
import type { SettingValues } from "../settings/table.ts";
import { listInputIds, readEnteredInputs, resolveServer } from "../agent/mcp-variables.ts";
import { escapeLinks, inform, reportError } from "./report.ts";
import { readUserValue, writeSetting } from "./settings.ts";
import { listWorkspaceRoots, requireTrust } from "./workspace.ts";

const OFFERED_KEY = "offeredMcpServers";

const TOKEN_PREFIX = "mcp:";
const INPUT_PREFIX = "mcp-input:";

/** Mentions a repository's servers once, and again when they change. It starts and saves none. */
export async function offerMcpServers(state: vscode.Memento, secrets: vscode.SecretStorage): Promise<void> {
  if (!vscode.workspace.isTrusted) return;
  const { offers } = await findOffers(listWorkspaceRoots(), readUserValue("mcpServers"));
  const fingerprint = hash("sha256", JSON.stringify(offers.map(({ name, file, server }) => ({ name, file, server }))));
  if (offers.length === 0 || state.get(OFFERED_KEY) === fingerprint) return;
  await state.update(OFFERED_KEY, fingerprint);
  const names = offers.map(({ name }) => name).join(", ");
  inform(l10n.t("This project names MCP servers: {0}. Tokenfold uses none until you import it.", names), {
    label: l10n.t("Review and Import"),
    run: () => importMcpServers(secrets),
  });
}

/** Also asks for the inputs that servers from an earlier import still lack. */
export async function importMcpServers(secrets: vscode.SecretStorage): Promise<void> {
  requireTrust();
  const { offers, problems } = await findOffers(listWorkspaceRoots(), readUserValue("mcpServers"));
  for (const problem of problems) reportError(new Error(problem));
  const chosen = offers.length > 0 ? await chooseOffers(offers) : [];
  const servers = addOfferedServers(readUserValue("mcpServers") as SettingValues["mcpServers"], chosen);
  const imported = Object.entries(servers).filter(([, server]) => chosen.some((offer) => offer.server === server));
  // An earlier server of the same name may have left its keys behind.
  for (const [name, server] of imported)
    for (const id of listInputIds(server)) await secrets.delete(nameInputSecret(name, id));
  if (chosen.length > 0) await writeSetting("mcpServers", servers);

  let hasNothingToDo = offers.length === 0;
  for (const [name, server] of Object.entries(servers)) {
    const offer = chosen.find((each) => each.server === server);
    const hasAsked = await askForInputs(secrets, name, server, offer);
    hasNothingToDo &&= !hasAsked;
    if (offer || hasAsked) await warnIfUnusable(secrets, name, server);
  }
  if (hasNothingToDo) inform(l10n.t("This project names no MCP server that you do not have."));
}

async function chooseOffers(offers: McpOffer[]): Promise<McpOffer[]> {
  const chosen = await vscode.window.showQuickPick(
    offers.map((offer) => ({
      label: offer.name,
      description: offer.file,
      detail: describeServer(offer.server),
      offer,
    })),
    { title: l10n.t("Import which MCP servers?"), canPickMany: true, ignoreFocusOut: true },
  );
  if (!chosen?.length) return [];
  // The pick list truncates long commands, so a dialog shows them in full before they are imported.
  const detail = chosen.map((item) => `${item.label}: ${item.detail}`).join("\n\n");
  const question = l10n.t("Add these to your user settings? A command runs as you, outside any sandbox.");
  if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, l10n.t("Import")))) return [];
  return chosen.map(({ offer }) => offer);
}

/** Asks for the inputs that a server still lacks, and returns whether there were any. */
async function askForInputs(
  secrets: vscode.SecretStorage,
  name: string,
  server: McpServer,
  offer?: McpOffer,
): Promise<boolean> {
  let hasAsked = false;
  for (const id of listInputIds(server)) {
    if ((await secrets.get(nameInputSecret(name, id))) !== undefined) continue;
    hasAsked = true;
    const description = offer?.inputs.find((input) => input.id === id)?.description;
    const value = await vscode.window.showInputBox({
      title: l10n.t("Enter {0} for the MCP server {1}", id, name),
      placeHolder: description,
      prompt: l10n.t("It is kept in secret storage, not in your settings."),
      password: true,
      ignoreFocusOut: true,
    });
    if (!value) break;
    await secrets.store(nameInputSecret(name, id), value);
  }
  return hasAsked;
}

async function warnIfUnusable(secrets: vscode.SecretStorage, name: string, server: McpServer): Promise<void> {
  const entered = await readEnteredInputs(name, server, createSignInStore(secrets));
  try {
    resolveServer(server, listWorkspaceRoots()[0] ?? process.cwd(), { ...process.env, ...entered });
  } catch (error) {
    const text = l10n.t(
      "The MCP server {0} is in tokenfold.mcpServers, but cannot start yet. {1}",
      name,
      describeError(error),
    );
    void vscode.window.showWarningMessage(escapeLinks(text));
  }
}

/** The key includes the server, since two repositories may use one input id for different secrets. */
export function nameInputSecret(server: string, id: string): string {
  return INPUT_PREFIX + JSON.stringify([server, id]);
}

/** Tokens are kept in secret storage, under the address of the server that they are for. */
export function createSignInStore(secrets: vscode.SecretStorage): McpSignIn {
  return {
    read: async (url) => secrets.get(TOKEN_PREFIX + url),
    write: async (url, text) => secrets.store(TOKEN_PREFIX + url, text),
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
  const keys = (await secrets.keys()).filter((key) => key.startsWith(TOKEN_PREFIX) || key.startsWith(INPUT_PREFIX));
  if (keys.length === 0) return inform(l10n.t("You are signed in to no MCP server."));
  const items = keys.map((key) => {
    if (key.startsWith(INPUT_PREFIX)) {
      return { label: (JSON.parse(key.slice(INPUT_PREFIX.length)) as string[]).join(": "), key };
    }
    // The address is shown without its query, which may hold a key.
    const { host, pathname } = new URL(key.slice(TOKEN_PREFIX.length));
    return { label: host + pathname, key };
  });
  const chosen = await vscode.window.showQuickPick(items, { title: l10n.t("Sign out of which MCP server?") });
  if (chosen) await secrets.delete(chosen.key);
}
