import { type Definition, fullName, listDefinitions, formatRange } from "../../context/index.ts";

const KEYWORDS = /^((export|pub|async|def|func|function|fn|class|struct|interface|enum|trait|impl|type|const)\s+)+/;
const SUGGESTION_CHARS = 600;

/** Splits a name such as `Cart.total`, `Cart::total()` or `func (*Cart) Total` into its owners and its own name. */
export function splitQualifiedName(name: string): string[] {
  const bare = name
    .trim()
    .replace(KEYWORDS, "")
    .replace(/^\((?:\w+ )?\*?(\w+)\)[. ]?/, "$1.");
  return bare.replace(/\(.*\)$/s, "").split(/\.|::|(?<=\w)#/);
}

/** Finds definitions by name, trying exact matches before looser ones. `name:12` picks the one at line 12. */
export function findDefinitions(all: readonly Definition[], name: string): Definition[] {
  const [, bare, line] = /^(.+):(\d+)$/s.exec(name) ?? [];
  const holdsLine = ({ start, end }: Definition): boolean => start <= Number(line) && Number(line) <= end;
  const picked = bare ? findDefinitions(all.filter(holdsLine), bare) : [];
  if (picked.length > 0) return picked;

  const segments = splitQualifiedName(name);
  const [own = "", ...owners] = segments.toReversed();
  const title = name
    .replace(/^#+\s*/, "")
    .trim()
    .toLowerCase();
  const isOwned = (each: Definition): boolean =>
    each.name === own && owners.every((segment) => each.owners.includes(segment));
  const matchers: ((each: Definition) => boolean)[] = [
    (each) => [...each.owners, each.name].join(".") === segments.join("."),
    (each) => each.name === name || (isOwned(each) && each.kind !== "value"),
    isOwned,
    (each) => each.kind === "section" && each.name.toLowerCase() === title,
    (each) =>
      each.kind === "section" &&
      title !== "" &&
      each.name
        .toLowerCase()
        .replace(/^[^\p{L}\p{N}]+/u, "")
        .startsWith(title),
  ];
  return matchers.map((matcher) => all.filter(matcher)).find((found) => found.length > 0) ?? [];
}

export function formatPlaces(definitions: readonly Definition[]): string {
  return definitions.map((each) => `${fullName(each)} ${formatRange(each)}`).join(", ");
}

/** Says what the file does define, so that the next call needs no search. */
export function explainNotDefined(file: string, all: readonly Definition[], name: string): string {
  if (all.length === 0) return `${file} has no outline, so ${name} cannot be found by name. Use search or a range.`;
  const own = (splitQualifiedName(name).at(-1) ?? "").toLowerCase();
  const alike = all.filter((each) => each.name.toLowerCase().includes(own)).slice(0, 8);
  const known =
    alike.length > 0 ? ` Similar: ${formatPlaces(alike)}` : ` It has:\n${listDefinitions(all, SUGGESTION_CHARS)}`;
  return `${file} does not define ${name}.${known}`;
}
