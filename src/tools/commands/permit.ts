import type { Approval } from "../../agent/calls/approval.ts";
import type { Rights } from "../../agent/settings.ts";
import { type ToolContext, ToolError } from "../../agent/calls/tool.ts";
import { refusal } from "../refusal.ts";
import { allowanceOf } from "./allow.ts";
import type { Named } from "./background.ts";
import { denialOf } from "./deny.ts";
import { parseFor } from "./parse.ts";
import type { Shell } from "./shell.ts";

export interface Authority {
  rights: () => Rights;
  /** Saves what the user allowed "always": a command's rules, or edits. */
  remember: (approval: Approval) => void;
  assets: string;
}

/** Returns only if the user's rules, or the user, allow the command. Deny rules come first. */
export async function permit(named: Named, shell: Shell, authority: Authority, context: ToolContext): Promise<void> {
  const { command } = named;
  const { approvals, allowCommands, denyCommands } = authority.rights();
  if (approvals === "all" && denyCommands.length === 0) return;

  const parse = await parseFor(shell, authority.assets);
  const denial = denialOf(command, denyCommands, parse);
  if (denial?.certainty === "certain") {
    throw new ToolError(`Refused by the user's deny rule "${denial.rule}". Do not work around it.`, "denied");
  }
  let rules: string[] = [];
  if (!denial) {
    const allowance = allowanceOf(command, allowCommands, parse);
    if (approvals === "all" || allowance.isAllowed) return;
    rules = allowance.rules;
  }

  const approval: Approval = { kind: "command", ...named, rules };
  const verdict = await context.ask(approval);
  const doubt = denial ? `, which may fall under the deny rule "${denial.rule}"` : "";
  if (!verdict.allow) throw refusal(`this command${doubt}`, verdict.reason);
  if (verdict.always && rules.length > 0) authority.remember(approval);
}
