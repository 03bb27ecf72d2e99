import { limitOf, roomOf, tokensOf, View } from "../../context/index.ts";
import type { Content } from "../../conversation/content.ts";
import type { Draft, Event } from "../../conversation/events.ts";
import type { ComparedMeasure, EventId, RequestMeasure, Saving } from "../../conversation/measures.ts";
import { savingsOf } from "./causes.ts";
import { Growth } from "./growth.ts";
import { slideOf } from "./slide.ts";

export type Contrast = Pick<ComparedMeasure, "baseline" | "baselineReused" | "saved">;

/** Keeps an event's place, so that ids are the same in both logs. */
export const NOTHING: Draft = { type: "notice", kind: "other", text: "" };

/** It counts as the real requests have shown the provider to, and is full at `limit`. */
class ShadowView extends View {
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

/** A log as the baseline would have written it, beside the real one, and the requests that follow from it. */
export class Shadow {
  readonly #log: Event[] = [];
  readonly #view: ShadowView;
  readonly #real: View;
  readonly #limitAt: (measure: RequestMeasure) => number;
  readonly #growth = new Growth();
  #sent?: { saved: Contrast["saved"]; setup: View["setup"] };

  /** `limitAt` may lower the size at which the window is taken to be full. */
  constructor(real: View, limitAt: (measure: RequestMeasure) => number) {
    this.#real = real;
    this.#view = new ShadowView(this.#log, real);
    this.#limitAt = limitAt;
  }

  /** Logs what stands in the place of a real event. */
  put({ id, at }: Event, counterpart: Draft): void {
    this.#log.push({ ...counterpart, id, at } as Event);
  }

  holds(id: EventId): boolean {
    return this.#view.layout.byId.has(id);
  }

  /** The size of a result that we trimmed: whole, up to the common cap and the room in the window. */
  sizeOf({ baselineTokens, trim }: Content): number {
    return Math.min(baselineTokens, Math.max(trim?.tokens ?? 0, roomOf(this.#view)));
  }

  /** The fold that the window forces before this request, if any. */
  makeRoom(measure: RequestMeasure): Draft {
    const view = this.#view;
    view.limit = this.#limitAt(measure);
    const { system = 0, tools = 0 } = view.setup?.tokens ?? {};
    return system + tools + tokensOf(view.blocks) > this.#limit(measure) ? slideOf(view) : NOTHING;
  }

  /** Its request in place of the real one. `appended` is what that added to the last, where it changed nothing else. */
  contrast(measure: RequestMeasure, blamed: ReadonlyMap<EventId, Saving>, appended?: View["blocks"]): Contrast {
    const [real, view, sent] = [this.#real, this.#view, this.#sent];
    const { setup } = real;
    const { system = 0, tools = 0, allTools = 0, plain = system + allTools } = setup?.tokens ?? {};
    const own = this.#growth.next(view.blocks);
    const sides = { real, baseline: view, blamed };
    const ofMessages =
      sent && appended && own.appended
        ? savingsOf(sides, appended, own.appended, sent.saved)
        : savingsOf(sides, real.blocks, view.blocks);
    this.#sent = { saved: ofMessages, setup };
    const saved = { ...ofMessages, ...(allTools !== tools && { stages: allTools - tools }) };
    if (plain !== system + allTools) saved.economy = (saved.economy ?? 0) + plain - system - allTools;
    const unbounded = Object.values(saved).reduce((sum, tokens) => sum + tokens, measure.tokens);
    // Where dropping old turns is not enough, the newest results are cut to fit.
    const baseline = Math.min(unbounded, this.#limit(measure));
    if (baseline < unbounded) saved.cap = (saved.cap ?? 0) + baseline - unbounded;
    const isSameStart = sent?.setup?.model.id === setup?.model.id && sent?.setup?.system === setup?.system;
    return { baseline, baselineReused: isSameStart ? Math.min(baseline, plain + own.shared) : 0, saved };
  }

  /** What was really sent did fit. */
  #limit({ tokens }: RequestMeasure): number {
    return Math.max(limitOf(this.#view), tokens);
  }
}
