// Finds what a message names with `@`, for every host.
import { stat } from "node:fs/promises";
import { basename, resolve } from "node:path";
import type { Mention } from "./input.ts";

/** `@name` or `@"a name"`, but not the middle of an email address. Chinese text has no spaces around one. */
const MENTION = /(?<![\w@])@(?:"([^"\n]+)"|([^\s"，。；：！？、（）]+))/g;
/** Matches where a Chinese word follows a name without a space, as in `@a.ts里的函数`. */
const WORD_AFTER_NAME = /(?<=\w)(?=\p{Script=Han})/gu;
const MAX_CANDIDATES = 8;

/**
 * Resolves a message's `@` mentions. `missing` lists those that look like a file but match none. Other unmatched names,
 * such as `@Override` or `@types/node`, stay plain text.
 */
export async function findMentions(
  text: string,
  lookUp: (name: string) => Promise<Mention | undefined>,
): Promise<{ mentions: Mention[]; missing: string[] }> {
  const found = new Map<string, Mention>();
  const missing = new Set<string>();
  const inProse = new Set(listMentionedNames(removeCode(text)).flat());
  for (const names of listMentionedNames(text)) {
    const mention = (await Promise.all(names.map(lookUp))).find(Boolean);
    const meant = names.find((name) => inProse.has(name) && looksLikeMention(name));
    if (mention) found.set(JSON.stringify(mention), { ...mention, inText: true });
    else if (meant) missing.add(meant);
  }
  return { mentions: [...found.values()], missing: [...missing] };
}

/** Looks up a name such as `src/a.ts:10-20` in the workspace. */
export async function findMentionedPath(roots: string[], name: string): Promise<Mention | undefined> {
  const { path, range } = splitRange(name);
  const file = await findNamedFile(roots, path);
  return file === undefined ? undefined : { kind: "path", path: roots.length > 1 ? file : path, range };
}

/** Resolves a name that is absolute, is relative to the first root, or starts with a root's folder name. */
export function resolveName(roots: string[], name: string): string {
  const [head, ...rest] = name.split("/");
  const named = roots.length > 1 ? roots.find((root) => basename(root) === head) : undefined;
  return named ? resolve(named, ...rest) : resolve(roots[0] ?? "", name);
}

/** Returns the absolute path of the file or folder of this name, if there is one. */
export async function findNamedFile(roots: string[], name: string): Promise<string | undefined> {
  if (roots.length === 0 || name === "") return undefined;
  const path = resolveName(roots, name);
  return (await stat(path).catch(() => undefined)) && path;
}

/** Lists the candidate names of each mention, longest first. For `@a.ts,` they are `a.ts,` and `a.ts`. */
export function listMentionedNames(text: string): string[][] {
  return [...text.matchAll(MENTION)].map(([, quoted, bare = ""]) => {
    if (quoted) return [quoted];
    const starts = [...bare.matchAll(WORD_AFTER_NAME)]
      .slice(0, MAX_CANDIDATES)
      .map(({ index }) => bare.slice(0, index));
    return [...new Set([bare, bare.replace(/[.,;:!?)'`]{1,3}$/, ""), ...starts.reverse()])];
  });
}

/** Whether an unmatched name was probably meant as a mention, unlike `@Override` or `@types/node`. */
export function looksLikeMention(name: string): boolean {
  return name === "selection" || /(?:\/|\.[a-z][a-z\d]{0,3}|\/.*\.[a-z]\w*)$/i.test(splitRange(name).path);
}

export function removeCode(text: string): string {
  return text.replace(/```.*?```|`[^`\n]*`/gs, " ");
}

/** Writes what `splitRange` reads. */
export function joinRange(path: string, range?: { first: number; last: number }): string {
  if (!range) return path;
  return range.last > range.first ? `${path}:${range.first}-${range.last}` : `${path}:${range.first}`;
}

/** Reads `a.ts:10-20` and `a.ts:10`. */
export function splitRange(name: string): { path: string; range?: { first: number; last: number } } {
  const [, path, first, last = first] = /^(.+):([1-9]\d{0,8})(?:-([1-9]\d{0,8}))?$/.exec(name) ?? [];
  return path && Number(last) >= Number(first)
    ? { path, range: { first: Number(first), last: Number(last) } }
    : { path: name };
}
