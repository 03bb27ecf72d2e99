// The parts of slash commands, such as `/fold` and `/pin`, that every host shares.
import * as l10n from "@vscode/l10n";
import { diffChars } from "diff";
import type { EventId } from "../../conversation/measures.ts";
import type { Shortcut } from "../guidance/guide.ts";
import { sumBy } from "../../sum.ts";
import type { Session } from "./session.ts";

/** What a shortcut's name can look like. A path such as `/usr/bin` does not match. */
const NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.:-]{0,80}$/u;
/** A name is suggested if at most this many letters differ. A swap of two counts twice. */
const MOST_DIFFERENCES = 3;
/** Where a user's prompt or skill has the name of a built-in command, the command is reached with this prefix. */
export const BUILT_IN_PREFIX = "tokenfold:";

/** The name under which a built-in command is offered, given the user's own shortcuts. */
export function nameBuiltIn(name: string, own: readonly Shortcut[]): string {
  return own.some((each) => each.name === name) ? BUILT_IN_PREFIX + name : name;
}

/** The built-in command that `/name` runs. The user's own shortcut of that name comes first. */
export function findBuiltIn<T>(commands: Map<string, T>, name: string, own: readonly Shortcut[]): T | undefined {
  return own.some((each) => each.name === name) ? undefined : commands.get(name.replace(BUILT_IN_PREFIX, ""));
}

/** Splits `/name rest`. The name is in lower case, and empty where the message starts otherwise. */
export function splitShortcut(text: string): { name: string; rest: string } {
  const [written = "", name = ""] = /^\s*\/(\S+)/.exec(text) ?? [];
  return { name: name.toLowerCase(), rest: text.slice(written.length).trim() };
}

/** A path after a command may be written as a mention: `@a.ts` or `@"a b.ts"`. */
export function unquotePath(written: string): string {
  return written.replace(/^@?"?|"$/g, "");
}

/** Folds on demand and says what came of it. Throws where nothing was folded because the summary failed. */
export async function foldAndDescribe(session: Session, upTo?: EventId, language = "en"): Promise<string> {
  const start = session.conversation.nextId;
  const fold = await session.foldNow(upTo);
  if (fold) {
    const [before = "", after = ""] = [fold.before, fold.after].map((size) => size.toLocaleString(language));
    return l10n.t("Folded the next request from {0} to {1} tokens.", before, after);
  }
  const notices = session.conversation.events.slice(start).filter((event) => event.type === "notice");
  const failure = notices.findLast(({ kind }) => kind === "summary-failed");
  if (failure) throw new Error(failure.text);
  return l10n.t("Nothing was folded: what is left is new, pinned or already short.");
}

/** A hint for a `/name` that stands for nothing. Undefined where it is one of `known`, or is not meant as a name. */
export function describeUnknownShortcut(written: string, known: readonly string[]): string | undefined {
  const name = written.replace(/(\.prompt)?\.md$/, "");
  const inFolders = known.filter((each) => each.endsWith(`:${name}`));
  if (!NAME.test(name) || known.includes(name) || inFolders.length === 1) return undefined;
  const countDifferences = (other: string): number =>
    sumBy(diffChars(name, other), ({ added, removed, count }) => (added || removed ? count : 0));
  const nearest = known.toSorted((a, b) => countDifferences(a) - countDifferences(b)).slice(0, 1);
  const meant = inFolders.length > 0 ? inFolders : nearest.filter((each) => countDifferences(each) <= MOST_DIFFERENCES);
  return meant.length > 0
    ? l10n.t("There is no /{0}. Did you mean /{1}?", name, meant.join(", /"))
    : l10n.t("There is no command, skill or saved prompt /{0}. Type / to see them.", name);
}
