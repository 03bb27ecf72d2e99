// The baseline is the run that preset `off` would have made of the same conversation. It is laid out by a second view,
// over a copy of the log from which our own doing is taken out:
// - results are whole, up to the common cap and the room in the window;
// - our folds are gone, and the oldest turns are dropped where the window forces it;
// - what the model fetched again because we had cut it is gone, and so is a turn that did nothing else.
// The user's pins, exclusions and rewinds stay, so they are never counted as savings.
import { limitOf, roomOf, tokensOf, View } from "../../context/index.ts";
import { callsOf } from "../../conversation/content.ts";
import type { AttachmentEvent, Draft, Event, FoldEvent, RequestEvent, ResultEvent } from "../../conversation/events.ts";
import type { ComparedMeasure, EventId, Saving } from "../../conversation/measures.ts";
import { savingsOf } from "./causes.ts";
import { Growth } from "./growth.ts";
import { Refetches } from "./refetches.ts";
import { slideOf } from "./slide.ts";

/** Keeps an event's place, so that ids are the same in both logs. */
const NOTHING: Draft = { type: "notice", kind: "other", text: "" };

/** It knows of the model's window what the real requests have shown. */
class BaselineView extends View {
  /** The provider's count of the latest request, as a multiple of ours. */
  scale = 1;
  readonly #real: View;

  constructor(events: readonly Event[], real: View) {
    super(events);
    this.#real = real;
  }

  override get calibration(): View["calibration"] {
    return this.#real.calibration;
  }

  /** Small requests say little of how a large one is counted. In doubt the baseline is the smaller. */
  override get ceiling(): number {
    const { contextWindow = Infinity, maxOutput = 0 } = this.setup?.model ?? {};
    return Math.min(this.#real.ceiling, Math.floor((contextWindow - maxOutput) / this.scale));
  }
}

/** Follows one agent's log, and sets each of its requests against the baseline's. */
export class BaselineRun {
  readonly #realLog: Event[] = [];
  readonly #log: Event[] = [];
  readonly #real = new View(this.#realLog);
  readonly #view = new BaselineView(this.#log, this.#real);
  readonly #refetches = new Refetches(this.#real);
  /** What the baseline does not hold, by the saving that made the model fetch it again. */
  readonly #blamed = new Map<EventId, Saving>();
  /** The latest reply, and how many of its calls are not known to have fetched something again. */
  #turn?: { reply: EventId; otherCalls: number };
  readonly #growth = { real: new Growth(), baseline: new Growth() };
  /** Of the last request that the baseline made too. */
  #sent?: { saved: ComparedMeasure["saved"]; setup: View["setup"] };
  #wasExtra = false;
  #answered: EventId = -1;
  /** Of the latest request. `unseen` counts the tokens that no answered request held before. */
  latest?: { measure: ComparedMeasure; unseen: number };

  follow(event: Event): void {
    const counterpart = this.#counterpartOf(event);
    this.#log.push({ ...counterpart, id: event.id, at: event.at } as Event);
    if (event.type === "request") this.latest = this.#compare(event);
    this.#realLog.push(event);
  }

  #counterpartOf(event: Event): Draft {
    switch (event.type) {
      case "setup":
        return { ...event, tokens: { ...event.tokens, tools: event.tokens.allTools } };
      case "fold":
        return this.#isForcedOnBaseline(event) ? event : NOTHING;
      case "request":
        return this.#beforeRequest(event);
      case "reply":
        this.#answered = event.request;
        this.#turn = { reply: event.id, otherCalls: callsOf(event.parts).length };
        return event;
      case "rewind":
        this.#turn = undefined;
        return event;
      case "result":
      case "attachment":
        return this.#arrive(event);
      default:
        return event;
    }
  }

