import { ToolError } from "../agent/calls/tool.ts";

/** What the model is told when the user says no, or is not there to say yes. */
export function refusal(action: string, reason: string | undefined): ToolError {
  const message = `The user did not approve ${action}.${reason ? ` Reason: ${reason}` : ""}`;
  return new ToolError(message, "denied", { rejected: true, text: reason });
}
