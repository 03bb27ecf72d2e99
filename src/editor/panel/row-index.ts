import { closesChecklist } from "../../agent/checklist.ts";
import { listCalls, joinText, type ToolCall } from "../../conversation/content.ts";
import { listCurrentBranch } from "../../conversation/conversation.ts";
import type { ChecklistItem, Event, ReplyEvent, ResultEvent } from "../../conversation/events.ts";
import { findLeftBranches } from "../../conversation/fork.ts";
import type { EventId } from "../../conversation/measures.ts";
import { TOOL } from "../../conversation/tool-names.ts";

/** Consecutive calls of one family are grouped in one row, once there are `minCalls` of them. */
const FAMILIES: { tools: string[]; minCalls: number }[] = [
  { tools: [TOOL.read, TOOL.list, TOOL.search, TOOL.recall], minCalls: 3 },
  { tools: [TOOL.edit, TOOL.write], minCalls: 6 },
];
type Family = (typeof FAMILIES)[number];
const MAX_GROUP_SIZE = 100;

/**
 * Which events of a log get a row, and what a row must know of the events around it. It stays up to date as the log
 * grows.
 */
export class RowIndex {
  /** Each row holds one event, or a group of calls. */
  rows: Event[][] = [];
  /** The latest event that changed files. */
  #lastChange = -1;
  /** The folds and restores that were undone. */
  readonly undone = new Set<EventId>();
  /** The stops of runs that changed files. */
  readonly stopsWithChanges = new Set<EventId>();
  /** The last stop, until another turn begins. A restore, a pin or a note does not begin one. */
  latestStop?: EventId;
  checklist: ChecklistItem[] = [];
  /** What the user typed, in order. */
  prompts: string[] = [];
  readonly #events: readonly Event[];
  readonly #replyByResult = new Map<EventId, ReplyEvent>();
  #applied = 0;
  /** The calls of one family that the rows end with, and the reasoning between them. */
  #group?: { family: Family; events: Event[] };
  /** The notices of a failed request, whose rows are removed once a request succeeds. */
  #failureNotices = new Set<Event | undefined>();
  #lastReply?: ReplyEvent;
  #model?: string;
  /** The run that is under way. Files may also change between runs, as when a worktree is merged. */
  #run?: { hasChanges: boolean };

  constructor(events: readonly Event[]) {
    this.#events = events;
  }

