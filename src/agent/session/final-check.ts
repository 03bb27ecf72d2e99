import * as l10n from "@vscode/l10n";
import { TOOL } from "../../conversation/tool-names.ts";
import type { Agent } from "../agent.ts";
import { runUserCall } from "../calls/answer.ts";
import { runLoop } from "../loop.ts";
import { type Stop, stops } from "../stops.ts";

/** A command of the user's that must pass before a run may end as done. */
export interface FinalCheck {
  command: string;
  /** How often a failure goes back to the model. */
  retries: number;
  onStart(): void;
  /** `exitCode` is absent where the command was refused, stopped or timed out. */
  onEnd(result: { exitCode?: number; output: string }): void;
}

/** Runs the check once the agent is done, and resumes the agent while it fails. All of it counts as one run. */
export async function enforceCheck(agent: Agent, check: FinalCheck): Promise<Stop> {
  let stop = stops.done();
  for (let attempt = 0; stop.reason === "done"; attempt++) {
    if (!(await agent.mutex.run(() => runCheckOnce(agent, check, attempt)))) break;
    stop = await runLoop(agent);
  }
  return agent.run.signal.aborted ? stops.stopped() : stop;
}

/**
 * Runs the check as the model's commands run, so that it has the same shell, sandbox, masking and record of changes.
 * True where it failed and the model has been told, so that the run goes on. A pass costs no tokens.
 */
async function runCheckOnce(agent: Agent, check: FinalCheck, attempt: number): Promise<boolean> {
  const { pipeline, run } = agent;
  const { command } = check;
  check.onStart();
  const { text: printed, source, failure } = await runUserCall(agent, TOOL.command, { command });
  // The output also goes to the log of a CI job.
  const text = await run.environment.maskSecrets(printed, true);
  const exitCode = source.kind === "command" ? source.exitCode : undefined;
  check.onEnd({ exitCode, output: text });
  if (exitCode === 0 || run.signal.aborted) return false;
  const hasRun = failure === undefined || failure === "timeout";
  if (!hasRun || attempt >= check.retries) {
    pipeline.conversation.append({ type: "notice", kind: "other", text: l10n.t("The check failed: {0}", command) });
    return false;
  }
  await pipeline.addAttachment(command, text, source);
  await pipeline.addUser(
    `The check \`${command}\` failed, as shown above. Fix the cause, and leave the check as it is.`,
  );
  return true;
}
