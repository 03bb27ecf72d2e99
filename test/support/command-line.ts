// Two ways to run the command line. Starting a process costs about a second, so that is kept for tests of signals,
// pipes, several runs at once, and one run of each command from the build.
import { execa, type Options } from "execa";
import { PassThrough } from "node:stream";
import { format } from "node:util";
import { vi } from "vitest";
import { main } from "../../src/cli/main.ts";
import { ASSETS, CLI, SHORT_RUN_FLAGS } from "./assets.ts";

interface RunOptions {
  cwd?: string;
  env?: Record<string, string>;
  /** All of standard input. With `null` it stays open, for the test to write to. */
  input?: string | Uint8Array | null;
  stripFinalNewline?: boolean;
}

/** Starts the built command line as a process of its own. */
export function spawnTokenfold(args: string[], { input = "", ...options }: RunOptions & Omit<Options, "input"> = {}) {
  const command = [...SHORT_RUN_FLAGS, CLI, ...args];
  return execa(process.execPath, command, { input: input ?? undefined, reject: false, ...options });
}

/**
 * Runs the command line's source in this process, and gives its pipes and its result as `spawnTokenfold` does.
 * The variables in `env` stay set until the test ends.
 */
export function runTokenfold(args: string[], options: RunOptions = {}) {
  const { cwd = ".", env = {}, input = "", stripFinalNewline = true } = options;
  if (vi.isMockFunction(console.log)) throw new Error("A run still holds the standard streams. Use spawnTokenfold.");
  const pipes = { stdin: new PassThrough(), stdout: new PassThrough(), stderr: new PassThrough() };
  // A real pipe reports its end to the first reader. An empty stream that ended earlier would seem to be silent.
  if (input !== null) pipes.stdin.once("newListener", () => setImmediate(() => pipes.stdin.end(input)));
  const [stdout, stderr] = [pipes.stdout, pipes.stderr].map(async (pipe) => {
    const text = await collect(pipe);
    return stripFinalNewline ? text.replace(/\r?\n$/, "") : text;
  });
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const home = process.cwd();
  process.chdir(cwd);
  const spies = [
    ...Object.entries(pipes).map(([name, pipe]) => vi.spyOn(process, name as "stdin", "get").mockReturnValue(pipe)),
    vi.spyOn(console, "log").mockImplementation((...values) => pipes.stdout.write(`${format(...values)}\n`)),
  ];
  const ended = main(args, ASSETS)
    .finally(() => {
      for (const spy of spies) spy.mockRestore();
      process.chdir(home);
      pipes.stdout.end();
      pipes.stderr.end();
    })
    .then(async (exitCode) => ({ exitCode, stdout: await stdout, stderr: await stderr }));
  return Object.assign(ended, pipes);
}

/** Gathers what is written, and leaves the pipe readable for others. */
function collect(pipe: PassThrough): Promise<string> {
  let text = "";
  pipe.setEncoding("utf8").on("data", (chunk) => (text += chunk));
  return new Promise((resolve) => pipe.on("close", () => resolve(text)));
}
