// On Windows a virus scanner or an indexer holds a file for a moment after each write, and then it cannot be replaced.
import { setTimeout as delay } from "node:timers/promises";
import { getErrorCode } from "./errors.ts";
import { LIMITS } from "./limits.ts";

const RETRY_MS = 50;
const LOCK_ERRORS = process.platform === "win32" ? ["EPERM", "EBUSY", "EACCES"] : ["EPERM", "EBUSY"];

export async function retryWhileLocked<Result>(action: () => Promise<Result>): Promise<Result> {
  for (const deadline = Date.now() + LIMITS.fileLockMs; ; await delay(RETRY_MS)) {
    try {
      return await action();
    } catch (error) {
      if (!shouldRetry(error, deadline)) throw error;
    }
  }
}

export function retryWhileLockedSync(action: () => void): void {
  for (
    const deadline = Date.now() + LIMITS.fileLockMs;
    ;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS)
  ) {
    try {
      return action();
    } catch (error) {
      if (!shouldRetry(error, deadline)) throw error;
    }
  }
}

function shouldRetry(error: unknown, deadline: number): boolean {
  return LOCK_ERRORS.includes(getErrorCode(error) ?? "") && Date.now() < deadline;
}
