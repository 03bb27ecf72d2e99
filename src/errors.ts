export function describeError(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function getErrorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Pass this to `catch` to get undefined for a missing file. Any other error is thrown again. */
export function ifMissing(error: unknown): undefined {
  if (getErrorCode(error) === "ENOENT") return undefined;
  throw error;
}
