export type Approval = Question & {
  /** The task of the sub-agent that asks. */
  agent?: string;
  /** The run of a comparison that asks. It works in a scratch copy. */
  run?: string;
};

export interface ProposedFile {
  path: string;
  absolutePath: string;
  /** Absent for a new file. */
  before?: string;
  after: string;
}

type Question =
  | { kind: "edit"; files: ProposedFile[] }
  /** `rules` are what "always" would add to the user's allow list; none: it can only be allowed once. */
  | { kind: "command"; command: string; cwd?: string; rules: string[] }
  | { kind: "secret"; path: string }
  | { kind: "mcp"; server: string; tool: string; arguments: string }
  /** The next request would pass a spending cap. */
  | { kind: "cap"; text: string };

/** `kept` is for an edit that is allowed in part: the text that each file is to have. Undefined leaves it as it is. */
export type Verdict =
  | { allow: true; always?: boolean; kept?: (string | undefined)[] }
  | { allow: false; reason?: string };
