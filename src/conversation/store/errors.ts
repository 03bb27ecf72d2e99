import * as l10n from "@vscode/l10n";
import { getErrorCode } from "../../errors.ts";

export type StoreErrorKind = "missing" | "locked" | "newer" | "damaged" | "full" | "read-only" | "io";

/** Its message tells the user the cause and the fix. */
export class StoreError extends Error {
  readonly kind: StoreErrorKind;

  constructor(kind: StoreErrorKind, message: string) {
    super(message);
    this.kind = kind;
  }
}

export function explainWriteError(error: unknown, path: string): StoreError {
  if (error instanceof StoreError) return error;
  switch (getErrorCode(error)) {
    case "ENOSPC":
    case "EDQUOT":
    case "EFBIG":
      return new StoreError(
        "full",
        l10n.t(
          "There is no room left to write {0}. All that was saved is intact: free some disk space, then continue.",
          path,
        ),
      );
    case "EACCES":
    case "EPERM":
    case "EROFS":
      return new StoreError(
        "read-only",
        l10n.t("{0} is read-only. All that was saved is intact: make it writable, or use another store folder.", path),
      );
    default:
      return new StoreError("io", l10n.t("Could not write {0}: {1}", path, (error as Error).message));
  }
}
