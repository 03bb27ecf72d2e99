import * as l10n from "@vscode/l10n";
import type { ApprovalCard } from "../../../src/protocol.ts";

/** `always` says what that answer would allow. Absent: it cannot be given. */
export function wordingOf(card: ApprovalCard): { question: string; always?: string } {
  switch (card.kind) {
    case "edit":
      return {
        question: card.isNew ? l10n.t("Create this file?") : l10n.t("Apply this edit?"),
        always: card.isOnceOnly
          ? undefined
          : l10n.t("Always: allows edits in every project, until you change the approvals setting."),
      };
    case "command":
      return {
        question:
          card.sandbox === "left" ? l10n.t("Run this command outside the sandbox?") : l10n.t("Run this command?"),
        always: card.rules.length > 0 ? l10n.t("Always: allows {0}", card.rules.join(", ")) : undefined,
      };
    case "secret":
      return {
        question: l10n.t("Let the model see this file? It may hold secrets."),
        always: l10n.t("Always: allows this file while the conversation is open."),
      };
    case "mcp":
      return { question: l10n.t("Call this MCP tool?"), always: l10n.t("Always: allows this tool from now on.") };
    case "cap":
      return { question: l10n.t("Go past the spending cap?") };
  }
}
