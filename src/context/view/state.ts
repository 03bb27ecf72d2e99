import { isDeepStrictEqual } from "node:util";
import type { Event, ReplyEvent, RequestEvent, SetupEvent } from "../../conversation/events.ts";
import { type EventId, type ModelInfo, sumInputTokens } from "../../conversation/measures.ts";
import type { Block } from "./block.ts";
import { CacheEvidence, FoldAllowance } from "../cache/allowance.ts";
import { Breakpoints } from "../cache/breakpoints.ts";
import { Calibration } from "../tokens/calibration.ts";
import { History, isMessage } from "./history.ts";
import { Layout } from "./layout.ts";

const POSTPONED_TURNS = 10;
/** The newest turns, which a fold has mostly left alone, and where the next is therefore likely to start. */
const UNSETTLED_TURNS = 2;

/** The state behind a `View`, built up one event at a time. */
export class ViewState {
  readonly history = new History();
  readonly layout = new Layout(this.history);
  calibration = new Calibration();
  setup?: SetupEvent;
  sent?: { request: RequestEvent; setup?: SetupEvent; answered: boolean; wasWarm: boolean; isRewrite: boolean };
  /** How many blocks at the start are unchanged since the last request. */
  intact = 0;
  /** How many blocks end at the last cache breakpoint before the latest rewrite, and so are unlikely to change. */
  stableBlocks = 0;
  breakpoints = new Breakpoints();
  /** The last event that changed earlier text. Signed reasoning from before it is invalid. */
  rewrittenAt: EventId = -1;
  readonly allowance = new FoldAllowance();
  /** The turn at which a summary last failed. */
  summaryFailedAt = -Infinity;
  ceiling = Infinity;
  folding: "auto" | "off" = "auto";
  postponedUntil = 0;
  #cacheUsedAt = 0;
  #evidence = new CacheEvidence();
  readonly #undone: ReadonlySet<EventId | undefined>;

  constructor(undone: ReadonlySet<EventId | undefined> = new Set()) {
    this.#undone = undone;
  }

  /**
   * The model, without its cache if usage shows that it has none. A free model keeps it, since a local cache goes
   * unreported.
   */
  get model(): ModelInfo | undefined {
    const model = this.setup?.model;
    return model && this.#evidence.isAbsent && model.prices?.input !== 0 ? { ...model, cache: undefined } : model;
  }

  apply(event: Event): void {
    const { history, layout } = this;
    const length = layout.blocks.length;
    let changed = length;
    if (isMessage(event)) {
      const entry = history.add(event);
      changed = layout.add(entry);
      if (entry.refetched) this.allowance.recordRefetch(layout.byId.get(event.id)?.tokens ?? 0, this.model);
      if (event.type === "reply") this.#recordReply(event);
      // A request is in flight. Its reply will come after this message without having seen it, which counts as a
      // rewrite.
      else if (this.sent?.answered === false) this.rewrittenAt = event.id;
    } else if (event.type === "fold" && !this.#undone.has(event.id)) {
      this.allowance.recordFold(event);
      changed = layout.redraw("sent", history.fold(event));
      if (event.reason === "overflow" && this.sent) this.ceiling = this.sent.request.measure.tokens - 1;
    } else if (event.type === "mark" && this.#undone.has(event.target)) {
      this.postponedUntil = history.turns + POSTPONED_TURNS;
      changed = 0;
    } else if (event.type === "mark") {
      history.mark(event);
      const target = history.entries.get(event.target)?.event;
      changed = layout.redraw("all", (target?.type === "file" ? target.update?.of : undefined) ?? event.target);
    } else if (event.type === "summary-edit" && history.summary?.fold.id === event.fold) {
      Object.assign(history.summary, { text: event.text, tokens: event.tokens });
      changed = layout.redraw("sent");
    } else if (event.type === "setup") {
      this.#setUp(event);
    } else if (event.type === "request") {
      this.#recordRequest(event);
    } else if (event.type === "spend" && event.source === "summary") {
      this.allowance.recordSummary(event.charge, this.model);
    } else if (event.type === "notice" && event.kind === "summary-failed") {
      this.summaryFailedAt = history.turns;
    } else if (this.sent && (event.type === "stop" || (event.type === "spend" && event.source !== "subagent"))) {
      this.sent.answered = true;
    } else if (event.type === "folding") {
      this.folding = event.mode === "off" ? "off" : "auto";
      this.postponedUntil = event.mode === "postponed" ? history.turns + POSTPONED_TURNS : 0;
    }
    const isCall = event.type === "request" || event.type === "reply" || event.type === "spend";
    if (isCall && !("agent" in event && event.agent)) this.#cacheUsedAt = event.at;
    if (changed < length) {
      this.intact = Math.min(this.intact, changed);
      this.breakpoints.dropAfter(changed);
      this.stableBlocks = this.breakpoints.countServed(changed);
      this.rewrittenAt = event.id;
    }
  }

