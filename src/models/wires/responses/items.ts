import { LIMITS } from "../../../limits.ts";
import { asText } from "../../../json.ts";
import type { WireEvent } from "../events.ts";
import { createEndlessReplyError } from "../wire.ts";

/** One item of a reply's output: a message, reasoning or a call. */
export interface OutputItem {
  type: string;
  serial: number;
  /** How many passages of the reply precede it. */
  place: number;
  id: string;
  index: unknown;
  isFinished: boolean;
  passages: Set<number>;
  hasText: boolean;
  phase: string;
  encrypted: string;
  callId: string;
  name: string;
  /** A call's arguments from its deltas, and as they were given in one piece. */
  streamed: string;
  whole: string;
}

const KNOWN = new Set<unknown>(["message", "reasoning", "function_call"]);

/** Says which item an event is about. Servers omit or reuse indexes and ids, and Copilot changes the id at each event. */
export class OutputItems {
  #all: OutputItem[] = [];
  readonly #place: () => number;

  constructor(place: () => number) {
    this.#place = place;
  }

  get all(): OutputItem[] {
    return this.#all.filter(({ type }) => KNOWN.has(type));
  }

  open(given: WireEvent, index: unknown): OutputItem {
    const last = this.#all.at(-1);
    const isRepeat = last?.id === readId(given) && last.index === index && !last.isFinished && !last.streamed;
    return isRepeat && last.type === given.type ? last : this.#add(asText(given.type), readId(given), index);
  }

  findContinued(type: string, { item_id: id, output_index: index }: WireEvent): OutputItem {
    const kin = this.#all.filter((item) => item.type === type);
    return findItem(kin, asText(id), index) ?? kin.at(-1) ?? this.#add(type, asText(id), index);
  }

  finish(given: WireEvent, index: unknown): OutputItem {
    const kin = this.#all.filter(({ type }) => type === given.type);
    const open = kin.filter(({ isFinished }) => !isFinished);
    const item =
      findItem(open, readId(given), index) ??
      kin.find(({ id, whole }) => id === readId(given) && (whole || "{}") === (given.arguments || "{}")) ??
      open.find(({ callId }) => callId === asText(given.call_id)) ??
      this.#add(asText(given.type), readId(given), index);
    item.isFinished = true;
    return item;
  }

  /**
   * Matches the final event's output list to the streamed items, by id or else by order, and adopts the list's order.
   */
  adoptList(output: WireEvent[], update: (item: OutputItem, given: WireEvent) => void): void {
    const free = new Set(this.#all);
    const claim = (given: WireEvent, fits: (item: OutputItem) => boolean): OutputItem | undefined => {
      const item = [...free].find((candidate) => candidate.type === given.type && fits(candidate));
      if (item) free.delete(item);
      return item;
    };
    if (output.length > LIMITS.streamedCalls) throw createEndlessReplyError();
    const byId = output.map((given) =>
      claim(given, ({ id, callId }) => id === readId(given) || callId === given.call_id),
    );
    const listed = output.map((given, at) => {
      const item = byId[at] ?? claim(given, () => true) ?? this.#add(asText(given.type), readId(given), at);
      update(item, given);
      return item;
    });
    if (!this.all.some((item) => free.has(item) && item.type === "function_call")) this.#all = [...free, ...listed];
  }

  #add(type: string, id: string, index: unknown): OutputItem {
    const serial = this.#all.length;
    if (serial >= LIMITS.streamedCalls) throw createEndlessReplyError();
    const empty = { phase: "", encrypted: "", callId: "", name: "", streamed: "", whole: "" };
    const state = { isFinished: false, hasText: false, passages: new Set<number>() };
    const item = { type, serial, place: this.#place(), id, index, ...state, ...empty };
    this.#all.push(item);
    return item;
  }
}

function readId({ id, call_id: callId }: WireEvent): string {
  return asText(id ?? callId);
}

function findItem(items: OutputItem[], id: string, index: unknown): OutputItem | undefined {
  const named = items.filter((item) => id !== "" && (item.id === id || item.callId === id));
  const atIndex = (item: OutputItem): boolean => index !== undefined && item.index === index;
  return named.findLast(atIndex) ?? named.at(-1) ?? items.findLast(atIndex);
}
