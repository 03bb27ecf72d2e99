import * as l10n from "@vscode/l10n";

/** A question to the user, such as whether a command may run. Their answer is a `Verdict`. */
export type Approval = Question & {
  /** The task of the sub-agent that asks. */
  agent?: string;
  /** The name of the comparison run that asks, which works in a copy of the workspace. */
  run?: string;
};

export interface ProposedFile {
  path: string;
  absolutePath: string;
  /** Absent for a new file. */
  before?: string;
  after: string;
}

export interface CommandQuestion {
  kind: "command";
  command: string;
  cwd?: string;
  /** The rules that "always" would add, such as `pytest *`. Without any, the command can only be allowed once. */
  rules: string[];
  /** Why it is asked, in the user's language. */
  notes?: string[];
  /** `offered`: the user may turn the sandbox on. `left`: it is on, and this would run outside it. */
  sandbox?: "offered" | "left";
}

type Question =
  /** `isOnceOnly`: "always" would not cover these files. */
  | { kind: "edit"; files: ProposedFile[]; isOnceOnly?: boolean }
  | CommandQuestion
  | { kind: "secret"; path: string }
  | { kind: "mcp"; server: string; tool: string; arguments: string }
  | { kind: "web"; host: string; url: string }
  /** The hooks of a settings file that are new or have changed, a line each. */
  | { kind: "hooks"; file: string; commands: string[] }
  /** The model's own question. The verdict's `answer` holds the user's choice or words. */
  | { kind: "question"; question: string; choices: string[] }
  /** The next request would pass a spending cap. */
  | { kind: "cap"; text: string; lacksPrices?: boolean };

export const GRANT_SCOPES = ["conversation", "project", "everywhere"] as const;
export type GrantScope = (typeof GRANT_SCOPES)[number];

export type Verdict =
  | {
      allow: true;
      /** Allows similar actions from now on. The session stores that grant before the tool goes on. */
      always?: GrantScope;
      /** A command's offered rules, as the user edited them. */
      rules?: string[];
      /** The user accepted the offer to turn the sandbox on. */
      sandbox?: boolean;
      /** For an edit that is allowed in part: the text that each file is to have. Undefined leaves it as it is. */
      kept?: (string | undefined)[];
      answer?: string;
    }
  | { allow: false; reason?: string };

/** Lists the scopes in which the user may answer "always". Without any, the action can only be allowed once. */
export function listOfferedScopes(approval: Approval): GrantScope[] {
  const isOffered =
    approval.kind === "web" ||
    (approval.kind === "command" && approval.rules.length > 0) ||
    (approval.kind === "edit" && !approval.isOnceOnly) ||
    // A rule for a tool that is named `*` would cover all of its server's tools.
    (approval.kind === "mcp" && approval.tool !== "*");
  return isOffered ? [...GRANT_SCOPES] : approval.kind === "secret" ? ["conversation"] : [];
}

/** What "always" would allow, for a host that cannot let the user edit it. */
export function describeAlways(approval: Approval): string {
  if (approval.kind === "command") return approval.rules.join(", ");
  if (approval.kind === "mcp") return `${approval.server}/${approval.tool}`;
  if (approval.kind === "web") return approval.host;
  return approval.kind === "secret" ? approval.path : l10n.t("edits");
}
