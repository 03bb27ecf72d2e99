import { listCalls } from "../conversation/content.ts";
import type { Agent } from "./agent.ts";
import { describeSpend } from "./limits/budget.ts";
import { answerCalls } from "./calls/answer.ts";
import { restateChecklist } from "./checklist.ts";
import { ProgressWatch, STUCK_HINT } from "./limits/progress.ts";
import { keepCacheWarm } from "./request/keep-warm.ts";
import { appendOutsideChanges, setUp } from "./request/set-up.ts";
import { requestReply } from "./request/reply.ts";
import { StepRetries } from "./request/retries.ts";
import { type Stop, stops } from "./stops.ts";
import { createSummariser } from "./request/summariser.ts";

/** Takes steps until there is a reason to stop, and returns that reason. */
export async function runLoop(agent: Agent): Promise<Stop> {
  const { environment, signal, budget } = agent.run;
  const watch = new ProgressWatch(agent.pipeline.conversation.events);
  const retries = new StepRetries(agent);
  let stop: Stop | undefined;
  try {
    for (let steps = 0; !stop && !signal.aborted; steps++) {
      const { maxSteps } = environment.settings();
      if (steps >= maxSteps) stop = stops.stepLimit(maxSteps);
      else stop = await agent.mutex.run(() => step(agent, watch, retries));
    }
  } catch (error) {
    stop = stops.error(error);
  }
  if (stop?.reason === "done") return stop;
  // Stop or a refused cap also makes the work under way fail. Report the real cause instead of that failure.
  return signal.aborted || !stop ? stops.stopped() : (budget.refusal ?? stop);
}

/** Sends one request and runs the calls of its reply. It returns undefined if another step should follow. */
async function step(agent: Agent, watch: ProgressWatch, retries: StepRetries): Promise<Stop | undefined> {
  const { pipeline, run } = agent;
  const setup = await setUp(agent, agent.tools());
  await appendOutsideChanges(agent, () => agent.catchUp());
  const stuck = watch.judge();
  if (stuck === "hint") await pipeline.addNote(STUCK_HINT);
  else if (stuck) return stops[stuck](describeSpend(run.budget.spent));

  const prepared = await pipeline.prepare(createSummariser(agent), retries.overflowed);
  if (run.signal.aborted) return stops.stopped();
  if (!prepared.fits) return stops.doesNotFit(prepared.problem);
  await restateChecklist(pipeline);

  const { estimate } = pipeline.view.measure();
  const outcome = await run.budget.within(setup.model.info, estimate, () => requestReply(agent, setup));
  if (!outcome) return run.budget.refusal;
  if (outcome.type === "reply")
    await keepCacheWarm(agent, setup.model, outcome, () => answerCalls(agent, outcome.reply, setup.tools));
  if (outcome.type !== "reply" || outcome.reply.finish !== "complete") return retries.handle(outcome, setup);

  retries.clear();
  const isDone = listCalls(outcome.reply.parts).length === 0 && (await agent.mayFinish?.()) !== false;
  return isDone ? stops.done() : undefined;
}
