import type { Approval } from "../../agent/approval.ts";
import type { Rights } from "../../agent/settings.ts";
import type { ToolContext } from "../../agent/tool.ts";
import { refusal } from "../refusal.ts";
import type { Shell } from "./shell.ts";

export interface Authority {
  rights: () => Rights;
  remember: (approval: Approval) => void;
  assets: string;
}

export async function permit(
  command: string,
  _shell: Shell,
  authority: Authority,
  context: ToolContext,
): Promise<void> {
  const { approvals, denyCommands } = authority.rights();
  if (approvals === "all" && denyCommands.length === 0) return;
  const verdict = await context.ask({ kind: "command", command, rules: [] });
  if (!verdict.allow) throw refusal("this command", verdict.reason);
}
