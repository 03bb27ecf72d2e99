import type { Event, RestoreEvent } from "../conversation/events.ts";
import type { EventId } from "../conversation/measures.ts";
import { analyseCommand } from "../shell/analysis.ts";

/** A stretch of the log in which files may have changed: an edit, a command or a restore, between two snapshots. */
export interface Span {
  /** The event with which it began. */
  id: EventId;
  /** The snapshot before the span. It is absent if no copy was made. */
  from?: string;
  /** The snapshot after the span. It is absent until the span has ended. */
  to?: string;
  /** Whether all that differs between the snapshots counts as Tokenfold's doing. */
  certain: boolean;
  /** The command or tool that ran. */
  during?: string;
  /** The user was not asked first, so it awaits their review. */
  unasked?: boolean;
  /** Names of what changed, or may have, without a copy. */
  uncovered: string[];
  restore?: RestoreEvent;
}

/** Pass the whole log, with rewound events, because a rewind removes messages but not their changes to files. */
export function listSpans(events: readonly Event[]): Span[] {
  const spans = new Map<EventId, Span>();
  for (const event of events) {
    if (event.type === "start") {
      const { id, snapshot: from, cause, subject, unasked } = event;
      const during = cause === "program" ? subject : undefined;
      if (from || !during || !analyseCommand(during).onlyReads)
        spans.set(id, { id, from, certain: false, during, unasked, uncovered: [] });
    } else if (event.type === "change" || event.type === "restore") {
      const span = event.start === undefined ? undefined : spans.get(event.start);
      if (!span) continue;
      if (event.type === "restore") Object.assign(span, { certain: true, restore: event });
      else
        Object.assign(span, {
          certain: event.certain,
          uncovered: event.uncovered ?? [],
          from: event.base ?? span.from,
        });
      span.to = event.snapshot ?? span.from;
    }
  }
  return [...spans.values()];
}

/** The agent's spans in the run that event `within` belongs to. */
export function listRunSpans(events: readonly Event[], within: EventId): Span[] {
  const since = events.findLast(({ type, id }) => type === "stop" && id < within)?.id ?? 0;
  const until = events.find(({ type, id }) => type === "stop" && id >= within)?.id ?? Infinity;
  return listSpans(events).filter(({ id, restore }) => id >= since && id < until && !restore);
}

/** The restores that can be undone, newest first. An undo is a restore too. */
export function listUndoableRestores(events: readonly Event[]): RestoreEvent[] {
  const restores = events.filter((event) => event.type === "restore");
  const undone = new Set(restores.map(({ undoes }) => undoes));
  return restores.filter(({ id }) => !undone.has(id)).reverse();
}

/** The files that a restore wrote, apart from those that it deleted. */
export function listWritten({ files, deleted }: RestoreEvent): string[] {
  const gone = new Set(deleted);
  return files.filter((path) => !gone.has(path));
}
