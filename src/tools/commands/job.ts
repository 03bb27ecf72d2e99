import { type ChildProcess, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import type { Socket } from "node:net";
import { setImmediate as nextTurn, setTimeout as delay } from "node:timers/promises";
import type { ToolContext } from "../../agent/calls/tool.ts";
import { STDERR_HEADING } from "../../conversation/content.ts";
import { createOutputDecoder } from "./decoder.ts";
import type { Launch } from "./launch.ts";
import { appendLiveOutput, OutputBuffer } from "./output.ts";
import { endProcesses, TAG_VARIABLE } from "./processes.ts";

/** How long output may still arrive after the exit, where something else holds the pipes open. */
const DRAIN_MS = 100;
const STREAMS = ["stdout", "stderr"] as const;

export interface ProcessExit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

/** The panel gets the newest output at a pace that it can draw, however fast the command prints. */
const LIVE_INTERVAL_MS = 50;

/** One command's shell, in a process group of its own. */
export class CommandJob extends EventEmitter<{ output: [] }> {
  /** Settles when the shell itself ends, whatever it started. Rejects where it could not start. */
  readonly ended: Promise<ProcessExit>;
  readonly launch: Launch;
  exit: ProcessExit | undefined;
  /** The latest output of both streams, interleaved, for the user to watch. */
  latestOutput = "";
  readonly #child: ChildProcess;
  readonly #tag: string;
  readonly #decoders = { stdout: createOutputDecoder(), stderr: createOutputDecoder() };
  #unread: Record<"stdout" | "stderr", OutputBuffer> | undefined = {
    stdout: new OutputBuffer(),
    stderr: new OutputBuffer(),
  };

  constructor(launch: Launch, tag: string) {
    super();
    const { program, args, cwd, env, windowsVerbatimArguments, attachIpc } = launch;
    this.launch = launch;
    this.#tag = tag;
    this.#child = spawn(program, args, {
      cwd,
      env: { ...env, [TAG_VARIABLE]: tag },
      stdio: [launch.input === undefined ? "ignore" : "pipe", "pipe", "pipe", ...(attachIpc ? ["ipc" as const] : [])],
      // This also takes away the terminal, so that a password prompt fails instead of waiting.
      detached: process.platform !== "win32",
      windowsHide: true,
      windowsVerbatimArguments,
    });
    for (const stream of STREAMS) {
      this.#child[stream]?.on("data", (bytes: Buffer) => this.#addOutput(stream, this.#decoders[stream].write(bytes)));
    }
    // A program may end without reading its input.
    this.#child.stdin?.on("error", () => undefined).end(launch.input);
    if (this.pid !== undefined) attachIpc?.(this.#child);
    this.ended = this.#waitForExit();
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  /** Returns the output since the last call. After the exit, output is returned once more and then no longer kept. */
  takeOutput(): string {
    if (!this.#unread) return "";
    const { stdout, stderr } = this.#unread;
    this.#unread = this.exit ? undefined : { stdout: new OutputBuffer(), stderr: new OutputBuffer() };
    const parts = [stdout.toString(), stderr.isEmpty ? "" : `${STDERR_HEADING}\n${stderr.toString()}`];
    return parts
      .filter((part) => part !== "")
      .map((part) => part.replace(/\r?\n$/, ""))
      .join("\n");
  }

  async stop(): Promise<void> {
    await endProcesses(this.pid === undefined || this.exit ? [] : [this.pid], this.#tag);
    // A process of another user, such as one under sudo, cannot be ended and must not hold up the run.
    await Promise.race([this.ended, delay(DRAIN_MS * 10, undefined, { ref: false })]);
  }

  #addOutput(stream: (typeof STREAMS)[number], chunk: string): void {
    if (chunk === "") return;
    this.#unread?.[stream].add(chunk);
    this.latestOutput = appendLiveOutput(this.latestOutput, chunk);
    this.emit("output");
  }

  async #waitForExit(): Promise<ProcessExit> {
    const closed = new Promise((resolve) => this.#child.once("close", resolve));
    const exited = once(this.#child, "exit").finally(this.launch.afterwards);
    const [code, signal] = (await exited) as [ProcessExit["code"], ProcessExit["signal"]];
    // One more turn of the event loop lets a busy process read what is already in the pipes.
    await Promise.race([closed, delay(DRAIN_MS).then(() => nextTurn())]);
    // Closing the pipes would kill a server that was left running. `unref` lets our process exit while they are open.
    for (const pipe of [this.#child.stdout, this.#child.stderr]) if (!pipe?.destroyed) (pipe as Socket).unref();
    for (const stream of STREAMS) this.#addOutput(stream, this.#decoders[stream].end());
    this.exit = { code, signal };
    return this.exit;
  }
}

/** Streams a job's output until it ends, the time is up or the user stops the run. The job is left as it is. */
export async function watchJob(
  job: CommandJob,
  seconds: number,
  context: ToolContext,
): Promise<"ended" | "timeout" | "stop"> {
  let sent = "";
  const send = (): void => {
    if (job.latestOutput !== sent) context.onOutput((sent = job.latestOutput));
  };
  const sender = setInterval(send, LIVE_INTERVAL_MS);
  const done = new AbortController();
  try {
    return await Promise.race([
      job.ended.then(() => "ended" as const),
      delay(seconds * 1000, "timeout" as const, { signal: done.signal }),
      context.signal.aborted
        ? Promise.resolve("stop" as const)
        : once(context.signal, "abort", { signal: done.signal }).then(() => "stop" as const),
    ]);
  } finally {
    done.abort();
    clearInterval(sender);
    send();
  }
}
