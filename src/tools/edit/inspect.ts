// The model is told not to read its edits back, so the tool compares the file's syntax before and after.
import { type Definition, fullName, hasOutline, type SyntaxProblem } from "../../context/index.ts";
import { clip, listNames } from "../../text.ts";
import type { Outlines } from "../symbols/outlines.ts";
import { readIndent, splitLines, startsWithDecorator } from "./layout.ts";

const SHOWN = { errors: 3, names: 20, width: 120 };
/** Files in which one name may be defined several times, with other parameters. */
const OVERLOADING = /\.(java|cs|c|h|cc|cpp|cxx|hh|hpp|hxx)$/i;
const PUBLIC_HEAD = /^\s*(export|pub|public)\b/;

export interface Inspection {
  /** Lines for the model: new syntax errors, and definitions that were removed, moved, made private or doubled. */
  findings: string[];
  /** The innermost definitions whose text changed, as they stand afterwards. New ones are not among them. */
  touched: Definition[];
  /** The outermost definitions that are gone, as they stood before. */
  removed: Definition[];
}

interface Parsed {
  lines: string[];
  definitions: Definition[];
  errors: SyntaxProblem[];
}

interface TextChange {
  /** An absolute path. */
  path: string;
  before: string | undefined;
  after: string;
}

/** `others` are the files that changed along with this one, to which a definition may have moved. */
export async function inspectChange(
  change: TextChange,
  outlines: Outlines,
  others: (TextChange & { name: string })[] = [],
): Promise<Inspection> {
  // The editor's symbols describe only the text that a file has now, so they cannot be compared.
  const outline = async (path: string, text?: string): Promise<Definition[]> =>
    text && hasOutline(path) ? outlines.read(path, text) : [];
  const parse = async (text: string): Promise<Parsed> => ({
    lines: splitLines(text),
    definitions: await outline(change.path, text),
    errors: text ? await outlines.findSyntaxErrors(change.path, text) : [],
  });
  const [before, after] = [await parse(change.before ?? ""), await parse(change.after)];
  const errors = findNewErrors(before, after);
  // Around a syntax error, the outline may lack definitions whose text is still there.
  const present = new Set(errors.length > 0 ? after.lines : []);
  const removed = findRemoved(before, after).filter(({ line }) => !present.has(before.lines[line - 1] ?? ""));

  const findings = errors.slice(0, SHOWN.errors).map(({ line, cause, isCertain }) => {
    const place = `at line ${line}${cause ? ` (${cause})` : ""}`;
    const head = isCertain ? `Syntax error ${place}` : `Not parsed ${place}, so wrong unless it is rare or new syntax`;
    return `${head}: ${clip(after.lines[line - 1]?.trim() ?? "", SHOWN.width)}`;
  });
  let lost = removed;
  for (const other of others) {
    if (!lost.some(({ name }) => other.after.includes(name))) continue;
    const arrived = new Set((await outline(other.path, other.after)).map(qualify));
    for (const each of await outline(other.path, other.before)) arrived.delete(qualify(each));
    const moved = lost.filter((each) => arrived.has(qualify(each)));
    if (moved.length > 0) findings.push(`Moved to ${other.name}: ${listNames(moved.map(fullName), SHOWN.names)}`);
    lost = lost.filter((each) => !moved.includes(each));
  }
  if (lost.length > 0) findings.push(`Removed: ${listNames(lost.map(fullName), SHOWN.names)}`);
  const hidden = findMadePrivate(before, after);
  if (hidden.length > 0) findings.push(`No longer public: ${listNames(hidden.map(fullName), SHOWN.names)}`);
  const [had, has] = [groupDuplicates(change.path, before), groupDuplicates(change.path, after)];
  const duplicates = [...has].flatMap(([key, group]) =>
    group[0] && group.length > Math.max(1, had.get(key)?.length ?? 0)
      ? `${fullName(group[0])} (lines ${group.map(({ line }) => line).join(", ")})`
      : [],
  );
  if (duplicates.length > 0) findings.push(`Defined twice: ${listNames(duplicates, SHOWN.names)}`);
  return { findings, touched: findTouched(before, after), removed };
}

