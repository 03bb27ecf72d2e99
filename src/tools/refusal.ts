import { ToolError } from "../agent/calls/tool.ts";

/** What the model is told when the user says no, or is not there to say yes. */
export function refusal(action: string, reason: string | undefined): ToolError {
  return new ToolError(`The user did not approve ${action}.${reason ? ` Reason: ${reason}` : ""}`, "denied");
}