  /** Preset `off` is the baseline, and another agent's own compaction is not our saving. */
  #isForcedOnBaseline({ reason, depth }: FoldEvent): boolean {
    const isForced = (reason === "window" || reason === "overflow") && depth !== "summary";
    return reason === "recorded" || (isForced && this.#real.setup?.preset === "off");
  }

  #arrive(event: ResultEvent | AttachmentEvent): Draft {
    const cause = event.type === "result" ? this.#refetches.causeOf(event) : undefined;
    const cut = (tokens: number): Draft => ({ ...event, trim: { text: "", tokens, strategy: "cap", partial: true } });
    if (cause && this.#turn) {
      this.#blamed.set(event.id, cause);
      if (--this.#turn.otherCalls === 0) this.#blamed.set(this.#turn.reply, cause);
      return cut(0);
    }
    if (!event.trim || event.trim.strategy === "cap") return event;
    const tokens = Math.min(event.baselineTokens, Math.max(event.trim.tokens, roomOf(this.#view)));
    return tokens < event.tokens ? cut(tokens) : { ...event, trim: undefined };
  }

  #beforeRequest({ measure }: RequestEvent): Draft {
    if (this.#turn && this.#extraFor) return { type: "mark", action: "exclude", target: this.#turn.reply };
    this.#view.scale = measure.estimate / Math.max(1, measure.tokens);
    const { system = 0, tools = 0 } = this.#view.setup?.tokens ?? {};
    const tokens = system + tools + tokensOf(this.#view.blocks);
    return tokens > Math.max(limitOf(this.#view), measure.tokens) ? slideOf(this.#view) : NOTHING;
  }

  /** After a turn that only fetched again, the model is where the baseline was one request earlier. */
  get #extraFor(): Saving | undefined {
    return this.#turn && this.#blamed.get(this.#turn.reply);
  }

  #compare({ measure }: RequestEvent): BaselineRun["latest"] {
    const { setup, blocks } = this.#real;
    const { system = 0, tools = 0, allTools = 0 } = setup?.tokens ?? {};
    const added = tokensOf(blocks.slice(blocks.findLastIndex(({ id }) => id < this.#answered) + 1));
    const unseen = this.#answered < 0 ? measure.tokens : added;
    const ours = this.#growth.real.next(blocks);
    // A pin that was taken back changed nothing, which only the requests themselves show.
    const reused = measure.reused > 0 ? system + tools + ours.shared : 0;
    const [extraFor, wasExtra, sent] = [this.#extraFor, this.#wasExtra, this.#sent];
    this.#wasExtra = extraFor !== undefined;
    if (extraFor) {
      const saved = { [extraFor]: -measure.tokens };
      return { measure: { ...measure, reused, baseline: 0, baselineReused: 0, saved }, unseen };
    }

    const theirs = this.#growth.baseline.next(this.#view.blocks);
    const sides = { real: this.#real, baseline: this.#view, blamed: this.#blamed };
    const ofMessages =
      sent && ours.appended && theirs.appended && !wasExtra
        ? savingsOf(sides, ours.appended, theirs.appended, sent.saved)
        : savingsOf(sides, blocks, this.#view.blocks);
    this.#sent = { saved: ofMessages, setup };
    const saved = { ...ofMessages, ...(allTools !== tools && { stages: allTools - tools }) };
    const unbounded = Object.values(saved).reduce((sum, tokens) => sum + tokens, measure.tokens);
    // Where dropping old turns is not enough, the newest results are cut to fit.
    const baseline = Math.min(unbounded, Math.max(limitOf(this.#view), measure.tokens));
    if (baseline < unbounded) saved.cap = (saved.cap ?? 0) + baseline - unbounded;
    const isSameStart = sent?.setup?.model.id === setup?.model.id && sent?.setup?.system === setup?.system;
    const baselineReused = isSameStart ? Math.min(baseline, system + allTools + theirs.shared) : 0;
    return { measure: { ...measure, reused, baseline, baselineReused, saved }, unseen };
  }
}
