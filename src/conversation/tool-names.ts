/** Our own tools, by the names that models and stored logs know them by. */
export const TOOL = {
  read: "read_file",
  list: "list_dir",
  search: "search",
  edit: "edit_file",
  write: "write_file",
  rename: "rename",
  command: "run_command",
  recall: "recall",
  delegate: "delegate",
  ask: "ask",
  checklist: "checklist",
  skill: "skill",
  mcp: "mcp",
  stage: "set_stage",
} as const;
