import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import type { ShellDialect } from "./script.ts";

const MOST_MATCHES = 2000;
/** The time to match grows steeply with the number of wildcards in one name. */
const MOST_WILDCARDS = 5;

/** All that a pattern could match in any shell, and perhaps more. Undefined where that cannot be told. */
export function expandGlob(glob: string, folder: string, dialect: ShellDialect): string[] | undefined {
  // Shells differ in what `~name` means, and in zsh `**` goes to any depth.
  if (dialect === "posix" && /\*\*|(^|[=:])~[^/]/.test(glob)) return undefined;
  let paths = [""];
  for (const [index, segment] of glob.split("/").entries()) {
    const extend = (path: string, name: string): string => (index === 0 ? name : `${path}/${name}`);
    // A piece is an escaped character, a bracket expression or one plain character.
    const pieces = segment.match(/\\.|\[.*\]|[^]/g) ?? [];
    const isWild = (piece: string): boolean => /^([*?]|\[.+)$/.test(piece);
    const unescaped = pieces.map((piece) => piece.replace(/^\\(?=.)/, ""));
    if (!pieces.some(isWild)) {
      paths = paths.map((path) => extend(path, unescaped.join("")));
      continue;
    }
    // Every wildcard is widened to `.*`. NUL, which no file name holds, marks its place until then.
    const source = pieces.map((piece, at) => (isWild(piece) ? "\0" : unescaped[at]?.replace(/\W/, "\\$&"))).join("");
    if ((source.match(/\0+/g)?.length ?? 0) > MOST_WILDCARDS) return undefined;
    const pattern = new RegExp(`^${source.replace(/\0+/g, ".*")}$`, "is");
    // In bash, only a pattern that starts with a dot matches dotted names, and before 5.2 `..` is one of them.
    const takesDotted = dialect !== "posix" || /^[.[]/.test(unescaped[0] ?? "");
    paths = paths.flatMap((path) => {
      const names = [
        ...listNames(resolve(folder, extend(path, "."))),
        ...(dialect === "posix" && segment.startsWith(".") ? [".."] : []),
      ];
      return names
        .filter((name) => pattern.test(name) && (takesDotted || !name.startsWith(".")))
        .map((name) => extend(path, name));
    });
    if (paths.length > MOST_MATCHES) return undefined;
  }
  return paths;
}

function listNames(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
