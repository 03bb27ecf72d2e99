/** By our name for an argument: what models that were trained on other agents' tools call it. */
const ALIASES: Record<string, string> = {
  path: "file_path filepath file filename target_file relative_path absolute_path directory dir",
  cwd: "workdir working_dir working_directory directory dir",
  command: "cmd",
  offset: "start_line line_start from_line start",
  end_line: "line_end to_line end",
  symbol: "name",
  targets: "paths files symbols",
  numbered: "line_numbers",
  pattern: "query regex",
  glob: "include include_pattern file_pattern pattern",
  context: "-c context_lines",
  ignore_case: "-i case_insensitive",
  literal: "fixed_strings",
  old_string: "old_str old_text old",
  new_string: "new_str new_text new",
  content: "contents file_text text",
};

/** These say why a call is made, and change nothing about it. */
export const REMARKS = ["description", "explanation"];

/** Which of `fields` an argument means, whatever its letter case. */
export function fieldMeant(argument: string, fields: string[]): string | undefined {
  if (fields.includes(argument)) return argument;
  const name = argument.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();
  return fields.includes(name) ? name : fields.find((field) => ALIASES[field]?.split(" ").includes(name));
}
