import type { Failure, ForUser } from "./events.ts";

/** A failure that the model can act on. Its message becomes the result. */
export class ToolError extends Error {
  readonly failure: Failure;
  readonly forUser?: ForUser;

  constructor(message: string, failure: Failure = "error", forUser?: ForUser) {
    super(message);
    this.failure = failure;
    this.forUser = forUser;
  }
}

/** Gives a tool's or the file system's error as a `ToolError`, and throws any other. */
export function toToolError(error: unknown): ToolError {
  if (error instanceof ToolError) return error;
  if (error instanceof Error && "syscall" in error) return new ToolError(error.message);
  throw error;
}

export function refuseIfStopped(signal: AbortSignal): void {
  if (signal.aborted) throw new ToolError("Interrupted before it started.", "interrupted");
}
