// The only place that knows earlier formats. A log is never rewritten: its events are converted as they are read, and
// each keeps its id.
import * as z from "zod";
import { listCalls } from "../content.ts";
import type { Event, Header, RestoreEvent, SetupEvent } from "../events.ts";
import type { ComparedMeasure, EventId } from "../measures.ts";

/** Format 1 saved the whole workspace before a message, and before and after a reply's calls and each question. */
interface Format1Checkpoint {
  id: EventId;
  at: number;
  type: "checkpoint";
  snapshot: string;
}

/** In format 2, the model could send its final answer along with its last command. No request held that answer. */
interface Format2Answer {
  id: EventId;
  at: number;
  type: "answer";
  text: string;
}

/** The shapes of the events that only earlier formats have. */
export const EARLIER_BODIES = {
  checkpoint: z.object({ snapshot: z.string() }),
  answer: z.object({ text: z.string() }),
};

/** Earlier releases did not note which of a restore's files it deleted. */
type StoredRestore = Omit<RestoreEvent, "deleted"> & { deleted?: string[] };

/** An event as some release wrote it. */
export type StoredEvent = Exclude<Event, RestoreEvent> | StoredRestore | Format1Checkpoint | Format2Answer;

/** Converts a whole log to the events of the present format. */
export function migrateEvents(stored: readonly StoredEvent[]): Event[] {
  let openCalls = 0;
  let open: { start: Format1Checkpoint; edited: string[] } | undefined;
  return stored.map((event): Event => {
    if (event.type === "reply") openCalls = listCalls(event.parts).length;
    if (event.type === "result") {
      openCalls--;
      open?.edited.push(...(event.changes ?? []).map(({ path }) => path));
    }
    if (event.type === "setup") return nameRuleFiles(event);
    if (event.type === "restore") return { ...event, deleted: event.deleted ?? [] };
    if (event.type === "spend" && event.measure) return { ...event, measure: removePromptSaving(event.measure) };
    if (event.type === "answer") return { ...event, type: "notice", kind: "answer" };
    if (event.type !== "checkpoint") return event;

    const { id, at, snapshot } = event;
    if (!open && openCalls > 0) {
      open = { start: event, edited: [] };
      return { id, at, type: "start", cause: "program", snapshot };
    }
    // A checkpoint before a message has no matching `start`, so it becomes a change that lists no files.
    const { start, edited } = open ?? { start: event, edited: [] };
    open = undefined;
    const after = snapshot === start.snapshot ? {} : { snapshot };
    return { id, at, type: "change", start: start.id, ...after, certain: false, uncovered: edited };
  });
}

/** Format 1 read rules from AGENTS.md, and stored only their size. */
function nameRuleFiles(event: SetupEvent): SetupEvent {
  const { rules: tokens } = event.tokens;
  return event.ruleFiles || tokens === 0 ? event : { ...event, ruleFiles: [{ name: "AGENTS.md", tokens }] };
}

/** Formats 1 and 2 counted a sub-agent's shorter prompt and tool list as a saving. This takes that saving out. */
function removePromptSaving(measure: ComparedMeasure): ComparedMeasure {
  const { economy = 0, stages = 0, ...saved } = (measure.saved ?? {}) as Record<string, number>;
  const prompt = economy + stages;
  if (prompt === 0) return measure;
  const baselineReused = measure.baselineReused && measure.baselineReused - prompt;
  return { ...measure, saved, baseline: measure.baseline - prompt, baselineReused };
}

/** Whether the release that wrote event `id` logged a `start` before every edit and command. Format 1 did not. */
export function logsEveryStart(header: Header, events: readonly Event[], id: EventId): boolean {
  return header.version > 1 || events.slice(0, id).some(({ type }) => type === "format");
}
