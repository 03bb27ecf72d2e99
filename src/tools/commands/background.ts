import { ToolError } from "../../agent/calls/tool.ts";
import { LIMITS } from "../../limits.ts";
import type { CommandJob } from "./job.ts";

/** New output is announced at most this often. */
const ANNOUNCE_MS = 500;

/** A command line, and its folder as the model names it. The default folder is the workspace's first. */
export interface CommandInFolder {
  command: string;
  cwd?: string;
}

/** Tracks the commands that keep running between calls. Each is known by its command line, so the model needs no id. */
export class BackgroundCommands {
  readonly #jobs = new Map<string, { command: string; job: CommandJob }>();
  readonly #stopped: string[] = [];
  readonly #listener?: (running: string[]) => void;
  #announcer?: NodeJS.Timeout;

  constructor(listener?: (running: string[]) => void) {
    this.#listener = listener;
  }

  async start(named: CommandInFolder, start: () => Promise<CommandJob>): Promise<CommandJob> {
    const running = this.#running();
    if (running.includes(formatName(named)))
      throw new ToolError('It is already running. Use background "read" or "stop".');
    if (running.length >= LIMITS.backgroundCommands) {
      throw new ToolError(`${running.length} background commands are running. Stop one first:\n${running.join("\n")}`);
    }
    const job = await start();
    if (job.pid !== undefined) this.#jobs.set(formatName(named), { command: named.command, job });
    job.on("output", () => (this.#announcer ??= setTimeout(this.#announce, ANNOUNCE_MS).unref()));
    this.#announce();
    void job.ended.then(this.#announce, this.#announce);
    return job;
  }

  /** The folder may be left out where the command alone is unambiguous. */
  find(named: CommandInFolder): CommandJob {
    const matches = [...this.#jobs.values()].filter(({ command }) => command === named.command);
    const found = this.#jobs.get(formatName(named)) ?? (matches.length === 1 && !named.cwd ? matches[0] : undefined);
    if (found) return found.job;
    const known = [...this.#jobs.keys()];
    throw new ToolError(`No such background command.${known.length > 0 ? ` There are:\n${known.join("\n")}` : ""}`);
  }

  getOutput(name: string): string {
    return this.#jobs.get(name)?.job.latestOutput ?? "";
  }

  /** Stops a command for the user. The model can still read what it printed. */
  async stop(name: string): Promise<void> {
    if (!this.#running().includes(name)) return;
    this.#stopped.push(name);
    await this.#jobs.get(name)?.job.stop();
  }

  /** Forgets all commands. The caller then ends their processes. */
  clear(): void {
    this.#stopped.push(...this.#running());
    this.#jobs.clear();
    this.#announce();
  }

  /** Returns the commands that the user has stopped since the last call. */
  takeStopped(): string[] {
    return this.#stopped.splice(0);
  }

  #running(): string[] {
    return [...this.#jobs].filter(([, { job }]) => !job.exit).map(([name]) => name);
  }

  readonly #announce = (): void => {
    clearTimeout(this.#announcer);
    this.#announcer = undefined;
    this.#listener?.(this.#running());
  };
}

function formatName({ command, cwd }: CommandInFolder): string {
  return cwd ? `${command} (in ${cwd})` : command;
}