  /** Takes in the new events. Returns whether a rewind among them took rows away. */
  catchUp(): boolean {
    const fresh = this.#events.slice(this.#applied);
    const rewound = fresh.some((event) => event.type === "rewind");
    this.#applied = this.#events.length;
    if (rewound) {
      this.rows = [];
      this.latestStop = undefined;
      this.checklist = [];
      this.prompts = [];
      this.#lastChange = -1;
      this.#group = undefined;
      this.#model = undefined;
      this.#run = undefined;
    }
    const shown = rewound ? [...listCurrentBranch(this.#events), ...findLeftBranches(this.#events)] : fresh;
    for (const event of shown.sort((a, b) => a.id - b.id)) {
      this.#trackFailureNotices(event);
      if (this.#hasRow(event)) this.#add(event);
      this.#updateState(event);
    }
    return rewound;
  }

  /** Whether plan mode was on at an event. A rewind does not reset the mode, so all earlier events count. */
  wasPlanning(at: EventId): boolean {
    return this.#events.slice(0, at).findLast((event) => event.type === "mode")?.mode === "plan";
  }

  findCall({ id, callId }: ResultEvent): { reply?: ReplyEvent; call?: ToolCall } {
    const reply = this.#replyByResult.get(id);
    return { reply, call: listCalls(reply?.parts ?? []).find((call) => call.id === callId) };
  }

  /**
   * Returns the user's message to restore to, if the agent has changed files since. Attachments are logged before their
   * message, and only the first event of such a group is a restore point.
   */
  findRestorePoint({ id }: Event): EventId | undefined {
    if (this.#lastChange < id || this.#events[id - 1]?.type === "attachment") return undefined;
    let at = id;
    while (this.#events[at]?.type === "attachment") at++;
    return this.#events[at]?.type === "user" ? at : undefined;
  }

  /** Returns the index of the event's row. An event without one gets the next row, or else the last. */
  findRow(id: EventId): number {
    const index = this.rows.findIndex((row) => row.some((event) => event.id >= id));
    return index < 0 ? this.rows.length - 1 : index;
  }

  #add(event: Event): void {
    const family = isReasoningOnly(event) ? this.#group?.family : findFamily(event);
    if (!family) {
      this.#group = undefined;
      this.rows.push([event]);
      return;
    }
    if (this.#group?.family !== family || this.#group.events.length >= MAX_GROUP_SIZE)
      this.#group = { family, events: [] };
    const { events } = this.#group;
    events.push(event);
    if (this.rows.at(-1) === events) return;
    this.rows.push([event]);
    if (events.filter(findFamily).length >= family.minCalls) this.rows.splice(-events.length, events.length, events);
  }

  #trackFailureNotices(event: Event): void {
    const isRetry = event.type === "notice" && (event.kind === "retry" || event.kind === "rate-limit");
    const isFailure = event.type === "stop" && event.reason === "error" && !this.#run?.hasChanges;
    if (event.type === "user") this.#failureNotices.clear();
    if (this.#failureNotices.size > 0 && (event.type === "reply" || event.type === "stop")) {
      this.rows = this.rows.filter(([first]) => !this.#failureNotices.has(first));
      this.#failureNotices.clear();
    }
    if (isRetry || isFailure) this.#failureNotices.add(event);
  }

  #hasRow(event: Event): boolean {
    switch (event.type) {
      case "reply":
        // One that only calls tools is shown by its results.
        return (
          listCalls(event.parts).length === 0 ||
          event.parts.some((part) => part.type !== "call" && /\S/.test(part.text))
        );
      case "setup":
        return this.#model !== undefined && this.#model !== event.model.id;
      case "note":
        // A restore's own row says the same.
        return this.#events[event.id - 1]?.type !== "restore";
      default:
        return [
          "user",
          "restore",
          "rewind",
          "attachment",
          "file",
          "result",
          "fold",
          "folding",
          "notice",
          "stop",
        ].includes(event.type);
    }
  }

  #updateState(event: Event): void {
    if (event.type === "checklist") this.checklist = event.items;
    // After a run that was cut short, the list returns only if the model goes on with it.
    else if (closesChecklist(event) || (event.type === "user" && this.latestStop !== undefined)) this.checklist = [];
    if (event.type === "stop") this.latestStop = event.id;
    else if (["user", "reply", "result"].includes(event.type)) this.latestStop = undefined;
    if (event.type === "user") this.prompts.push(event.typed ?? event.text);
    if (event.type === "user" || event.type === "reply") this.#run ??= { hasChanges: false };
    if (event.type === "reply") this.#lastReply = event;
    else if (event.type === "setup") this.#model = event.model.id;
    else if (event.type === "mark" && this.#events[event.target]?.type === "fold") this.undone.add(event.target);
    else if (event.type === "restore" && event.undoes !== undefined) this.undone.add(event.undoes);
    else if (event.type === "result") {
      if (this.#lastReply) this.#replyByResult.set(event.id, this.#lastReply);
      if (event.changes?.length) this.#noteChange(event);
    } else if (event.type === "change" && event.snapshot) this.#noteChange(event);
    else if (event.type === "stop") {
      if (this.#run?.hasChanges) this.stopsWithChanges.add(event.id);
      this.#run = undefined;
    }
  }

  #noteChange({ id }: Event): void {
    if (this.#run) this.#run.hasChanges = true;
    this.#lastChange = id;
  }
}

/** A call that failed, or has a note for the user such as a rejection, keeps a row of its own. */
function findFamily(event: Event): Family | undefined {
  if (event.type !== "result" || event.failure || event.forUser) return undefined;
  return FAMILIES.find(({ tools }) => tools.includes(event.tool));
}

function isReasoningOnly(event: Event): boolean {
  return event.type === "reply" && listCalls(event.parts).length > 0 && !/\S/.test(joinText(event.parts));
}
