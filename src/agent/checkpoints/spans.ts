import type { Event, RestoreEvent, ResultEvent } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";
import { onlyLooks } from "./only-looks.ts";

/** A stretch in which files may have changed, between two snapshots. */
export interface Span {
  /** The event with which it began. */
  id: EventId;
  /** Absent: no copy was made. */
  from?: string;
  /** Absent: until now. */
  to?: string;
  /** Whether all that changed is known to be Tokenfold's doing. */
  certain: boolean;
  /** The command or tool that ran. */
  during?: string;
  /** Names of what changed, or may have, without a copy. */
  uncovered: string[];
  restore?: RestoreEvent;
}

const READING = new Set(["read", "search", "list", "recall"]);

export function mayHaveChangedFiles({ source }: ResultEvent): boolean {
  return !READING.has(source.kind);
}

/** Every span of a log. Give it the whole log: a rewind takes back messages, not what they did to files. */
export function spansOf(events: readonly Event[]): Span[] {
  const spans = new Map<EventId, Span>();
  for (const event of events) {
    if (event.type === "start") {
      const { id, snapshot: from, cause, subject } = event;
      const during = cause === "program" ? subject : undefined;
      if (from || !during || !onlyLooks(during)) spans.set(id, { id, from, certain: false, during, uncovered: [] });
    } else if (event.type === "change" || event.type === "restore") {
      const span = event.start === undefined ? undefined : spans.get(event.start);
      if (!span) continue;
      span.to = event.snapshot ?? span.from;
      if (event.type === "restore") Object.assign(span, { certain: true, restore: event });
      else Object.assign(span, { certain: event.certain, uncovered: event.uncovered ?? [] });
    }
  }
  return [...spansOfFormat1(events), ...spans.values()].sort((a, b) => a.id - b.id);
}

/** The agent's spans in the run that event `within` belongs to. */
export function spansOfRun(events: readonly Event[], within: EventId): Span[] {
  const since = events.findLast(({ type, id }) => type === "stop" && id < within)?.id ?? 0;
  const until = events.find(({ type, id }) => type === "stop" && id >= within)?.id ?? Infinity;
  return spansOf(events).filter(({ id, restore }) => id >= since && id < until && !restore);
}

/** Format 1 has only snapshots of the disk around a reply's calls, which cannot tell whose a change is. */
function spansOfFormat1(events: readonly Event[]): Span[] {
  const spans: Span[] = [];
  let snapshot: string | undefined;
  let open: Span | undefined;
  for (const event of events) {
    if (event.type === "format") break;
    if (event.type === "checkpoint") {
      snapshot = event.snapshot;
      if (open) open.to = snapshot;
      open = undefined;
    } else if (event.type === "result" && snapshot !== undefined && mayHaveChangedFiles(event)) {
      if (!open) spans.push((open = { id: event.id, from: snapshot, certain: false, uncovered: [] }));
      open.uncovered.push(...(event.changes ?? []).map(({ path }) => path));
    }
  }
  return spans;
}
