import { randomUUID } from "node:crypto";
import { Conversation, createHeader } from "../../conversation/conversation.ts";
import type { Charge } from "../../conversation/measures.ts";
import { Budget, type BudgetSources } from "../limits/budget.ts";
import { type CallOptions, type Model, ModelError, type ModelOutput } from "../model/model.ts";

/**
 * Wraps a model in the spending caps, for calls outside any conversation, such as a model check. Its calls count as one
 * run, and toward the daily caps. A call that a cap refuses rejects with an `aborted` error.
 */
export function applyCaps(model: Model, sources: Omit<BudgetSources, "conversation">): Model {
  const { info } = model;
  const conversation = new Conversation(createHeader(""));
  const budget = new Budget({ ...sources, conversation });
  const createRefusal = (): ModelError => new ModelError("aborted", budget.refusal?.text ?? "");
  return {
    info,
    async complete(request, options) {
      let failed: Charge | undefined;
      const recordSpend = (output: ModelOutput | undefined): Charge | undefined => {
        if (!output) return undefined;
        const {
          usage = { input: options.estimate, cacheRead: 0, cacheWrite: 0, output: 0 },
          prices = info.prices,
          billed,
        } = output;
        const charge = { model: info.id, usage, estimated: !output.usage, prices, billed };
        conversation.append({ type: "spend", source: "failed", charge });
        sources.environment.store.addLooseSpend(randomUUID(), charge);
        return charge;
      };
      const watched: CallOptions = {
        ...options,
        onProgress(progress) {
          if (progress.type === "attempt-failed") failed = recordSpend(progress.error.details.partial);
          options.onProgress(progress);
        },
        async afterWait() {
          if (!(await budget.admitAgain(info, failed))) throw createRefusal();
        },
      };
      const completion = await budget.within(info, options.estimate, async () => {
        const output = await model.complete(request, watched).catch((error: unknown) => {
          if (error instanceof ModelError) recordSpend(error.details.partial);
          throw error;
        });
        recordSpend(output);
        return output;
      });
      if (!completion) throw createRefusal();
      return completion;
    },
  };
}
