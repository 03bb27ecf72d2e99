// Normalizes and describes tool calls. The log keeps arguments as the model wrote them, and everything that runs, shows
// or approves a call reads them through this file, so that all agree on what the call means.
import { isRecord, parseJson } from "../json.ts";
import type { ToolCall } from "./content.ts";
import { TOOL } from "./tool-names.ts";

export type CallArguments = Readonly<Record<string, unknown>>;

export interface NormalCall {
  /** The arguments under Tokenfold's field names. An edit call has all its edits in `edits`, each with its path. */
  args: CallArguments;
  /** The arguments as the model wrote them, for showing them back to it or exporting them. Absent if malformed. */
  written?: CallArguments;
  /** Why the call cannot run, in words for the model. */
  problems: string[];
}

export interface CallDescription {
  kind: "read" | "list" | "search" | "edit" | "command" | "recall" | "delegate" | "other";
  /** The one thing that says most about the call, such as its command, pattern or file. */
  subject: string;
  /** The files and folders that it names. */
  paths: string[];
  /** What it reads or changes, with the part where it names one, such as `cart.py#total`. */
  places: string[];
  command?: string;
}

const KINDS = new Map<string, CallDescription["kind"]>([
  [TOOL.read, "read"],
  [TOOL.list, "list"],
  [TOOL.search, "search"],
  [TOOL.edit, "edit"],
  [TOOL.write, "edit"],
  [TOOL.rename, "edit"],
  [TOOL.command, "command"],
  [TOOL.recall, "recall"],
  [TOOL.delegate, "delegate"],
]);

const path = "file_path filepath file filename target_file relative_path absolute_path directory dir";
const offset = "start_line line_start from_line start";

/** For each tool and field: what models that were trained on other agents call that field. */
const ALIASES = new Map<string, Record<string, string>>([
  [
    TOOL.read,
    {
      path,
      offset,
      end_line: "line_end to_line end",
      symbol: "name",
      targets: "paths files symbols",
      numbered: "line_numbers",
    },
  ],
  [TOOL.list, { path, glob: "include include_pattern file_pattern pattern" }],
  [
    TOOL.search,
    {
      path,
      pattern: "query regex",
      glob: "include include_pattern file_pattern",
      context: "-c context_lines",
      ignore_case: "-i case_insensitive",
      literal: "fixed_strings",
    },
  ],
  [
    TOOL.edit,
    { path, symbol: "name", old_string: "old_str old_text old", new_string: "new_str new_text new_source new" },
  ],
  [TOOL.write, { path, content: "contents file_text text" }],
  [TOOL.rename, { path, symbol: "name old_name", to: "new_name" }],
  [TOOL.command, { command: "cmd", cwd: "workdir working_dir working_directory directory dir" }],
  [TOOL.recall, { offset, pattern: "query regex" }],
]);

const LIST_FIELDS = ["targets", "edits", "tasks", "files"];
/** These say why a call is made, and change nothing about it. */
const IGNORED_FIELDS = ["description", "explanation"];
/** The arguments that say most about a call that names no file, best first. */
const SUBJECT_FIELDS = ["command", "pattern", "call", "path", "id"];
const JSON_STRING = /"(?:[^"\\]|\\[^])*"/g;

const normalForms = new WeakMap<ToolCall, NormalCall>();
const descriptions = new WeakMap<ToolCall, CallDescription>();

/** Repairs arguments whose meaning is clear, since asking the model again would cost a whole request. */
export function normalizeCall(call: ToolCall): NormalCall {
  const normal = normalForms.get(call) ?? parseCall(call);
  normalForms.set(call, normal);
  return normal;
}

/** Returns the call's normalized arguments, or an empty object if they are malformed. */
export function readArguments(call: ToolCall): CallArguments {
  return normalizeCall(call).args;
}

export function describeCall(call: ToolCall): CallDescription {
  const description = descriptions.get(call) ?? buildDescription(KINDS.get(call.name) ?? "other", readArguments(call));
  descriptions.set(call, description);
  return description;
}

function parseCall({ name: tool, arguments: text }: ToolCall): NormalCall {
  let json: unknown;
  try {
    // Models send nothing for no arguments, and some encode the object twice.
    json = JSON.parse(text.trim() || "{}");
    if (typeof json === "string") json = parseJson(json);
  } catch (error) {
    return { args: {}, problems: [`the arguments are not valid JSON (${(error as Error).message})`] };
  }
  if (!isRecord(json)) return { args: {}, problems: ["the arguments are not an object"] };
  const problems: string[] = [];
  const args = renameFields(json, tool, problems);
  for (const field of LIST_FIELDS) {
    if (args[field] === false || args[field] === "") delete args[field];
    if (field in args) args[field] = readList(field, args[field], problems);
  }
  return { args: tool === TOOL.edit ? gatherEdits(args, problems) : args, written: json, problems };
}

