import { win32 } from "node:path";
import { normalizeSlashes } from "../../text.ts";

const NAME_CHAR = /[\w-]/;
const FOLDERS_BEFORE = /[^\s"'`(<=,;:，：]{0,300}$/;

/** Whether two normalized paths name one file. An absolute path matches any relative path that it ends with. */
export function isSameFile(a: string, b: string): boolean {
  const [short, long] = a.length < b.length ? [a, b] : [b, a];
  return short === long || (win32.isAbsolute(long) && long.endsWith(`/${short}`));
}

/** Splits a text into words, so that a caller can quickly rule out texts that lack the first word of a file's name. */
export function splitNames(text: string): string[] {
  return text.match(/[\w-]+/g) ?? [];
}

/** Whether a text names the file: by its name alone, or with folders that agree with its path. */
export function namesFile(text: string, path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  if (name === "") return false;
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + name.length)) {
    const before = text[at - 1] ?? "";
    if (NAME_CHAR.test(before) || NAME_CHAR.test(text[at + name.length] ?? "")) continue;
    if (before !== "/" && before !== "\\") return true;
    const written = normalizeSlashes(`${FOLDERS_BEFORE.exec(text.slice(Math.max(0, at - 300), at))?.[0]}${name}`);
    if (`/${written}`.endsWith(`/${path}`) || `/${path}`.endsWith(`/${written.replace(/^[^\w]+/, "")}`)) return true;
  }
  return false;
}
