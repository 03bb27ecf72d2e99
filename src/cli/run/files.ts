import * as l10n from "@vscode/l10n";
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { describeError } from "../../errors.ts";
import { resolveExistingFolder } from "../../settings/setting.ts";
import { UsageError } from "../exit-codes.ts";
import type { RunFlags } from "./flags.ts";

/** Reads a file that a flag names. */
export function readFlagFile(path: string, mostBytes: number): Buffer {
  try {
    const file = statSync(path);
    if (file.isFile() && file.size <= mostBytes) return readFileSync(path);
  } catch (error) {
    throw new UsageError(l10n.t("{0} cannot be read. Check the path. ({1})", path, describeError(error)));
  }
  throw new UsageError(l10n.t("{0} must be a file of at most {1} MB.", path, mostBytes / 2 ** 20));
}

/** Windows PowerShell saves redirected output as UTF-16, with a byte order mark. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new UsageError(l10n.t("{0} is not UTF-8 text. Save it as UTF-8.", name));
  }
}

/** Nobody may be watching, so a run does not start without a file that it was meant to have. */
export function checkWorkspacePaths({ attach = [], pin = [] }: RunFlags, roots: string[]): void {
  // With several folders, a path may start with a folder's name.
  const bases = roots.length > 1 ? [...roots, ...roots.map((root) => dirname(root))] : roots;
  const missing = [...attach.filter((path) => path !== "-"), ...pin].find(
    (path) => !bases.some((base) => existsSync(resolve(base, path))),
  );
  if (missing === undefined) return;
  throw new UsageError(
    l10n.t("There is no {0} in {1}. Give a path from the top of the workspace.", missing, roots.join(", ")),
  );
}

export function resolveWorkspaceFolder(path: string): string {
  try {
    return resolveExistingFolder(path);
  } catch (error) {
    throw new UsageError(`--cwd: ${describeError(error)}`);
  }
}