/** Lists the errors that the edit caused. A grammar does not know all of a language, so a file may have had some. */
function findNewErrors(before: Parsed, after: Parsed): SyntaxProblem[] {
  if (before.errors.length === 0) return after.errors;
  const [oldLines, newLines] = [before, after].map(({ lines }) => new Set(lines.map((line) => line.trim())));
  const faulty = new Set(before.errors.map(({ line }) => before.lines[line - 1]?.trim() ?? ""));
  const wasBroken = before.errors.some(({ isCertain }) => isCertain);
  // Where the edit rewrote a line that did not parse, the new line most likely has the same unknown syntax.
  const hasRewrittenFault = [...faulty].some((line) => !newLines?.has(line));
  return after.errors.filter(({ line, isCertain }) => {
    const text = after.lines[line - 1]?.trim() ?? "";
    if (!isCertain) return !oldLines?.has(text) && !hasRewrittenFault;
    return wasBroken ? !oldLines?.has(text) : !faulty.has(text);
  });
}

function findRemoved(before: Parsed, after: Parsed): Definition[] {
  const remaining = groupBy(after.definitions, qualify);
  const gone = [...groupBy(before.definitions, qualify)].flatMap(([key, group]) => {
    const kept = remaining.get(key) ?? [];
    const heads = new Set(kept.map(({ line }) => after.lines[line - 1]));
    const isKept = ({ line }: Definition): number => Number(heads.has(before.lines[line - 1]));
    return group.toSorted((a, b) => isKept(a) - isKept(b)).slice(0, Math.max(0, group.length - kept.length));
  });
  return gone.filter((each) => !gone.some((outer) => encloses(outer, each))).sort((a, b) => a.line - b.line);
}

/** A definition that is replaced by name easily loses its `export`, and only other files then fail. */
function findMadePrivate(before: Parsed, after: Parsed): Definition[] {
  const listPublic = ({ lines, definitions }: Parsed): Set<string> =>
    new Set(definitions.filter(({ line }) => PUBLIC_HEAD.test(lines[line - 1] ?? "")).map(qualify));
  const [had, has] = [listPublic(before), listPublic(after)];
  return after.definitions.filter((each) => had.has(qualify(each)) && !has.has(qualify(each)));
}

function findTouched(before: Parsed, after: Parsed): Definition[] {
  const readBody = ({ lines }: Parsed, { start, end }: Definition): string => lines.slice(start - 1, end).join("\n");
  const earlier = groupBy(before.definitions, qualify);
  const changed = after.definitions.filter(
    (each) => !earlier.get(qualify(each))?.some((old) => readBody(before, old) === readBody(after, each)),
  );
  // An outline lists a definition's members right after it.
  const isInnermost = (each: Definition, index: number): boolean =>
    !changed.slice(index + 1, index + 2).some((next) => encloses(each, next));
  return changed.filter(isInnermost).filter((each) => earlier.has(qualify(each)));
}

/** Groups the definitions of which a later one would hide or clash with an earlier one. */
function groupDuplicates(path: string, { lines, definitions }: Parsed): Map<string, Definition[]> {
  // Definitions inside a function, object or branch are skipped, since the outline does not show their scopes.
  const open: Definition[] = [];
  const members = definitions.filter((each) => {
    open[each.depth] = each;
    const outer = open.slice(0, each.depth);
    const isAtTop = readIndent(lines[(outer[0] ?? each).line - 1]) === "";
    return isAtTop && !each.sharesLines && outer.every(({ kind }) => kind === "container" || kind === "section");
  });
  const owners: string[] = [];
  return groupBy(members, (each) => {
    const head = (lines[each.line - 1] ?? "").replace(/\s+/g, "");
    const decorators = lines.slice(each.start - 1, each.line - 1).filter(startsWithDecorator);
    // Overloads, accessors, signatures and Rust's `impl` blocks may share a name, so their first lines tell them apart.
    const mayShareName =
      OVERLOADING.test(path) ||
      each.kind === "value" ||
      /\b(get|set|impl|interface|namespace)\b|;\s*$/.test(lines[each.line - 1] ?? "");
    const variant = decorators.filter((line) => /overload|\.(setter|deleter|register)|cfg/.test(line));
    const key = [owners[each.depth - 1], qualify(each), mayShareName || variant.length > 0 ? head : "", ...variant];
    owners[each.depth] = key.join("\n");
    return key.join("\n");
  });
}

function qualify({ owners, name }: Definition): string {
  return [...owners, name].join("\n");
}

function encloses(outer: Definition, inner: Definition): boolean {
  return outer.depth < inner.depth && outer.start <= inner.start && inner.end <= outer.end;
}

/** `Map.groupBy` needs Node 21. */
function groupBy(definitions: Definition[], findKey: (definition: Definition) => string): Map<string, Definition[]> {
  const groups = new Map<string, Definition[]>();
  for (const definition of definitions) {
    const key = findKey(definition);
    const group = groups.get(key) ?? [];
    group.push(definition);
    groups.set(key, group);
  }
  return groups;
}
