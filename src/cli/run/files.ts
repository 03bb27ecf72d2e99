import * as l10n from "@vscode/l10n";
import { readFileSync, statSync } from "node:fs";
import { messageOf } from "../../agent/stops.ts";
import { UsageError } from "../exit-codes.ts";

/** Reads a file that a flag names. */
export function readGiven(path: string, mostBytes: number): Buffer {
  try {
    const file = statSync(path);
    if (file.isFile() && file.size <= mostBytes) return readFileSync(path);
  } catch (error) {
    throw new UsageError(l10n.t("{0} cannot be read. Check the path. ({1})", path, messageOf(error)));
  }
  throw new UsageError(l10n.t("{0} must be a file of at most {1} MB.", path, mostBytes / 2 ** 20));
}
