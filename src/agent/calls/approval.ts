export type Approval = Question & {
  /** The task of the sub-agent that asks. */
  agent?: string;
  /** The run of a comparison that asks. It works in a scratch copy. */
  run?: string;
};

type Question =
  /** `before` is absent for a new file. */
  | { kind: "edit"; path: string; absolutePath: string; before?: string; after: string }
  /** `rules` are what "always" would add to the user's allow list; none: it can only be allowed once. */
  | { kind: "command"; command: string; cwd?: string; rules: string[] }
  | { kind: "secret"; path: string }
  | { kind: "mcp"; server: string; tool: string; arguments: string }
  /** The next request would pass a spending cap. */
  | { kind: "cap"; text: string };

export type Verdict = { allow: true; always?: boolean } | { allow: false; reason?: string };
