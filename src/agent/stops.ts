import * as l10n from "@vscode/l10n";
import type { StopEvent } from "../conversation/events.ts";
import type { Fix } from "../conversation/fix.ts";
import { describeError } from "../errors.ts";
import { ModelError } from "./model/model.ts";

export type Stop = Pick<StopEvent, "reason" | "text" | "fix">;

export const stops = {
  done: (): Stop => ({ reason: "done", text: l10n.t("Done.") }),
  stopped: (): Stop => ({ reason: "stopped", text: l10n.t("Stopped. Resume or send a message to go on.") }),
  /** `program` is the command that was running when Tokenfold was closed. */
  interrupted: (program?: string, hasEnded = true): Stop => {
    const text = l10n.t(
      "Tokenfold was closed during this run. Nothing was run again. Resume or send a message to go on.",
    );
    if (program === undefined) return { reason: "interrupted", text };
    const fate = hasEnded
      ? l10n.t("This was under way, and is no longer running: {0}", program)
      : l10n.t("This was under way, and may still be running: {0}", program);
    return { reason: "interrupted", text: `${text} ${fate}` };
  },
  stepLimit: (steps: number): Stop => ({
    reason: "step-limit",
    text: l10n.t("Paused at the limit of {0} steps. Resume to go on, or raise the step limit.", steps),
  }),
  cap: (cause: string): Stop => ({
    reason: "cap",
    text: l10n.t("{0} Raise the cap or resume to go on.", cause),
  }),
  outputLimit: (): Stop => ({
    reason: "output-limit",
    text: l10n.t("The reply was cut at the model's output limit. Resume to get the rest, or raise the limit."),
  }),
  doesNotFit: (problem: string): Stop => ({ reason: "does-not-fit", text: problem }),
  refetching: (spend: string): Stop => ({
    reason: "no-progress",
    text: l10n.t(
      "Paused: the model keeps fetching again what was just folded, and this run has used {0}. Use a larger window, unpin something, or split the task.",
      spend,
    ),
  }),
  failing: (spend: string): Stop => ({
    reason: "no-progress",
    text: l10n.t(
      "Paused: the model's calls keep failing in the same way, and this run has used {0}. Tell it what to do instead, or try another model.",
      spend,
    ),
  }),
  repeating: (spend: string): Stop => ({
    reason: "no-progress",
    text: l10n.t(
      "Paused: the model keeps repeating calls that bring nothing new, and this run has used {0}. Tell it what to do instead, or resume if it is waiting for something.",
      spend,
    ),
  }),
  refused: (): Stop => ({
    reason: "error",
    text: l10n.t("The model refused to answer. Reword the request, or try another model."),
  }),
  empty: (): Stop => ({
    reason: "error",
    text: l10n.t("The model keeps sending empty replies. Check that it supports tool calls, or try another model."),
  }),
  error: (error: unknown): Stop => ({
    reason: "error",
    text: describeError(error),
    ...(error instanceof ModelError && error.details.fix && { fix: error.details.fix }),
  }),
};

/** Returns the text of a fix's button, or undefined for an unknown fix that a later release stored. */
export function labelFix(fix: Fix): string | undefined {
  const labels: Record<Fix, string> = {
    key: l10n.t("Enter the key"),
    model: l10n.t("Choose a model"),
    billing: l10n.t("Open billing"),
    proxy: l10n.t("Set a proxy"),
    rate: l10n.t("Set a rate limit"),
    timeout: l10n.t("Raise the timeout"),
    window: l10n.t("Set the window"),
    prices: l10n.t("Set prices"),
    effort: l10n.t("Set the effort"),
    "text-calls": l10n.t("Take calls from text"),
    check: l10n.t("Check the model"),
  };
  return Object.hasOwn(labels, fix) ? labels[fix] : undefined;
}
