// The permissions ("rights") that the panel lists under the message box, and the commands that change them.
import type { Grant } from "../agent/grants.ts";
import type { GrantScope } from "../agent/calls/approval.ts";

export type { GrantScope };

/** A grant, or a rule of the user's settings. */
export type ListedRight = Pick<Grant, "kind" | "rule"> & { scope: GrantScope | "settings" };

export interface RightsView {
  /** The approval mode in effect, once the user's grants are taken into account. */
  approvals: "ask" | "edits" | "all";
  /** Edits are allowed by more than this conversation's switch, so the switch cannot turn them off. */
  areEditsAllowedElsewhere: boolean;
  sandbox: boolean;
  /** Why the sandbox, though turned on, does not work here. */
  sandboxProblem?: string;
  allowed: ListedRight[];
  deniedCommands: string[];
}

export type RightsCommand = { type: "acceptEdits"; isOn: boolean } | { type: "revoke"; right: ListedRight };
