import * as l10n from "@vscode/l10n";
import type { Event } from "../conversation/events.ts";
import { LIMITS } from "../limits.ts";
import type { Agent } from "./agent.ts";

export const STOP_HOOK_HEADING = "[You are not done: a hook failed]";

/**
 * Returns a function that runs the Stop hooks and says whether the run may end. A failure is sent to the model, at most
 * `LIMITS.stopHookRetries` times.
 */
export function createStopCheck({ run, pipeline }: Pick<Agent, "run" | "pipeline">): () => Promise<boolean> {
  let failures = 0;
  let remindedAt = 0;
  return async () => {
    const { environment, signal, ask } = run;
    // A hook may change files, which a plan or a review must not.
    if (run.isReadOnly()) return true;
    const program = environment.recorder.watchProgram(signal);
    const context = { ask, signal, beforeProgram: program.begin };
    const work = pipeline.conversation.events.slice(pipeline.view.history.latestUser);
    const state = { isRepeat: failures > 0, hasChangedFiles: work.some(changesFiles) };
    const lines = await environment.hooks.beforeStop(state, context).finally(() => program.end());
    if (lines.length === 0) return true;
    // If the model only answered again, without calling a tool, another reminder would not help.
    const hasTried = failures === 0 || work.some(({ id, type }) => type === "result" && id >= remindedAt);
    if (hasTried && failures++ < LIMITS.stopHookRetries) {
      remindedAt = pipeline.conversation.nextId;
      await pipeline.addNote([STOP_HOOK_HEADING, ...lines].join("\n"));
      return false;
    }
    const text = l10n.t("A Stop hook still fails.");
    pipeline.conversation.append({ type: "notice", kind: "other", text });
    return true;
  };
}

function changesFiles(event: Event): boolean {
  return event.type === "change"
    ? event.snapshot !== undefined
    : event.type === "result" && Boolean(event.changes?.length);
}
