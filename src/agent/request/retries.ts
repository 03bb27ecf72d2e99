import { listCalls } from "../../conversation/content.ts";
import type { Agent } from "../agent.ts";
import type { ModelError } from "../model/model.ts";
import { NOTES } from "./prompt.ts";
import type { RequestOutcome } from "./reply.ts";
import type { StepSetup } from "./set-up.ts";
import { type Stop, stops } from "../stops.ts";

/** How often in a row a step may be tried again. An overflow is not billed, so it gets more tries. */
const TRIES = { overflow: 5, empty: 2, cut: 2, malformed: 2 };

/** Decides what follows a request that gave no finished reply: another try, or a stop. */
export class StepRetries {
  /** The last request was too large, so the next must be smaller. */
  overflowed = false;
  readonly #agent: Agent;
  #triesLeft = { ...TRIES };

  constructor(agent: Agent) {
    this.#agent = agent;
  }

  clear(): void {
    this.overflowed = false;
    this.#triesLeft = { ...TRIES };
  }

  async handle(outcome: RequestOutcome, setup: StepSetup): Promise<Stop | undefined> {
    this.overflowed = outcome.type === "error" && outcome.error.kind === "overflow";
    if (outcome.type === "error") {
      if (outcome.error.details.isSuperseded) return undefined;
      if (this.overflowed) return this.#shrink(outcome.error, setup);
      if (outcome.error.kind !== "malformed" || !this.#mayRetry("malformed")) return stops.error(outcome.error);
      await this.#agent.pipeline.addNote(NOTES.malformed);
      return undefined;
    }

    const finish = outcome.type === "reply" ? outcome.reply.finish : outcome.finish;
    if (finish === "interrupted") return stops.stopped();
    if (finish === "refused") return stops.refused();
    if (finish === "length") {
      // The results of its calls have told the model to send less.
      const wasTold = outcome.type === "reply" && listCalls(outcome.reply.parts).length > 0;
      return wasTold && this.#mayRetry("cut") ? undefined : stops.outputLimit();
    }
    if (!this.#mayRetry("empty")) return stops.empty();
    await this.#agent.pipeline.addNote(NOTES.empty);
    return undefined;
  }

  #shrink({ message, details }: ModelError, { settings, model }: StepSetup): Stop | undefined {
    if (!this.#mayRetry("overflow")) return stops.doesNotFit(message);
    const { run, pipeline } = this.#agent;
    const { contextWindow = Infinity } = details;
    if (contextWindow < model.info.contextWindow) run.environment.models.narrow(settings.model, contextWindow);
    pipeline.conversation.append({ type: "notice", kind: "retry", text: message });
    return undefined;
  }

  #mayRetry(kind: keyof typeof TRIES): boolean {
    return this.#triesLeft[kind]-- > 0;
  }
}
