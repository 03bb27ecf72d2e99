import * as l10n from "@vscode/l10n";
import { BRIEFING } from "../agent/delegate/report.ts";
import { listCalls, joinText } from "../conversation/content.ts";
import type { MessageEvent, ResultEvent, Guidance } from "../conversation/events.ts";
import { nameTool } from "../usage/tool-names.ts";
import { sliceWhole } from "../text.ts";

const LABEL_CHARS = 100;

/** One short line that tells a message from the others. */
export function labelMessage(event: MessageEvent): string {
  return sliceWhole(writeLabel(event), 0, LABEL_CHARS).replaceAll(/\s+/g, " ").trim();
}

function writeLabel(event: MessageEvent): string {
  switch (event.type) {
    case "user":
      return l10n.t("You: {0}", event.text.slice(0, LABEL_CHARS));
    case "note":
      if (event.shared && event.text !== BRIEFING) return l10n.t("Overview of the workspace");
      return event.guidance ? labelGuidance(event.guidance) : l10n.t("Note: {0}", event.text.slice(0, LABEL_CHARS));
    case "attachment":
      return event.label;
    case "file":
      return event.update ? l10n.t("Change to {0}", event.path) : event.path;
    case "reply": {
      const tools = listCalls(event.parts).map((call) => nameTool(call.name));
      return l10n.t("Agent: {0}", joinText(event.parts).trim().slice(0, LABEL_CHARS) || tools.join(", "));
    }
    case "result":
      return `${nameTool(event.tool)} ${describeSubject(event)}`;
  }
}

function describeSubject({ source }: ResultEvent): string {
  switch (source.kind) {
    case "read":
      return source.ranged ? `${source.path}:${source.firstLine}` : source.path;
    case "excerpts":
      return source.parts.map(({ path, symbol, firstLine }) => `${path}:${symbol ?? firstLine}`).join(", ");
    case "search":
      return source.pattern ?? "";
    case "edit":
      return source.paths.join(", ");
    case "command":
      return source.command;
    default:
      return "";
  }
}

export function labelGuidance({ kind, name }: Omit<Guidance, "text">): string {
  if (kind === "rules") return l10n.t("Rules from {0}", name);
  return kind === "skill" ? l10n.t("Skill: {0}", name) : l10n.t("Instructions of the MCP server {0}", name);
}
