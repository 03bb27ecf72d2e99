import type { StopReason } from "../conversation/events.ts";

export const EXIT_CODES: Record<StopReason | "usage", number> = {
  done: 0,
  error: 1,
  usage: 2,
  "step-limit": 3,
  cap: 4,
  "output-limit": 5,
  "does-not-fit": 6,
  "no-progress": 7,
  // As a shell reports Ctrl-C.
  stopped: 130,
  interrupted: 130,
};

/** The command line itself is wrong, so nothing was started. */
export class UsageError extends Error {}

export function exitCodeFor(error: unknown): number {
  const isFromParseArgs = String((error as { code?: unknown } | undefined)?.code).startsWith("ERR_PARSE_ARGS");
  return error instanceof UsageError || isFromParseArgs ? EXIT_CODES.usage : EXIT_CODES.error;
}
