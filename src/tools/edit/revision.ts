// The model writes all of a reply's edits before it sees any result. So each edit is located in the text as it was
// before the reply, and all are spliced in together. The edited text is tried only as a fallback, for an edit that
// refers to what an earlier one wrote.
import { ToolError } from "../../agent/calls/tool.ts";
import type { EditTarget } from "../../changes/plan.ts";
import { type Definition, fullName, formatRange } from "../../context/index.ts";
import { toToolError } from "../../conversation/tool-error.ts";
import { skipLines, withLineFeeds } from "../../text.ts";
import { findDefinitions, explainNotDefined } from "../symbols/names.ts";
import { keepPreambleInPlace, placeBeside, placeDefinition } from "./by-name.ts";
import {
  applySplices,
  assertOnePlace,
  type Edit,
  type Placement,
  RenumberedError,
  type RevisionResult,
  type Revision,
  type Splice,
} from "./edit.ts";
import { closeGap, findLineEnding, splitLines } from "./layout.ts";
import { placeQuoted } from "./quoted.ts";

const LISTED_PLACES = 8;

export interface EditedFile extends EditTarget {
  /** The text that the model's line numbers may still come from, if an earlier reply read it. */
  lastRead?: string;
  outline(text: string): Promise<Definition[]>;
}

interface LocatedSplice {
  splice: Splice;
  start: number;
  end: number;
}

export class TextRevision implements Revision {
  readonly #file: EditedFile;
  readonly #original: string | undefined;
  /** A last line without a line break is given one while it is edited, so that it is a line like any other. */
  readonly #padding: string;
  readonly #base: string;
  readonly #splices: readonly Splice[];

  constructor(file: EditedFile, original: string | undefined, splices: readonly Splice[] = []) {
    this.#file = file;
    this.#original = original;
    this.#padding = original && !original.endsWith("\n") ? findLineEnding(original, original.length) : "";
    this.#base = (original ?? "") + this.#padding;
    this.#splices = splices;
  }

