import { posix } from "node:path";
import type { Suggestion } from "../../protocol.ts";

const MAX_SUGGESTIONS = 12;
/** `@name` or `@"a name"`, but not the middle of an email address. Chinese text has no spaces around one. */
const MENTION = /(?<![\w@])@(?:"([^"\n]+)"|([^\s"，。；：！？、（）]+))/g;
/** Where a Chinese word follows a name at once, as in `@a.ts里的函数`. */
const WORD_AFTER_NAME = /(?<=\w)(?=\p{Script=Han})/gu;
const MOST_READINGS = 8;

/** For each mention in a message, the names that it may stand for, longest first: words or punctuation may have stuck to it. */
export function mentionedNames(text: string): string[][] {
  return [...text.matchAll(MENTION)].map(([, quoted, bare = ""]) => {
    if (quoted) return [quoted];
    const starts = [...bare.matchAll(WORD_AFTER_NAME)].slice(0, MOST_READINGS).map(({ index }) => bare.slice(0, index));
    return [...new Set([bare, bare.replace(/[.,;:!?)'`]{1,3}$/, ""), ...starts.reverse()])];
  });
}

/** Whether a name that stands for nothing was meant to, unlike a decorator or a package's scope. */
export function looksLikeMention(name: string): boolean {
  return name === "selection" || /(?:\/|\.[a-z][a-z\d]{0,3}|\/.*\.[a-z]\w*)$/i.test(splitRange(name).path);
}

export function withoutCode(text: string): string {
  return text.replace(/```.*?```|`[^`\n]*`/gs, " ");
}

/** Reads `a.ts:10-20` and `a.ts:10`. */
export function splitRange(name: string): { path: string; range?: { first: number; last: number } } {
  const [, path, first, last = first] = /^(.+):([1-9]\d{0,8})(?:-([1-9]\d{0,8}))?$/.exec(name) ?? [];
  return path && Number(last) >= Number(first)
    ? { path, range: { first: Number(first), last: Number(last) } }
    : { path: name };
}

/** The files, and the folders that hold them. */
export function pathSuggestions(files: readonly string[]): Suggestion[] {
  const folders = new Set<string>();
  for (const file of files) {
    for (let end = file.indexOf("/"); end > 0; end = file.indexOf("/", end + 1)) folders.add(file.slice(0, end + 1));
  }
  return [
    ...files.map((name): Suggestion => ({ kind: "file", name })),
    ...[...folders].map((name): Suggestion => ({ kind: "folder", name })),
  ];
}

/** Those that hold the query: first where the last part of the path starts with it, then the shallowest. */
export function bestSuggestions(all: readonly Suggestion[], query: string): Suggestion[] {
  const wanted = query.toLowerCase();
  return all
    .filter(({ name }) => name.toLowerCase().includes(wanted))
    .map((suggestion) => ({
      suggestion,
      isMiss: !posix.basename(suggestion.name).toLowerCase().startsWith(wanted),
      depth: suggestion.name.replace(/\/$/, "").split("/").length,
    }))
    .sort((a, b) => Number(a.isMiss) - Number(b.isMiss) || a.depth - b.depth)
    .slice(0, MAX_SUGGESTIONS)
    .map(({ suggestion }) => suggestion);
}
