import { listCalls, type Source, type ToolCall } from "../../conversation/content.ts";
import type { Event, FileEvent, FoldEvent, MarkEvent, MessageEvent, Stub } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";

/** A message with its state: folded, pinned, excluded or restored. */
export interface HistoryEntry<E extends MessageEvent = MessageEvent> {
  event: E;
  unit: HistoryUnit;
  stub?: Stub;
  pinned: boolean;
  excluded: boolean;
  /** The user brought it back, so only the window may fold it again. */
  restored: boolean;
  /** The model fetched this again after an earlier copy was folded. */
  refetched: boolean;
  /** For a pinned file: the version that the last fold merged its changes into. */
  merged?: FileEvent;
}

/** The messages that a fold keeps or removes together: a reply with its results, or any other single message. */
export interface HistoryUnit {
  entries: HistoryEntry[];
  /** How many replies came before it. */
  turn: number;
  removedBy?: "summary" | "window";
  /** Its reply ended a run: it is complete, and calls no tool. */
  isAnswer?: boolean;
}

export interface HistorySummary {
  fold: FoldEvent;
  text: string;
  tokens: number;
  /** The last message that it stands in for. */
  through: EventId;
  /** The latest user message when it was made. */
  current: EventId;
}

/** The messages of a conversation, with its folds and the user's marks applied. */
export class History {
  readonly units: HistoryUnit[] = [];
  readonly entries = new Map<EventId, HistoryEntry>();
  readonly pinnedFiles = new Map<EventId, HistoryEntry<FileEvent>[]>();
  /** What the user took out. */
  readonly excluded = new Set<HistoryEntry>();
  lastFold?: FoldEvent;
  summary?: HistorySummary;
  firstUser?: EventId;
  latestUser?: EventId;
  lastReply?: HistoryUnit;
  turns = 0;
  /** The last message of a prefix that other conversations share. */
  sharedUntil: EventId = -1;
  readonly #foldedPaths = new Set<string>();

  add(event: MessageEvent): HistoryEntry {
    const unit = (event.type === "result" ? this.lastReply : undefined) ?? this.#openUnit();
    const source = "source" in event ? event.source : undefined;
    const refetched = source?.kind === "recall" || listPathsRead(source).some((path) => this.#foldedPaths.has(path));
    const entry: HistoryEntry = {
      event,
      unit,
      pinned: event.type === "file",
      excluded: false,
      restored: false,
      refetched,
    };
    unit.entries.push(entry);
    this.entries.set(event.id, entry);
    if (event.type === "user") {
      this.firstUser ??= event.id;
      this.latestUser = event.id;
    } else if (event.type === "reply") {
      this.lastReply = unit;
      this.turns += 1;
      unit.isAnswer = event.finish === "complete" && listCalls(event.parts).length === 0;
    } else if (event.type === "note" && event.shared) {
      this.sharedUntil = event.id;
    } else if (event.type === "file") {
      if (!event.update) this.pinnedFiles.set(event.id, []);
      this.pinnedFiles.get(event.update?.of ?? event.id)?.push(entry as HistoryEntry<FileEvent>);
    }
    return entry;
  }

  /** Returns the first message that the fold changes, or -1 where it may change any. */
  fold(fold: FoldEvent): EventId {
    this.lastFold = fold;
    let changed = fold.id;
    for (const stub of fold.stubs) {
      const entry = this.entries.get(stub.target);
      if (entry) this.#noteFolded(Object.assign(entry, { stub }));
      changed = Math.min(changed, entry?.unit.entries[0]?.event.id ?? -1);
    }
    let through = this.summary?.through ?? -1;
    for (const id of fold.removed) {
      const unit = this.entries.get(id)?.unit;
      if (!unit) continue;
      unit.removedBy = fold.depth === "window" ? "window" : "summary";
      for (const entry of unit.entries) this.#noteFolded(entry);
      through = Math.max(through, id);
    }
    if (fold.reason === "recorded") this.summary = undefined;
    if (fold.summary) this.summary = { fold, through, current: this.latestUser ?? -1, ...fold.summary };
    for (const [first, ...updates] of this.pinnedFiles.values()) {
      if (first && first.merged !== updates.at(-1)?.event) changed = Math.min(changed, first.event.id);
      if (first) first.merged = updates.at(-1)?.event;
      for (const update of updates) update.pinned = false;
    }
    return fold.depth === "stubs" && !fold.summary && fold.removed.length === 0 ? changed : -1;
  }

  mark({ action, target }: MarkEvent): void {
    const entry = this.entries.get(target);
    // An exclusion outlasts a rewind, which may have made its message the latest.
    if (!entry || (action === "exclude" && this.isAlwaysSent(target))) return;
    if (entry.event.type === "file") {
      const first = entry.event.update?.of ?? target;
      for (const version of this.pinnedFiles.get(first) ?? []) version.pinned = false;
      this.pinnedFiles.delete(first);
      return;
    }
    entry.pinned = action === "pin" || (action === "restore" && entry.pinned);
    if (action !== "unpin") entry.excluded = action === "exclude";
    if (entry.excluded) this.excluded.add(entry);
    else this.excluded.delete(entry);
    if (action === "restore") Object.assign(entry, { stub: undefined, restored: true });
  }

  /** The user's first and latest messages, which no fold or exclusion takes out. */
  isAlwaysSent(id: EventId): boolean {
    return id === this.firstUser || id === this.latestUser;
  }

  /** Calls of the last reply that have no result. */
  listOpenCalls(): ToolCall[] {
    const [reply, ...results] = this.lastReply?.entries.map((entry) => entry.event) ?? [];
    if (reply?.type !== "reply") return [];
    const answered = new Set(results.map((result) => result.type === "result" && result.callId));
    return listCalls(reply.parts).filter((call) => !answered.has(call.id));
  }

  #noteFolded(entry: HistoryEntry): void {
    const { event } = entry;
    entry.restored = false;
    if ("source" in event) for (const path of listPathsRead(event.source)) this.#foldedPaths.add(path);
  }

  #openUnit(): HistoryUnit {
    const unit: HistoryUnit = { entries: [], turn: this.turns };
    this.units.push(unit);
    return unit;
  }
}

export function listPathsRead(source: Source | undefined): string[] {
  if (source?.kind === "excerpts") return source.parts.map(({ path }) => path);
  return source?.kind === "read" ? [source.path] : [];
}

/** The files that a message read or edited. */
export function listUsedPaths(event: Event): string[] {
  if (event.type !== "result" && event.type !== "attachment") return [];
  return event.source.kind === "edit" ? event.source.paths : listPathsRead(event.source);
}

export function listUnitEntries(units: readonly HistoryUnit[]): HistoryEntry[] {
  return units.flatMap(({ entries }) => entries);
}

export function isMessage(event: Event): event is MessageEvent {
  return ["user", "note", "attachment", "file", "reply", "result"].includes(event.type);
}

/** Whether a request holds the unit. A pin or a restore inside it outweighs its removal. */
export function isSent(unit: HistoryUnit): boolean {
  const [head] = unit.entries;
  if (unit.entries.some((entry) => entry.pinned)) return true;
  if (!head || head.event.type === "file" || (head.event.type === "reply" && head.excluded)) return false;
  return !unit.removedBy || unit.entries.some((entry) => entry.restored);
}

/** Returns the id of the unit's first message, or -1 if there is no unit. */
export function readHeadId(unit: HistoryUnit | undefined): EventId {
  return unit?.entries[0]?.event.id ?? -1;
}
