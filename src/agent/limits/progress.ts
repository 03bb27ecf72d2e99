import { hash } from "node:crypto";
import { analyseCommand } from "../../shell/analysis.ts";
import { listCalls, type ToolCall } from "../../conversation/content.ts";
import { type Event, hasFailed, type ResultEvent } from "../../conversation/events.ts";
import { readArguments } from "../../conversation/calls.ts";

/** After this many replies in a row with nothing new, the model gets a hint. */
const HINT_AFTER = 3;
const PAUSE_AFTER = 6;
/** The run pauses at this length even if no result has come twice, since a cycle of calls may be very long. */
const PAUSE_AT_LATEST = 9;

/** Clock times, durations, memory addresses and process ids, which differ even between two equal runs of a command. */
const VOLATILE_TEXT =
  /(\b|T)\d\d?:\d\d:\d\d(\.\d+)?|\b\d+(\.\d+)?\s?(ms|s|seconds?)\b|(?<=duration_ms:? )[\d.]+|\b0x[\da-f]{8,}|\(node:\d+\)/g;

export const STUCK_HINT =
  "Your last calls only repeated earlier ones, with the same results. Try another way, or say what blocks you. " +
  "If you are waiting, wait longer in one call.";

/** What a run that is stuck keeps doing. */
export type StuckPattern = "refetching" | "failing" | "repeating";

/** The replies since the last result that was new. */
class Streak {
  replies = 0;
  readonly results = new Set<string>();
  /** A result came twice in this streak. Until then, the model may only be reading again what it needs. */
  hasLooped = false;
  hasFolded = false;
  hasFailed = false;
  wasHinted = false;
}

/** Detects a stuck run, in which calls only return results that the model has already had. */
export class ProgressWatch {
  readonly #events: readonly Event[];
  #applied: number;
  /** The fingerprints of all results since the user's latest message. */
  readonly #seen = new Set<string>();
  #calls: ToolCall[] = [];
  #streak = new Streak();

  /** Watches from the present end of the log. */
  constructor(events: readonly Event[]) {
    this.#events = events;
    this.#applied = events.length;
  }

  /** Call it before each request. Each streak gets one hint, and a pause only after that. */
  judge(): StuckPattern | "hint" | undefined {
    for (const event of this.#events.slice(this.#applied)) this.#apply(event);
    this.#applied = this.#events.length;
    const streak = this.#streak;
    if (streak.replies >= HINT_AFTER && !streak.wasHinted) {
      streak.wasHinted = true;
      return "hint";
    }
    if (streak.replies < (streak.hasLooped ? PAUSE_AFTER : PAUSE_AT_LATEST)) return undefined;
    if (streak.hasFailed) return "failing";
    return streak.hasFolded ? "refetching" : "repeating";
  }

  #apply(event: Event): void {
    if (event.type === "user") {
      this.#seen.clear();
      this.#streak = new Streak();
    } else if (event.type === "fold") this.#streak.hasFolded = true;
    else if (event.type === "reply") {
      this.#calls = listCalls(event.parts);
      if (this.#calls.length > 0) this.#streak.replies += 1;
    } else if (event.type === "result") this.#noteResult(event);
  }

  #noteResult(result: ResultEvent): void {
    const call = this.#calls.find(({ id }) => id === result.callId);
    const key = hash("sha256", fingerprintResult(result, call), "base64");
    if (!this.#seen.has(key) || isFreshOutput(result, call)) {
      this.#seen.add(key);
      this.#streak = new Streak();
      return;
    }
    this.#streak.hasLooped ||= this.#streak.results.has(key);
    this.#streak.hasFailed ||= hasFailed(result);
    this.#streak.results.add(key);
  }
}

/** Returns a key that is equal for equivalent results. For a failed call, the arguments are ignored. */
function fingerprintResult(result: ResultEvent, call?: ToolCall): string {
  const { source, text, tool, failure } = result;
  if (source.kind !== "command")
    return failure ? text : `${tool}\0${JSON.stringify(call && readArguments(call))}\0${text}`;
  // Times are ignored only in tests and failures. Any other command may be a poll, where a new time is progress.
  const isTestOrFailure = hasFailed(result) || analyseCommand(source.command).kind === "test";
  return `${source.command}\0${isTestOrFailure ? text.replace(VOLATILE_TEXT, "") : text}`;
}

/** A background command gives each line once, so whatever follows the status line is new, even if it reads the same. */
function isFreshOutput({ source, text }: ResultEvent, call?: ToolCall): boolean {
  const isPoll = source.kind === "command" && call !== undefined && readArguments(call).background === "read";
  return isPoll && text.includes("\n");
}
