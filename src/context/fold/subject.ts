import { callsOf, type Source, textOf, type ToolCall } from "../../conversation/content.ts";
import type { MessageEvent, ReplyEvent, UserEvent } from "../../conversation/events.ts";
import { hasContent } from "../view/block.ts";
import type { Entry } from "../view/history.ts";
import { commandKind, filesPrintedBy } from "../trim/command-kind.ts";
import { isError } from "../trim/signals.ts";

/** What a message is about, as far as its going stale depends on that. */
export interface Subject {
  kind: "file" | "diff" | "written" | "search" | "output" | "narration" | "answer" | "document";
  /** The files whose text it holds, by base name, since models spell one path in many ways. */
  files: string[];
  /** For a run of tests, a build or a linter. */
  verdict?: "passed" | "failed";
}

const SCANNED_CHARS = 100_000;
const FILE_NAME = /(?<![\w.-])[\w.-]{1,80}\.[A-Za-z]\w{0,7}\b/g;

const contentSubjects = new WeakMap<MessageEvent, Subject>();
const mentions = new WeakMap<MessageEvent, ReadonlySet<string>>();

export function subjectOf({ event, unit }: Entry): Subject {
  if (hasContent(event))
    return cached(contentSubjects, event, () => contentSubject(event.source, event.trim?.text ?? event.text));
  const sources = unit.entries.flatMap((entry) => (hasContent(entry.event) ? [entry.event.source] : []));
  const files = sources.flatMap((source) => (source.kind === "edit" ? source.paths.map(baseName) : []));
  return { kind: files.length > 0 ? "written" : sources.length > 0 ? "narration" : "answer", files };
}

/** The base names of the files that a message speaks of or works on. */
export function filesMentionedBy(event: ReplyEvent | UserEvent): ReadonlySet<string> {
  return cached(mentions, event, () => {
    const texts =
      event.type === "user" ? [event.text] : [textOf(event.parts), ...callsOf(event.parts).flatMap(stringsOf)];
    return new Set(texts.flatMap(fileNamesIn));
  });
}

export function fileNamesIn(text: string): string[] {
  return text.slice(0, SCANNED_CHARS).match(FILE_NAME) ?? [];
}

/** A call's arguments with their escapes undone. */
export function stringsOf(call: ToolCall): string[] {
  const strings: string[] = [];
  mapStrings(call, (text) => {
    strings.push(text);
    return text;
  });
  return strings;
}

/** A call's arguments with each string in them replaced. What is not JSON counts as one string. */
export function mapStrings(call: ToolCall, replace: (text: string, key: string) => string): string {
  try {
    const revive = (key: string, value: unknown): unknown => (typeof value === "string" ? replace(value, key) : value);
    return JSON.stringify(JSON.parse(call.arguments, revive));
  } catch {
    return replace(call.arguments, "");
  }
}

export function contentSubject(source: Source, text: string): Subject {
  if (source.kind === "read") return { kind: "file", files: [baseName(source.path)] };
  if (source.kind === "recall") return { kind: "file", files: [] };
  if (source.kind === "report" || source.kind === "other") return { kind: "document", files: [] };
  if (source.kind === "search" || source.kind === "list") return { kind: "search", files: [] };
  if (source.kind !== "command") return { kind: "output", files: [] };
  const kind = commandKind(source.command);
  if (kind === "file") return { kind, files: filesPrintedBy(source.command).map(baseName) };
  if (kind === "diff") return { kind, files: (text.match(/^\+\+\+ b\/.+/gm) ?? []).map(baseName) };
  if (kind !== "test") return { kind: kind === "search" ? kind : "output", files: [] };
  const failed = source.exitCode ? true : text.split("\n").some(isError);
  return { kind: "output", files: [], verdict: failed ? "failed" : "passed" };
}

export function baseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}

export function cached<Key extends object, Value>(cache: WeakMap<Key, Value>, key: Key, compute: () => Value): Value {
  const value = cache.get(key) ?? compute();
  cache.set(key, value);
  return value;
}
