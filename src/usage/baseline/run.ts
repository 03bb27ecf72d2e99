// The baseline is the same conversation, with the same prompt and tools, but without trimming and folding. It is laid
// out from a copy of the log, with the same ids, in which:
// - results are whole, up to the cap that common agents have and the room in the window;
// - our folds are gone, and the oldest turns are dropped where the window forces it;
// - what the model fetched again because we had cut it is gone, and so is a turn that did nothing else.
// The user's pins, exclusions and rewinds stay, so they are never counted as savings.
import { listSlidingTurns, measureEntries, measureLimit, measureRoom, View } from "../../context/index.ts";
import { listCalls } from "../../conversation/content.ts";
import type { AttachmentEvent, EventDraft, Event, FoldEvent, ResultEvent } from "../../conversation/events.ts";
import type { ComparedMeasure, EventId, RequestMeasure, Saving } from "../../conversation/measures.ts";
import { BaselineDifferences, RequestChanges } from "./differences.ts";
import { RefetchDetector } from "./refetches.ts";

/** The provider never counted the baseline's text, so our count of it may be off by this factor. */
const COUNT_MARGIN = 1.04;
/** Takes the place of an event that the baseline does not have, so that the ids stay the same. */
const PLACEHOLDER: EventDraft = { type: "notice", kind: "other", text: "" };
/** The line that stands for dropped turns. */
const MARKER = { text: "", tokens: 20 };

/** The baseline's view. It shares the real view's token calibration, and its window is full at `limit`. */
class BaselineView extends View {
  limit = Infinity;
  readonly #real: View;

  constructor(events: readonly Event[], real: View) {
    super(events);
    this.#real = real;
  }

  override get calibration(): View["calibration"] {
    return this.#real.calibration;
  }

  override get ceiling(): number {
    return Math.min(this.#real.ceiling, this.limit);
  }
}

/** Follows one agent's log, and compares each of its requests with the baseline's. */
export class BaselineRun {
  /** The latest request. `unseen` counts the tokens that no answered request held before. */
  latest?: { measure: ComparedMeasure; unseen: number };
  readonly #log: Event[] = [];
  readonly #copy: Event[] = [];
  readonly #real = new View(this.#log);
  readonly #baseline = new BaselineView(this.#copy, this.#real);
  readonly #realChanges = new RequestChanges();
  readonly #baselineChanges = new RequestChanges();
  /** The events that only fetched cut text again, each with the strategy that made the cut. */
  readonly #refetchCauses = new Map<EventId, Saving>();
  readonly #differences = new BaselineDifferences(this.#real, this.#baseline, this.#refetchCauses);
  readonly #refetches = new RefetchDetector(this.#real, (id) => this.#baseline.layout.byId.has(id));
  /** The latest reply, and how many of its calls are not known to have fetched something again. */
  #turn?: { reply: EventId; otherCalls: number };
  #answered: EventId = -1;
  /** How often the window has filled. */
  #timesFull = 0;
  /** While the window may not be full yet: the tokens that were dropped in case it is, and what that left. */
  #tentativeDrop?: { dropped: number; left: number };
  /** What was fetched again since the window last filled, and might have been even without our cuts. */
  #repeatedTokens = 0;
  /** The baseline's last request. */
  #sent?: { id: EventId; timesFull: number };

  follow(event: Event): void {
    if (event.type === "reply") {
      this.#answered = event.request;
      this.#turn = { reply: event.id, otherCalls: listCalls(event.parts).length };
    } else if (event.type === "rewind") this.#turn = undefined;
    this.#copy.push({ ...this.#translate(event), id: event.id, at: event.at } as Event);
    if (event.type === "request") {
      const unseen = this.#answered < 0 ? event.measure.tokens : countTokensAfter(this.#answered, this.#real);
      this.latest = { measure: this.#compare(event.id, event.measure), unseen };
    }
    this.#log.push(event);
  }

  /** Why the next request is one that the baseline would not make: the last turn only fetched cut text again. */
  get #extraCause(): Saving | undefined {
    return this.#turn && this.#refetchCauses.get(this.#turn.reply);
  }

  /** What the baseline's log has in the place of a real event. */
  #translate(event: Event): EventDraft {
    switch (event.type) {
      case "fold":
        return this.#isForcedOnBaseline(event) ? event : PLACEHOLDER;
      case "request":
        return this.#turn && this.#extraCause
          ? { type: "mark", action: "exclude", target: this.#turn.reply }
          : this.#makeRoom(event.measure);
      case "result":
        return this.#translateResult(event);
      case "attachment":
        return this.#untrim(event);
      default:
        return event;
    }
  }

  #translateResult(result: ResultEvent): EventDraft {
    const refetch = this.#refetches.judge(result);
    if (!refetch || !this.#turn) return this.#untrim(result);
    this.#refetchCauses.set(result.id, refetch.cause);
    if (refetch.isVerbatim) this.#repeatedTokens += result.baselineTokens;
    if (refetch.tokens !== undefined) return this.#resize(result, Math.max(0, result.baselineTokens - refetch.tokens));
    if (--this.#turn.otherCalls === 0) this.#refetchCauses.set(this.#turn.reply, refetch.cause);
    return this.#resize(result, 0);
  }

  #untrim(event: ResultEvent | AttachmentEvent): EventDraft {
    return event.trim && event.trim.strategy !== "cap" ? this.#resize(event, event.baselineTokens) : event;
  }

