import * as l10n from "@vscode/l10n";
import { ToolError } from "../../agent/calls/tool.ts";

export function createServerError(name: string, cause: string): ToolError {
  const text = l10n.t("The MCP server {0} failed: {1}", name, cause);
  return new ToolError(`MCP server ${name} failed: ${cause}`, "error", { text });
}

/** What an HTTP status usually means when it is a server's first answer. */
export function explainStatus(status: unknown): string {
  if (status === 401)
    return l10n.t("It wants a valid token in its headers, or a sign-in from the editor or a terminal.");
  if (status === 404 || status === 405)
    return l10n.t("Check its address. The older HTTP+SSE transport is not supported.");
  return "";
}