/** Tokenfold's own name for an argument of one of its tools. */
export function nameField(tool: string, argument: string): string {
  const name = argument.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();
  return Object.entries(ALIASES.get(tool) ?? {}).find(([, others]) => others.split(" ").includes(name))?.[0] ?? name;
}

function renameFields(given: CallArguments, tool: string, problems: string[]): Record<string, unknown> {
  const fields = new Map<string, unknown>();
  for (const [argument, value] of Object.entries(given)) {
    const field = nameField(tool, argument);
    // Models send null for a field that they mean to leave out.
    if (value === null || IGNORED_FIELDS.includes(field)) continue;
    if (fields.has(field) && fields.get(field) !== value) problems.push(`${field} is given twice`);
    else fields.set(field, value);
  }
  return Object.fromEntries(fields);
}

/** A list may come as its only item, as JSON text, or as an object that wraps or numbers its items. */
export function readList(field: string, value: unknown, problems: string[]): unknown[] {
  if (Array.isArray(value)) return value.flat();
  if (isRecord(value)) {
    const keys = Object.keys(value);
    const isWrapper = keys.length > 0 && keys.every((key) => key === field || /^(\d+|items?)$/.test(key));
    return isWrapper ? Object.values(value).flat() : [value];
  }
  // A path such as `[id].tsx` is an item, though it starts like a list.
  if (typeof value !== "string" || !/^\s*(\[\s*["'{\]]|\{\s*"|\[[^\]]*,[^\]]*\]\s*$)/.test(value)) return [value];
  try {
    const parsed: unknown = JSON.parse(repairJson(value));
    return readList(field, parsed, problems);
  } catch (error) {
    problems.push(`${field} is text that is not a valid JSON list (${(error as Error).message}); send the list itself`);
    return [];
  }
}

/** Mends line breaks inside strings, a trailing comma, and Python's quotes around plain words. */
function repairJson(text: string): string {
  const quoted = /["\\]/.test(text) ? text : text.replaceAll("'", '"');
  const escaped = quoted.replace(JSON_STRING, (string) =>
    string.replace(/[\n\r\t]/g, (char) => JSON.stringify(char).slice(1, -1)),
  );
  return escaped.replace(/,\s*\]\s*$/, "]");
}

function gatherEdits({ edits, path: shared, ...single }: CallArguments, problems: string[]): CallArguments {
  const listed = Array.isArray(edits) ? (edits as unknown[]) : [];
  // Some models fill in every field, with nothing in those that they do not use.
  const isSingle = Object.values(single).some(Boolean) || (listed.length === 0 && problems.length === 0);
  let lastPath = shared;
  const all = [...(isSingle ? [single] : []), ...listed].map((item) => {
    const given = typeof item === "string" ? (parseJson(item) ?? item) : item;
    if (!isRecord(given)) return given;
    const edit = renameFields(given, TOOL.edit, problems);
    lastPath = edit.path || lastPath;
    return { ...edit, ...(lastPath !== undefined && { path: lastPath }) };
  });
  return { ...(Boolean(shared) && { path: shared }), edits: all };
}

function buildDescription(kind: CallDescription["kind"], args: CallArguments): CallDescription {
  const keepTexts = (values: unknown[]): string[] => [
    ...new Set(values.flat().filter((value): value is string => typeof value === "string" && value !== "")),
  ];
  const edited = [args.edits].flat().map((edit) => (isRecord(edit) ? edit.path : undefined));
  const targets = keepTexts([args.targets]);
  const own = keepTexts([args.path]).map((file) => file + describePart(args));
  const places = ["read", "list", "edit"].includes(kind) ? keepTexts([own, targets, edited]) : [];
  // A target without a dot or a slash may be the name of a definition.
  const read = targets.map((target) => target.replace(/#.*$/s, "")).filter((file) => /[./\\]/.test(file));
  // Several paths are shown without their folders, to keep the subject short.
  const named = places.length > 1 ? places.map((place) => place.replace(/^.*\/(?=.)/, "")).join(", ") : places[0];
  const subject = [named, ...SUBJECT_FIELDS.map((key) => args[key]), ...Object.values(args).flat()].find(
    (value) => typeof value === "string" || typeof value === "number",
  );
  return {
    kind,
    subject: String(subject ?? ""),
    paths: keepTexts([args.path, args.cwd, read, edited]),
    places,
    ...(kind === "command" && typeof args.command === "string" && { command: args.command }),
  };
}

function describePart({ symbol, offset, limit, end_line: endLine }: CallArguments): string {
  if (typeof symbol === "string" && symbol !== "") return `#${symbol}`;
  const first = Number(offset) > 1 ? Number(offset) : 1;
  const last = Number(limit) > 0 ? first + Number(limit) - 1 : Number(endLine);
  if (last >= first) return `:${first}-${last}`;
  return first > 1 ? `:${first}` : "";
}
