import * as l10n from "@vscode/l10n";
import { createHash } from "node:crypto";
import * as vscode from "vscode";
import { describeServer, findOffers, withImported } from "../../settings/mcp-offers.ts";
import type { Values } from "../../settings/table.ts";
import { inform, reportError } from "../report.ts";
import { userValue, writeSetting } from "../settings/configuration.ts";
import { requireTrust, workspaceRoots } from "../workspace.ts";

const OFFERED = "offeredMcpServers";

/** Mentions a repository's servers once, and again when they change. It starts and saves none. */
export async function offerMcpServers(state: vscode.Memento): Promise<void> {
  if (!vscode.workspace.isTrusted) return;
  const { offers } = await findOffers(workspaceRoots(), userValue("mcpServers"));
  const mark = createHash("sha256").update(JSON.stringify(offers)).digest("hex");
  if (offers.length === 0 || state.get(OFFERED) === mark) return;
  await state.update(OFFERED, mark);
  const names = offers.map(({ name }) => name).join(", ");
  inform(l10n.t("This project names MCP servers: {0}. Tokenfold uses none until you import it.", names), {
    label: l10n.t("Review and Import"),
    run: importMcpServers,
  });
}

export async function importMcpServers(): Promise<void> {
  requireTrust();
  const { offers, problems } = await findOffers(workspaceRoots(), userValue("mcpServers"));
  for (const problem of problems) reportError(new Error(problem));
  if (offers.length === 0) return inform(l10n.t("This project names no MCP server that you do not have."));
  const chosen = await vscode.window.showQuickPick(
    offers.map((offer) => ({
      label: offer.name,
      description: offer.file,
      detail: describeServer(offer.server),
      offer,
    })),
    { title: l10n.t("Import which MCP servers?"), canPickMany: true, ignoreFocusOut: true },
  );
  if (!chosen?.length) return;
  // A list cuts long lines, and what is cut could be what matters.
  const detail = chosen.map((item) => `${item.label}: ${item.detail}`).join("\n\n");
  const question = l10n.t("Add these to your user settings? A command runs as you, outside any sandbox.");
  if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, l10n.t("Import")))) return;
  await writeSetting(
    "mcpServers",
    withImported(
      userValue("mcpServers") as Values["mcpServers"],
      chosen.map(({ offer }) => offer),
    ),
  );
}