  get text(): string | undefined {
    if (this.#splices.length === 0) return this.#original;
    let text = applySplices(this.#base, this.#splices);
    let closedFrom = Infinity;
    for (const { splice, start } of this.#locateSplices().toReversed()) {
      if (!splice.closesGap) continue;
      const gap = closeGap(text, Math.min(start, closedFrom), this.#base.slice(splice.from, splice.to));
      text = applySplices(text, [gap]);
      closedFrom = gap.from;
    }
    if (!this.#padding) return text;
    return text.endsWith(this.#padding) ? text.slice(0, -this.#padding.length) : text.replace(/\n$/, "");
  }

  async apply(edit: Edit): Promise<RevisionResult> {
    const namesPlace = edit.old_string || edit.symbol || edit.before || edit.after;
    if (!namesPlace && !this.text) return { revision: new TextRevision(this.#file, edit.new_string) };
    if (this.#original === undefined) throw new ToolError(`${this.#file.name} does not exist.`);
    assertOnePlace(edit);
    await this.#assertSameLines(edit);

    const placed = await this.#place(this.#base, edit).catch(toToolError);
    if (placed instanceof ToolError) return this.#applyToEdited(edit, placed);
    const overlapped = this.#splices.filter((earlier) => placed.splices.some((splice) => overlap(earlier, splice)));
    if (edit.replace_all && edit.old_string) return this.#applyEverywhere(edit, placed, overlapped);
    if (overlapped.length === 0) return this.#extend(placed, this.#splices);
    if (placed.unquoted === undefined) return this.#applyToEdited(edit, overlapError(), overlapped);
    // Replacing a whole definition overrides `replace_all` matches inside it, but conflicts with any other earlier edit
    // there.
    if (!overlapped.every(({ isReplaceAll }) => isReplaceAll)) throw overlapError();
    return this.#extend(
      placed,
      this.#splices.filter((splice) => !overlapped.includes(splice)),
    );
  }

  #extend({ splices, ...notes }: Placement, earlier: readonly Splice[]): RevisionResult {
    const all = [...earlier, ...splices].sort(
      (a, b) => a.from - b.from || a.to - b.to || (a.rank ?? 0) - (b.rank ?? 0),
    );
    return { ...notes, revision: new TextRevision(this.#file, this.#original, all) };
  }

  /** Applies `replace_all`, skipping matches that an earlier edit replaced. Throws if one wrote a new match. */
  #applyEverywhere(edit: Edit, placed: Placement, overlapped: Splice[]): RevisionResult {
    const { old_string: quoted = "", new_string: given } = edit;
    const holdsQuote = ({ text }: Splice): boolean =>
      (given.includes(quoted) ? withLineFeeds(text).split(given) : [withLineFeeds(text)]).some((piece) =>
        piece.includes(quoted),
      );
    const isInScope = ({ from }: Splice): boolean =>
      !edit.symbol || ((placed.splices[0]?.from ?? 0) <= from && from <= (placed.splices.at(-1)?.to ?? 0));
    if ([...overlapped, ...this.#splices.filter(isInScope)].some(holdsQuote)) {
      throw new ToolError("An earlier edit wrote old_string too. Send this edit again if that should change as well.");
    }
    const splices = placed.splices.filter((splice) => !overlapped.some((earlier) => overlap(earlier, splice)));
    return this.#extend(
      { ...placed, splices: splices.map((splice) => ({ ...splice, isReplaceAll: true })) },
      this.#splices,
    );
  }

  /** Throws `failure` unless the edited text has a place for the edit, at one of `within` if that is given. */
  async #applyToEdited(edit: Edit, failure: ToolError, within?: Splice[]): Promise<RevisionResult> {
    if (this.#splices.length === 0 || findNumberedName(edit)) throw failure;
    const edited = applySplices(this.#base, this.#splices);
    const { splices, ...notes } = await this.#place(edited, edit).catch(() => Promise.reject(failure));
    const [from, to] = [splices[0]?.from ?? 0, splices.at(-1)?.to ?? 0];

    // The new splices are merged with the earlier ones that they span or touch.
    const located = this.#locateSplices();
    const ahead = located.filter((each) => each.end < from);
    const touched = located.filter((each) => each.end >= from && each.start <= to);
    if (within && !touched.some(({ splice }) => within.includes(splice))) throw failure;
    const [start, end] = [Math.min(from, touched[0]?.start ?? from), Math.max(to, touched.at(-1)?.end ?? to)];
    const measureShift = (last: LocatedSplice | undefined): number => (last ? last.end - last.splice.to : 0);
    const inside = splices.map((splice) => ({ ...splice, from: splice.from - start, to: splice.to - start }));
    const merged = {
      from: start - measureShift(ahead.at(-1)),
      to: end - measureShift(touched.at(-1) ?? ahead.at(-1)),
      text: applySplices(edited.slice(start, end), inside),
      rank: touched[0]?.splice.rank,
    };
    const all = this.#splices.toSpliced(ahead.length, touched.length, merged);
    return { ...notes, revision: new TextRevision(this.#file, this.#original, all) };
  }

  /** Where each splice's text stands once all are applied. */
  #locateSplices(): LocatedSplice[] {
    let shift = 0;
    return this.#splices.map((splice) => {
      const start = splice.from + shift;
      shift += splice.text.length - (splice.to - splice.from);
      return { splice, start, end: start + splice.text.length };
    });
  }

  async #place(text: string, edit: Edit): Promise<Placement> {
    const { old_string: quoted, symbol, before, after, new_string: given } = edit;
    const outline = (): Promise<Definition[]> => this.#outline(text);
    if (before || after) return placeBeside(text, await outline(), edit);
    const named = symbol ? findDefinitions(await outline(), symbol) : undefined;
    if (symbol && !named?.length)
      throw new ToolError(explainNotDefined(this.#file.name, await outline(), symbol), "no-match");
    if (named && !quoted) return placeDefinition(text, named, given);
    const scopes = named?.map(({ start, end }) => ({
      from: skipLines(text, 0, start - 1),
      to: skipLines(text, 0, end),
    }));
    return keepPreambleInPlace(text, placeQuoted(text, edit, scopes), outline);
  }

  /** The editor gives symbols only for the very text that the file holds, which has no padding. */
  #outline(text: string): Promise<Definition[]> {
    return this.#file.outline(text === this.#base ? (this.#original ?? "") : text);
  }

  /** The 12 in `name:12` may refer to the file as it was last read or as it is now. Throws if the two disagree. */
  async #assertSameLines(edit: Edit): Promise<void> {
    const { name, bare = "" } = findNumberedName(edit) ?? {};
    const { lastRead } = this.#file;
    if (!name || lastRead === undefined || lastRead === this.#original) return;
    const describe = async (text: string, wanted: string): Promise<{ identity: string; place: string }[]> => {
      const [lines, outline] = [splitLines(text), await this.#outline(text)];
      return findDefinitions(outline, wanted).map((each) => {
        const head = lines[each.line - 1]?.trim() ?? "";
        const order = findDefinitions(outline, bare).indexOf(each);
        return { identity: `${order} ${fullName(each)}`, place: `${fullName(each)} ${formatRange(each)}: ${head}` };
      });
    };
    const [[then], [now]] = [await describe(lastRead, name), await describe(this.#base, name)];
    const [sameNamedThen, sameNamed] = [await describe(lastRead, bare), await describe(this.#base, bare)];
    const isSame = then?.identity === now?.identity && sameNamedThen.length === sameNamed.length;
    if (!then || isSame || sameNamed.length === 0) return;
    const places = sameNamed.slice(0, LISTED_PLACES).map(({ place }) => place);
    throw new RenumberedError(
      `Lines have moved since you read them, so ${name} is unclear. Now:\n${places.join("\n")}`,
      this.#file.absolutePath,
      this.#original ?? "",
    );
  }
}

function findNumberedName({ symbol, before, after }: Edit): { name: string; bare?: string } | undefined {
  const [name, bare] = /^(\S+):\d+$/.exec(symbol || before || after || "") ?? [];
  return name === undefined ? undefined : { name, bare };
}

/** An insertion overlaps only what it would split. */
function overlap(a: Splice, b: Splice): boolean {
  return a.from < b.to && b.from < a.to;
}

function overlapError(): ToolError {
  return new ToolError("An earlier edit in this reply changed the same text.", "no-match");
}
