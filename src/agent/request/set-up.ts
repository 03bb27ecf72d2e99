import { createPolicy } from "../../context/index.ts";
import type { ToolSpec } from "../../conversation/content.ts";
import { describeError } from "../../errors.ts";
import { unlessAborted } from "../../waiting.ts";
import type { RequestContext } from "../agent.ts";
import { buildToolSpec } from "../calls/schemas.ts";
import type { Tool, ToolDeclaration } from "../calls/tool.ts";
import { deliverGuidance } from "../guidance/deliver.ts";
import type { Model } from "../model/model.ts";
import { chooseModel, type Settings } from "../settings.ts";
import { addKnownLifetime } from "./cache-lifetime.ts";
import { buildSystemPrompt, NOTES } from "./prompt.ts";
import { findCurrentStage, listStageTools, setStageTool } from "./stages.ts";

/** What one step works with. */
export interface StepSetup<T = Tool> {
  settings: Settings;
  model: Model;
  /** Every tool that may be called. A stage hides some from the request to save tokens, but they still run. */
  tools: T[];
  /** The tools that the request lists, if the strategy `stages` is on. */
  offered?: T[];
}

/** Applies the present settings: the model, the policy and the start of the request. */
export async function setUp<T extends ToolDeclaration>(
  { run, pipeline }: RequestContext,
  own: T[],
): Promise<StepSetup<T | Tool>> {
  const given = run.environment.settings();
  const settings = { ...given, model: chooseModel(given, run.mode(), pipeline.conversation.header) };
  pipeline.policy = createPolicy(settings.preset, settings.policy);
  const { strategies } = pipeline.policy;
  const model = await unlessAborted(run.environment.models.get(settings.model), run.signal);

  const canRecall = strategies.has("recall");
  const economy = strategies.has("economy");
  const { rules, ruleFiles, tools: skillTools } = await run.readStartingGuidance();
  const available = [...own, ...skillTools].filter(({ strategy }) => !strategy || strategies.has(strategy));
  const tools = economy ? available.map((tool) => ({ ...tool, ...tool.economical })) : available;
  const offered = strategies.has("stages")
    ? [...listStageTools(findCurrentStage(pipeline.view), tools), setStageTool]
    : undefined;
  const specs = (list: ToolDeclaration[]): ToolSpec[] =>
    list.map((tool) => buildToolSpec(tool, strategies.has("prefix")));
  const prompt = { environment: run.environment.toolbox().environment, rules, canRecall };
  const room = strategies.has("stubs") ? model.info.contextWindow - model.info.maxOutput : undefined;
  await pipeline.setUp({
    model: await addKnownLifetime(model.info, run.environment.store.dir),
    system: buildSystemPrompt({ ...prompt, economy, room }),
    rules,
    ruleFiles,
    tools: specs(offered ?? tools),
  });
  return { settings, model, tools: offered ? [...tools, setStageTool] : tools, offered };
}

/** Appends what changed outside the conversation since the last request. Nothing earlier is touched. */
export async function appendOutsideChanges(context: RequestContext, catchUp: () => Promise<void>): Promise<void> {
  await refreshPinnedFiles(context);
  await noteModeChange(context);
  await catchUp();
  await deliverGuidance(context);
  // Providers refuse a request that ends with a reply, or take it as the start of their answer.
  if (context.pipeline.view.blocks.at(-1)?.message.role === "assistant") await context.pipeline.addNote(NOTES.resume);
}

async function refreshPinnedFiles({ pipeline, run }: RequestContext): Promise<void> {
  for (const path of pipeline.listPinnedPaths()) {
    const reading = run.environment
      .toolbox()
      .readWhole(path, run.ask)
      .then((file) => file.text);
    const text = await reading.catch((error: unknown) => `[Cannot be read now: ${describeError(error)}]`);
    // The user may have stopped the run, or unpinned the file, while it was read.
    if (!run.signal.aborted && pipeline.listPinnedPaths().includes(path)) await pipeline.pinFile(path, text);
  }
}

async function noteModeChange({ pipeline, run }: RequestContext): Promise<void> {
  const texts = pipeline.view.blocks.map(({ message }) => message.role === "user" && message.text);
  const told = texts.findLast((text) => text === NOTES.act || (text && text.startsWith("[Plan mode:"))) ?? NOTES.act;
  if ((told === NOTES.act) !== (run.mode() === "act")) await pipeline.addNote(NOTES[run.mode()]);
}
