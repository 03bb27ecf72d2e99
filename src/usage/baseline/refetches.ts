import { listPathsRead, type View } from "../../context/index.ts";
import { countPartLines, type Source } from "../../conversation/content.ts";
import type { ResultEvent } from "../../conversation/events.ts";
import type { EventId, Saving } from "../../conversation/measures.ts";
import { analyseCommand } from "../../shell/analysis.ts";
import { sumBy } from "../../sum.ts";
import { findFoldKind } from "./differences.ts";

/** How many earlier results are looked at, of each file and of all other output. */
const LOOKED_AT = { ofFile: 8, others: 30 };
/** A result is judged by a sample of its lines. Short lines are skipped, since they occur in any text. */
const SAMPLE = { lines: 12, leastChars: 10 };
/** An earlier result must hold this share of the sample. The other lines may have been edited since. */
const LEAST_REPEATED = 0.75;

type Piece = Pick<ResultEvent, "text" | "source" | "trim">;

export interface Refetch {
  cause: Saving;
  /** Where only some of a result's excerpts were fetched again: their size. */
  tokens?: number;
  /** It repeats an earlier result exactly, which a model may also do out of habit and not because of a cut. */
  isVerbatim?: boolean;
}

/** Tells which results the model fetched only because we had cut or folded what the baseline would still show. */
export class RefetchDetector {
  readonly #real: View;
  readonly #baselineHolds: (id: EventId) => boolean;
  readonly #byFile = new Map<string, ResultEvent[]>();
  /** Other results since the last edit. After an edit, running a command again is real work and no refetch. */
  #others: ResultEvent[] = [];

  constructor(real: View, baselineHolds: (id: EventId) => boolean) {
    this.#real = real;
    this.#baselineHolds = baselineHolds;
  }

  /** Call it for each result, before the view holds it. */
  judge(result: ResultEvent): Refetch | undefined {
    const { source } = result;
    const { setup } = this.#real;
    if (setup?.preset === "off") return undefined;
    if (source.kind === "recall") return { cause: "recall" };
    // In a replay the model never saw our cuts, so they cannot have caused a refetch.
    if (setup?.model.provider === "replay") return undefined;
    const pieces = splitPieces(result);
    const repeated = pieces.flatMap((piece) => {
      const cause = this.#findRepeatedCut(piece);
      return cause ? { cause, chars: piece.text.length } : [];
    });
    const [first] = repeated;
    // The share is of the whole result, so an outline that was appended to the excerpts counts as new text.
    const share = sumBy(repeated, ({ chars }) => chars) / result.text.length;
    if (first && repeated.length === pieces.length && share >= LEAST_REPEATED) {
      return { cause: first.cause, isVerbatim: this.#listEarlier(source).some(({ text }) => text === result.text) };
    }
    this.#remember(result);
    return first && { cause: first.cause, tokens: Math.round(share * result.tokens) };
  }

  #findRepeatedCut(result: Piece): Saving | undefined {
    const cut = this.#listEarlier(result.source).flatMap(({ id, text, trim, tokens, baselineTokens }) => {
      const state = this.#real.findState(id);
      const cause =
        state === "folded" ? findFoldKind(id, this.#real) : state === "trimmed" && trim?.partial && trim.strategy;
      if (!cause || cause === "cap" || !this.#baselineHolds(id)) return [];
      return { cause, shown: text.slice(0, Math.ceil((text.length * baselineTokens) / tokens)) };
    });
    if (cut.length === 0) return undefined;
    const sample = sampleLines(result.text);
    const repeated: string[] = [];
    for (const [at, line] of sample.entries()) {
      if (cut.some(({ shown }) => shown.includes(line))) repeated.push(line);
      // Most results are new, which their first few lines already show.
      else if (at + 1 - repeated.length > sample.length * (1 - LEAST_REPEATED)) return undefined;
    }
    const texts = this.#real.blocks.map(({ message }) => (message.role === "assistant" ? "" : message.text));
    // A command that is run again and cut as before has brought nothing back.
    for (const line of result.trim ? sampleLines(result.trim.text) : repeated) {
      const earlier = cut.findLast(({ shown }) => shown.includes(line));
      if (earlier && !texts.some((text) => text.includes(line))) return earlier.cause;
    }
    return undefined;
  }

  #listEarlier(source: Source): ResultEvent[] {
    const paths = source.kind === "command" ? listNamedPaths(source.command) : listPaths(source);
    return [...this.#others, ...paths.flatMap((path) => this.#byFile.get(path) ?? [])];
  }

  #remember(result: ResultEvent): void {
    const paths = listPaths(result.source);
    for (const path of paths)
      this.#byFile.set(path, [...(this.#byFile.get(path) ?? []), result].slice(-LOOKED_AT.ofFile));
    if (result.changes?.length) this.#others = [];
    else if (paths.length === 0) this.#others = [...this.#others, result].slice(-LOOKED_AT.others);
  }
}

function listNamedPaths(command: string): string[] {
  return analyseCommand(command).words.map((word) => word.replace(/^\.\//, ""));
}

/** Excerpts that were asked for together are judged one by one. */
function splitPieces(result: ResultEvent): Piece[] {
  const { source, text } = result;
  if (source.kind !== "excerpts") return [result];
  const lines = text.split("\n");
  return source.parts.map((part) => ({
    text: lines.splice(0, countPartLines(part)).join("\n"),
    source: { kind: "excerpts", parts: [part] },
  }));
}

function listPaths(source: Source): string[] {
  return [...new Set(listPathsRead(source))];
}

/** Evenly spaced, and without the first line, which only says what the result is. */
function sampleLines(text: string): string[] {
  const lines = text.split("\n").filter((line, at) => at > 0 && line.trim().length >= SAMPLE.leastChars);
  const step = Math.ceil(lines.length / SAMPLE.lines);
  return lines.filter((_, at) => at % step === 0);
}
