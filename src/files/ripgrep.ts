import { spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, chmodSync, constants, existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { ToolError } from "../conversation/tool-error.ts";
import { LIMITS } from "../limits.ts";
import { findProgram } from "./find-program.ts";

const COMMON_ARGS = ["--no-config", "--no-messages", "--no-require-git", "--hidden", "--null", "--glob=!.git"];

/** Ripgrep exits with 0 if it found something, 1 if it did not, and 2 after an error. */
const ERROR_EXIT_CODE = 2;

export const WITH_IGNORED = "--no-ignore";
export const IGNORED_SKIPPED = "Files that git ignores were skipped; give their folder as path.";

export interface RipgrepOptions {
  assets: string;
  cwd: string;
  args: string[];
  separator: "\n" | "\0";
  signal?: AbortSignal;
  /** Gets each record with one character per byte, since ripgrep counts columns in bytes. False ends the run. */
  onRecord(bytes: string): boolean;
}

export interface SearchEnding {
  finished: boolean;
  /** Ripgrep's complaint about its arguments, or "". */
  error: string;
  /** Some files or folders could not be opened. */
  metUnreadable: boolean;
}

const PROGRAM_NAME = process.platform === "win32" ? "rg.exe" : "rg";

/** Throws where ripgrep could not do its work, so that a failure never reads as an empty result. */
export async function runRipgrep(run: RipgrepOptions): Promise<SearchEnding> {
  const program = findRipgrep(run.assets);
  const child = spawn(program, [...run.args, ...COMMON_ARGS], {
    cwd: run.cwd,
    stdio: ["ignore", "pipe", "pipe"],
    signal: run.signal,
    timeout: LIMITS.searchSeconds * 1000,
    windowsHide: true,
  });
  const consume = async (): Promise<void> => {
    for await (const record of readRecords(child.stdout, run.separator)) {
      if (!run.onRecord(record)) return void child.kill();
    }
  };
  const [error] = await Promise.all([text(child.stderr), consume(), once(child, "close")]);
  const { killed, exitCode, signalCode } = child;
  if (!killed && (exitCode === null || exitCode > ERROR_EXIT_CODE)) {
    throw new ToolError(
      `Nothing was searched: ripgrep ended with ${signalCode ?? `code ${exitCode}`}. ${error}`.trim(),
    );
  }
  const complaint = exitCode === ERROR_EXIT_CODE ? error.trim() : undefined;
  return { finished: !killed, error: complaint ?? "", metUnreadable: complaint === "" };
}

export function decodeRecord(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}

async function* readRecords(stream: Readable, separator: string): AsyncGenerator<string> {
  let open = "";
  for await (const chunk of stream.setEncoding("latin1") as AsyncIterable<string>) {
    const [first = "", ...rest] = chunk.split(separator);
    if (open.length < LIMITS.fileBytes) open += first;
    for (const next of rest) {
      yield open;
      open = next;
    }
  }
}

/**
 * The copy that npm installed for this system comes first, since a tarball may have been built on another. Then comes
 * the build's own copy, and then the user's.
 */
export function findRipgrep(assets: string): string {
  const folders = createRequire(join(assets, "cli.js")).resolve.paths("@vscode/ripgrep") ?? [];
  const installed = folders.map((folder) => join(folder, `@vscode/ripgrep-${process.platform}-${process.arch}`));
  const own = [...installed, assets]
    .map((folder) => join(folder, "bin", PROGRAM_NAME))
    .find((path) => existsSync(path));
  const program = own ? makeRunnable(own) : findProgram("rg");
  if (!program) throw new Error("This package has no ripgrep for this system. The user must put rg on PATH.");
  return program;
}

/** A package that was built or unpacked on Windows has lost the permission to run. */
function makeRunnable(path: string): string {
  try {
    accessSync(path, constants.X_OK);
  } catch {
    chmodSync(path, 0o755);
  }
  return path;
}