  /** Where the next request marks the ends of prefixes to cache, in rising order. */
  listBoundaries(): number[] {
    const { history, layout, intact } = this;
    const { blocks } = layout;
    const shared = history.sharedUntil < 0 ? 0 : blocks.findIndex(({ id }) => id === history.sharedUntil) + 1;
    const isSettled = ({ id }: Block): boolean =>
      (history.entries.get(id)?.unit.turn ?? -Infinity) < history.turns - UNSETTLED_TURNS;
    const counts = [
      shared,
      this.stableBlocks,
      this.#isRewritten ? blocks.findLastIndex(isSettled) + 1 : intact,
      blocks.length,
    ];
    return [...new Set(counts)].filter((count) => count > 0).sort((a, b) => a - b);
  }

  /** Providers differ in whether a lifetime runs from the request or from its reply, so the later one counts. */
  get expiresAt(): number {
    const cache = this.model?.cache;
    return cache && this.sent ? this.#cacheUsedAt + (cache.lifetimeMs ?? Infinity) : -Infinity;
  }

  /** Whether text that the last request held has changed since. */
  get #isRewritten(): boolean {
    return this.rewrittenAt > (this.sent?.request.id ?? Infinity);
  }

  #setUp(setup: SetupEvent): void {
    if (!isSameModel(this.setup, setup)) {
      this.calibration = new Calibration();
      this.breakpoints = new Breakpoints();
      this.#evidence = new CacheEvidence();
    }
    if (!isDeepStrictEqual({ ...this.setup?.model, cache: 0 }, { ...setup.model, cache: 0 })) this.ceiling = Infinity;
    if (!isSamePrefix(this.setup, setup)) this.rewrittenAt = setup.id;
    this.setup = setup;
  }

  #recordRequest(request: RequestEvent): void {
    const wasWarm = request.at < this.expiresAt;
    this.allowance.recordRequest(request.measure, this.model, wasWarm);
    this.breakpoints.add(this.listBoundaries());
    this.sent = { request, setup: this.setup, answered: false, wasWarm, isRewrite: wasWarm && this.#isRewritten };
    this.intact = this.layout.blocks.length;
  }

  #recordReply({ charge, tokens }: ReplyEvent): void {
    this.allowance.recordReply(tokens, this.model);
    if (!this.sent) return;
    this.sent.answered = true;
    if (charge.estimated) return;
    const { measure } = this.sent.request;
    this.calibration.record(measure.tokens, sumInputTokens(charge.usage));
    if (this.sent.isRewrite) this.allowance.recordMiss(measure, charge, this.model);
    this.#evidence.record(charge.usage, this.sent.wasWarm ? measure.reused : 0);
  }
}

export function isSameModel(a?: SetupEvent, b?: SetupEvent): boolean {
  return a?.model.id === b?.model.id && a?.model.host === b?.model.host;
}

export function isSamePrefix(a?: SetupEvent, b?: SetupEvent): boolean {
  return a?.system === b?.system && isDeepStrictEqual(a?.tools, b?.tools);
}
