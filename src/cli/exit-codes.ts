import * as l10n from "@vscode/l10n";
import type { StopReason } from "../conversation/events.ts";
import { describeError, getErrorCode } from "../errors.ts";

/** Why a run ended. It can count as failed although the model finished, as when `--check` fails. */
export type RunStatus = StopReason | "refused" | "check-failed";

export const EXIT_CODES: Record<RunStatus | "usage", number> = {
  done: 0,
  error: 1,
  usage: 2,
  "step-limit": 3,
  cap: 4,
  "output-limit": 5,
  "does-not-fit": 6,
  "no-progress": 7,
  refused: 8,
  "check-failed": 9,
  // 130 is the code with which a shell reports Ctrl-C.
  stopped: 130,
  interrupted: 130,
};

/** The command line itself is wrong, so nothing was started. */
export class UsageError extends Error {}

export function chooseExitCode(error: unknown): number {
  return error instanceof UsageError || String(getErrorCode(error)).startsWith("ERR_PARSE_ARGS")
    ? EXIT_CODES.usage
    : EXIT_CODES.error;
}

/** Rewords Node's error for an unknown option, which gives confusing advice about positional arguments. */
export function explainError(error: unknown): string {
  const option = getErrorCode(error) === "ERR_PARSE_ARGS_UNKNOWN_OPTION" && /'(.+?)'/.exec(describeError(error))?.[1];
  return option ? l10n.t("There is no option {0}. --help lists the options.", option) : describeError(error);
}
