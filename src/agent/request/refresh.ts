import { describeError } from "../../errors.ts";
import type { RequestContext } from "../agent.ts";
import { deliverGuidance } from "../guidance/deliver.ts";
import { NOTES } from "./prompt.ts";

/** Appends what changed outside the conversation since the last request. Nothing earlier is touched. */
export async function appendOutsideChanges(context: RequestContext, catchUp: () => Promise<void>): Promise<void> {
  await refreshPinnedFiles(context);
  await tellMode(context);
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

async function tellMode({ pipeline, run }: RequestContext): Promise<void> {
  const texts = pipeline.view.blocks.map(({ message }) => message.role === "user" && message.text);
  const told = texts.findLast((text) => text === NOTES.act || (text && text.startsWith("[Plan mode:"))) ?? NOTES.act;
  if ((told === NOTES.act) !== (run.mode() === "act")) await pipeline.addNote(NOTES[run.mode()]);
}
