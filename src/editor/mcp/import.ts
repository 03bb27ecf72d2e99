import * as l10n from "@vscode/l10n";
import { createHash } from "node:crypto";
import * as vscode from "vscode";
import type { McpServer } from "../../agent/settings.ts";
import { describeError } from "../../errors.ts";
import { addOfferedServers, describeServer, findOffers, type McpOffer } from "../../settings/mcp-offers.ts";
import type { SettingValues } from "../../settings/table.ts";
import { listInputIds, readEnteredInputs, resolveServer } from "../../agent/mcp-variables.ts";
import { escapeLinks, inform, reportError } from "../report.ts";
import { readUserValue, writeSetting } from "../settings/configuration.ts";
import { listWorkspaceRoots, requireTrust } from "../workspace.ts";
import { createSignInStore, nameInputSecret } from "./sign-in.ts";

const OFFERED = "offeredMcpServers";

/** Mentions a repository's servers once, and again when they change. It starts and saves none. */
export async function offerMcpServers(state: vscode.Memento, secrets: vscode.SecretStorage): Promise<void> {
  if (!vscode.workspace.isTrusted) return;
  const { offers } = await findOffers(listWorkspaceRoots(), readUserValue("mcpServers"));
  const mark = createHash("sha256")
    .update(JSON.stringify(offers.map(({ name, file, server }) => ({ name, file, server }))))
    .digest("hex");
  if (offers.length === 0 || state.get(OFFERED) === mark) return;
  await state.update(OFFERED, mark);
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
  const chosen = offers.length > 0 ? await choose(offers) : [];
  const servers = addOfferedServers(readUserValue("mcpServers") as SettingValues["mcpServers"], chosen);
  const imported = Object.entries(servers).filter(([, server]) => chosen.some((offer) => offer.server === server));
  // An earlier server of the same name may have left its keys behind.
  for (const [name, server] of imported)
    for (const id of listInputIds(server)) await secrets.delete(nameInputSecret(name, id));
  if (chosen.length > 0) await writeSetting("mcpServers", servers);

  let isIdle = offers.length === 0;
  for (const [name, server] of Object.entries(servers)) {
    const offer = chosen.find((each) => each.server === server);
    const hasAsked = await askForInputs(secrets, name, server, offer);
    isIdle &&= !hasAsked;
    if (offer || hasAsked) await warnIfUnusable(secrets, name, server);
  }
  if (isIdle) inform(l10n.t("This project names no MCP server that you do not have."));
}

async function choose(offers: McpOffer[]): Promise<McpOffer[]> {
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
  // A list cuts long lines, and what is cut could be what matters.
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