  #resize(event: ResultEvent | AttachmentEvent, wanted: number): EventDraft {
    // Measuring the room takes a pass over the whole request, and matters only once the window is nearly full.
    const isRoomy = 2 * wanted < measureLimit(this.#baseline) - this.#baseline.measure().tokens;
    const tokens = isRoomy ? wanted : Math.min(wanted, Math.max(event.trim?.tokens ?? 0, measureRoom(this.#baseline)));
    return { ...event, trim: tokens < event.tokens ? { text: "", tokens, strategy: "cap", partial: true } : undefined };
  }

  /** The baseline shares another agent's compaction, and the folds that a full window forces under preset `off`. */
  #isForcedOnBaseline({ reason, depth }: FoldEvent): boolean {
    const isForced = (reason === "window" || reason === "overflow") && depth !== "summary";
    return reason === "recorded" || (isForced && this.#real.setup?.preset === "off");
  }

  /**
   * Drops the baseline's oldest turns when its window is full. We cannot know exactly when that is, since the provider
   * never counted its text and a model may repeat a call out of habit. So turns are dropped tentatively as soon as the
   * window may be full, and again as the request grows, until it would certainly have been full.
   */
  #makeRoom({ tokens, estimate }: RequestMeasure): EventDraft {
    const view = this.#baseline;
    const { contextWindow = Infinity, maxOutput = 0 } = view.setup?.model ?? {};
    view.limit = Math.floor(((contextWindow - maxOutput) * tokens) / (estimate * COUNT_MARGIN)) || Infinity;
    // The real request fitted, so the limit is at least its size.
    const limit = Math.max(measureLimit(view), tokens);
    const size = view.measure().tokens;
    const tentative = this.#tentativeDrop;
    const isSurelyFull = size + (tentative?.dropped ?? 0) > limit * COUNT_MARGIN ** 2;
    const isDue = tentative
      ? isSurelyFull || size > tentative.left + limit * (COUNT_MARGIN ** 2 - 1)
      : size + this.#repeatedTokens > limit;
    if (!isDue) return PLACEHOLDER;
    const units = listSlidingTurns(view, limit);
    const dropped = measureEntries(
      units.flatMap(({ entries }) => entries),
      view,
    );
    this.#timesFull += tentative ? 0 : 1;
    this.#tentativeDrop = isSurelyFull
      ? undefined
      : { dropped: dropped + (tentative?.dropped ?? 0), left: size - dropped };
    this.#repeatedTokens = 0;
    const removed = units.flatMap(({ entries: [head] }) => head?.event.id ?? []);
    if (removed.length === 0) return PLACEHOLDER;
    return {
      type: "fold",
      reason: "window",
      depth: "window",
      stubs: [],
      removed,
      summary: MARKER,
      before: 0,
      after: 0,
    };
  }

  #compare(id: EventId, measure: RequestMeasure): ComparedMeasure {
    const prefix = measure.parts.system + measure.parts.tools;
    const real = this.#realChanges.next(this.#real);
    this.#differences.update(real.changed);
    // `reused` is measured again from the two requests, because a pin that was removed before sending changed nothing.
    const ours = { ...measure, reused: measure.reused > 0 ? prefix + real.shared : 0 };
    const cause = this.#extraCause;
    if (cause) return { ...ours, baseline: 0, baselineReused: 0, saved: { [cause]: -measure.tokens } };

    const { shared, changed } = this.#baselineChanges.next(this.#baseline);
    this.#differences.update(changed);
    const { saved } = this.#differences;
    const unbounded = Object.values(saved).reduce((sum, tokens) => sum + tokens, measure.tokens);
    // Where dropping old turns is not enough, the newest results are cut to fit.
    const baseline = Math.min(unbounded, Math.max(measureLimit(this.#baseline), measure.tokens));
    if (baseline < unbounded) saved.cap = (saved.cap ?? 0) + baseline - unbounded;

    const sent = this.#sent;
    this.#sent = { id, timesFull: this.#timesFull };
    // The baseline pays for one rewrite of its cache each time that its window fills. The first is free, since the
    // window may never have filled at all.
    const isRewriteFree =
      this.#copy[id]?.type === "fold" && (this.#timesFull === 1 || this.#timesFull === sent?.timesFull);
    const repeated = sent && isRewriteFree ? baseline - countTokensAfter(sent.id, this.#baseline) : prefix + shared;
    const baselineReused = sent && measure.reused > 0 ? Math.max(0, Math.min(baseline, repeated)) : 0;
    return { ...ours, baseline, baselineReused, saved };
  }
}

/** The size of the messages that came after event `id`. */
function countTokensAfter(id: EventId, { layout }: View): number {
  return layout.countTokens() - layout.countTokens(layout.blocks.findLastIndex((block) => block.id < id) + 1);
}
