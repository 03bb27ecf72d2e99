export function describeError(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function getErrorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** A path that is too long or leads through a file names no file either. */
const MISSING_CODES = ["ENOENT", "ENOTDIR", "ENAMETOOLONG"];

/** Pass this to `catch` to get undefined for a missing file. Any other error is thrown again. */
export function ifMissing(error: unknown): undefined {
  if (MISSING_CODES.includes(getErrorCode(error) ?? "")) return undefined;
  throw error;
}
