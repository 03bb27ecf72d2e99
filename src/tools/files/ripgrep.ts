import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { LIMITS } from "../../limits.ts";

const COMMON = ["--no-config", "--no-messages", "--no-require-git", "--hidden", "--null", "--glob=!.git"];

export interface Ripgrep {
  assets: string;
  /** Globs are taken from here. */
  cwd: string;
  args: string[];
  separator: "\n" | "\0";
  signal: AbortSignal;
  /** Gets each record with one character per byte, since ripgrep counts columns in bytes. False ends the run. */
  onRecord(bytes: string): boolean;
}

/** `error` is ripgrep's complaint about its arguments, or "". */
export async function ripgrep(run: Ripgrep): Promise<{ finished: boolean; error: string }> {
  const program = join(run.assets, "bin", process.platform === "win32" ? "rg.exe" : "rg");
  const child = spawn(program, [...run.args, ...COMMON], {
    cwd: run.cwd,
    stdio: ["ignore", "pipe", "pipe"],
    signal: run.signal,
    timeout: LIMITS.searchSeconds * 1000,
    windowsHide: true,
  });
  const consume = async (): Promise<void> => {
    for await (const record of recordsOf(child.stdout, run.separator)) {
      if (!run.onRecord(record)) return void child.kill();
    }
  };
  const [error] = await Promise.all([text(child.stderr), consume(), once(child, "close")]);
  return { finished: !child.killed, error: child.exitCode === 2 ? error.trim() : "" };
}

/** A --glob would bring back what .gitignore leaves out, so it is used only where a file type cannot say the same. */
export function globArguments(glob: string): string[] {
  const pattern = glob.replace(/^(\*\*\/)+/, "");
  if (/^!|[/:]/.test(pattern)) return [`--glob=${glob.replace(/^\.\//, "")}`];
  return [`--type-add=wanted:${pattern}`, "--type=wanted"];
}

export function decode(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}

async function* recordsOf(stream: Readable, separator: string): AsyncGenerator<string> {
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
