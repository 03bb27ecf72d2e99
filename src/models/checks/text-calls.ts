import type { ToolCall, ToolSpec } from "../../conversation/content.ts";
import { LIMITS } from "../../limits.ts";
import { asFields, type Json, parseObject } from "../../json.ts";
import { parseLoosely } from "./loose-json.ts";

export type TextCall = Pick<ToolCall, "name" | "arguments">;

interface CallSpan {
  start: number;
  end: number;
  calls: TextCall[];
}

const QUOTE_LOOKBACK_CHARS = 200;
const WRAPPERS = /<\/?(?:function_calls|tool_calls)>|\[TOOL_CALLS\]|<\|python_tag\|>|```\w{0,8}\s{0,8}```/g;
/** Llama writes calls as `[name(a=1)]`. */
const PYTHON_CALLS = /^\[\w{1,64}\(/;
const NAMED_TAG = /<(function|invoke|parameter)(?:=| name=")([\w.-]{1,64})"?[^<>]{0,40}>/;
const OPENING_TAG = new RegExp(`${NAMED_TAG.source}|<([\\w-]{1,64})>`, "g");

/** The control tokens of each family of models, and the tags of `<function=NAME>` that mean the same. */
const TAG_REWRITES: [pattern: RegExp, replacement: string][] = [
  // DeepSeek V3.2 and later
  [/<(\/?)[|｜]{1,2}DSML[|｜]{1,2} ?/g, "<$1"],
  // Earlier DeepSeek
  [
    /<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>([\w.-]{1,64})\s{0,8}```json|([\w.-]{1,64})<｜tool▁sep｜>)/g,
    "<function=$1$2>",
  ],
  [/(?:```)?<｜tool▁call▁end｜>/g, "</function>"],
  // Kimi
  [
    /<\|tool_call_begin\|>\s{0,8}(?:functions\.)?([\w.-]{1,64}):\d{1,6}\s{0,8}<\|tool_call_argument_begin\|>/g,
    "<function=$1>",
  ],
  [/<\|tool_call_end\|>/g, "</function>"],
  [/<｜tool▁calls▁(?:begin|end)｜>|<\|tool_calls_section_(?:begin|end)\|>|<\/?(?:minimax|seed):tool_call>/g, ""],
  // GLM
  [/<tool_call>\s{0,8}([\w.-]{1,64})\s{0,8}(?=<arg_key>)/g, "<tool_call><function=$1>"],
  [/<arg_key>([\w.-]{1,64})<\/arg_key>\s{0,8}<arg_value>/g, "<parameter=$1>"],
  [/<\/arg_value>/g, "</parameter>"],
  // Mistral
  [/(?<=\})\[TOOL_CALLS\]([\w.-]{1,64})\[ARGS\]/g, "</function><function=$1>"],
  [/\[TOOL_CALLS\]([\w.-]{1,64})\[ARGS\]/g, "<function=$1>"],
  // Gemma
  [/<\|tool_call>call:([\w.-]{1,64})(?=\{)/g, "<function=$1>"],
  [/<tool_call\|>/g, "</function>"],
  // gpt-oss
  [
    /(?:<\|start\|>assistant)?<\|channel\|>\w{1,16} to=functions\.([\w.-]{1,64})[^{]{0,60}<\|message\|>/g,
    "<function=$1>",
  ],
  [/<\|call\|>/g, "</function>"],
];

/** Finds the tool calls that a model wrote into its text, as XML or JSON, and what is left without them. */
export function findTextCalls(written: string, tools: ToolSpec[]): { calls: TextCall[]; rest: string } {
  const text = normaliseCallTags(written);
  const tagged = findTaggedCalls(text, tools);
  const found = tagged.length > 0 ? tagged : findBareCalls(text, tools);
  const kept = [...found, { start: text.length }].map(({ start }, at) => text.slice(found[at - 1]?.end ?? 0, start));
  return { calls: found.flatMap(({ calls }) => calls), rest: kept.join("").replaceAll(WRAPPERS, "").trim() };
}

export function endsInCall(written: string, tools: ToolSpec[]): boolean {
  const text = normaliseCallTags(written);
  const last = findTaggedCalls(text, tools).at(-1);
  return last !== undefined && text.slice(last.end).replaceAll(WRAPPERS, "").trim() === "";
}

interface Element {
  tag: string;
  /** The name in `<function=name>` or `<invoke name="name">`, or else the tag itself. */
  name: string;
  inner: string;
  start: number;
  end: number;
}

/** Finds the outermost elements that `accept` returns true for. An unclosed one runs to the end of the text. */
function findElements(text: string, accept: (tag: string, start: number) => boolean): Element[] {
  const elements: Element[] = [];
  const opening = new RegExp(OPENING_TAG);
  for (let match; elements.length < LIMITS.callsPerReply && (match = opening.exec(text));) {
    const tag = match[1] ?? match[3] ?? "";
    if (!accept(tag, match.index)) continue;
    const close = text.indexOf(`</${tag}>`, opening.lastIndex);
    const inner = text.slice(opening.lastIndex, close < 0 ? undefined : close);
    opening.lastIndex = close < 0 ? text.length : close + tag.length + 3;
    elements.push({ tag, name: match[2] ?? tag, inner, start: match.index, end: opening.lastIndex });
  }
  return elements;
}

function findTaggedCalls(text: string, tools: ToolSpec[]): CallSpan[] {
  const tags = new Set([
    "tool_call",
    "function_call",
    "tool_use",
    "function",
    "invoke",
    ...tools.map(({ name }) => name),
  ]);
  const elements = findElements(text, (tag, start) => tags.has(tag) && !isQuoted(text, start));
  return elements
    .map((element) => ({ ...element, calls: readCalls(element, tools) }))
    .filter(({ calls }) => calls.length);
}

function readCalls({ tag, name, inner }: Element, tools: ToolSpec[]): TextCall[] {
  const tool = tools.find((candidate) => candidate.name === name);
  if (tool || tag !== name) {
    if (inner.trimStart().startsWith("{")) return [{ name, arguments: inner.trim() }];
    const fields = findElements(inner, () => true);
    const isKnown = (field: Element): boolean =>
      field.tag === "parameter" || findDeclaredType(tool, field.name) !== undefined;
    // Markup such as HTML's <search> only shares a tool's name.
    if (inner.trim() !== "" && !fields.some(isKnown)) return [];
    const entries = fields.map((field) => [field.name, parseValue(field.inner, findDeclaredType(tool, field.name))]);
    return [{ name, arguments: JSON.stringify(Object.fromEntries(entries)) }];
  }
  const nested = findElements(inner, (child) => child === "function" || child === "invoke");
  if (nested.length > 0)
    return nested.filter((child) => child.tag !== child.name).flatMap((child) => readCalls(child, tools));
  const whole = parseJsonCalls(inner);
  if (whole.length > 0) return whole;
  // This is clearly a call, but malformed. It is passed on, so that the model is told that its arguments are bad.
  const named = /"name": ?"([\w.-]+)"|<(?:tool_)?name>([\w.-]+)/.exec(inner);
  const args = findElements(inner, (child) => child === "arguments")[0]?.inner ?? inner;
  return named ? [{ name: named[1] ?? named[2] ?? "", arguments: args.trim() }] : [];
}

function findDeclaredType(tool: ToolSpec | undefined, field: string): Json | undefined {
  const schema = (tool?.parameters.properties as Record<string, { type?: Json }> | undefined)?.[field];
  return schema && (schema.type ?? null);
}

function parseValue(written: string, type: Json | undefined): Json {
  const text = written.replace(/^\r?\n/, "").replace(/\r?\n$/, "");
  return type === "string" || type === undefined ? text : (parseObject(`{"value":${text}}`)?.value ?? text);
}

/** Finds untagged calls of offered tools, in a code fence or between the outermost brackets. */
function findBareCalls(text: string, tools: ToolSpec[]): CallSpan[] {
  const read = (start: number, end: number): CallSpan[] => {
    const written = text.slice(start, end);
    // Without a tag around it, a loose object or a bare `name(…)` may well be a sample of code.
    const calls = parseObject(`{"value":${written}}`) || PYTHON_CALLS.test(written) ? parseJsonCalls(written) : [];
    const isOffered = calls.length > 0 && calls.every((call) => tools.some(({ name }) => name === call.name));
    return isOffered && !isQuoted(text, start) ? [{ start, end, calls }] : [];
  };
  const first = text.search(/\[?\s{0,8}\{|^\[\w{1,64}\(/m);
  const whole = first < 0 ? [] : read(first, Math.max(text.lastIndexOf("}"), text.lastIndexOf("]")) + 1);
  if (whole.length > 0) return whole;
  const fences = [...text.matchAll(/^```.*$/gm)].slice(0, 2 * LIMITS.callsPerReply);
  const fenced = fences.flatMap((fence, at) => {
    const close = at % 2 === 0 ? fences[at + 1] : undefined;
    return close ? read(fence.index + fence[0].length, close.index) : [];
  });
  if (fenced.length > 0) return fenced;
  const lines = [...text.matchAll(/^\{.*$/gm)].slice(0, LIMITS.callsPerReply);
  return lines.flatMap((line) => read(line.index, line.index + line[0].length));
}

/** Whether the position is inside backticks, where a model mentions a tag without using it. */
export function isQuoted(text: string, at: number): boolean {
  const line =
    text
      .slice(Math.max(0, at - QUOTE_LOOKBACK_CHARS), at + 1)
      .split("\n")
      .at(-1) ?? "";
  return line.replaceAll("```", "").split("`").length % 2 === 0;
}

function parseJsonCalls(text: string): TextCall[] {
  const value = parseLoosely(text);
  return [asFields(value).tool_calls ?? value].flat().flatMap((item) => {
    const outer = asFields(item);
    const call = { ...outer, ...asFields(outer.function) };
    const name = call.name ?? call.tool;
    const args = call.arguments ?? call.parameters ?? call.args ?? call.input;
    // An object with a description is a tool's definition, not a call.
    if (typeof name !== "string" || args === undefined || "description" in call) return [];
    return [{ name, arguments: typeof args === "string" ? args : JSON.stringify(args) }];
  });
}

/** Rewrites each model family's call tokens as `<function=NAME>` tags, so that one parser reads them all. */
function normaliseCallTags(text: string): string {
  return TAG_REWRITES.reduce((rest, [pattern, replacement]) => rest.replace(pattern, replacement), text);
}
