import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { ToolError } from "../../agent/calls/tool.ts";
import { LIMITS } from "../../limits.ts";
import { Job } from "./job.ts";
import { endProcesses, signalProcess } from "./processes.ts";
import type { Shell } from "./shell.ts";

const GROUP_CHECK_MS = 1000;

/** The process groups that are still alive, so that none outlives the host. */
const liveGroups = new Map<number, Jobs>();

/** All that one conversation's commands have started. */
export class Jobs {
  readonly #cwd: string;
  readonly #tag = randomUUID();
  readonly #background = new Map<string, Job>();
  readonly #onBackground?: (running: string[]) => void;
  #started = 0;
  readonly #stopped: string[] = [];

  constructor(cwd: string, onBackground?: (running: string[]) => void) {
    this.#cwd = cwd;
    this.#onBackground = onBackground;
  }

  start(shell: Shell, command: string): Job {
    const job = new Job(shell, command, this.#cwd, `${this.#tag}/${++this.#started}/`);
    if (job.pid !== undefined) void this.#track(job, job.pid);
    return job;
  }

  startInBackground(shell: Shell, command: string): Job {
    const running = this.#running();
    if (running.includes(command)) throw new ToolError('It is already running. Use background "read" or "stop".');
    if (running.length >= LIMITS.backgroundCommands) {
      throw new ToolError(`${running.length} background commands are running. Stop one first:\n${running.join("\n")}`);
    }
    const job = this.start(shell, command);
    if (job.pid !== undefined) this.#background.set(command, job);
    const announce = (): void => this.#onBackground?.(this.#running());
    announce();
    void job.ended.then(announce, announce);
    return job;
  }

  /** A background command goes by its own text, which the model knows without an id. */
  findInBackground(command: string): Job {
    const job = this.#background.get(command);
    if (job) return job;
    const known = [...this.#background.keys()];
    throw new ToolError(`No such background command.${known.length > 0 ? ` There are:\n${known.join("\n")}` : ""}`);
  }

  async stopAll(): Promise<void> {
    if (this.#started === 0) return;
    const leaders = [...liveGroups].filter(([, owner]) => owner === this).map(([leader]) => leader);
    this.#stopped.push(...this.#running());
    this.#background.clear();
    this.#onBackground?.([]);
    await endProcesses(leaders, this.#tag);
  }

  /** The background commands that `stopAll` has ended since the last call. */
  takeStopped(): string[] {
    return this.#stopped.splice(0);
  }

  #running(): string[] {
    return [...this.#background].filter(([, job]) => !job.exit).map(([command]) => command);
  }

  /** Forgets a group soon after its last member ends, because the system may then reuse its number. */
  async #track(job: Job, leader: number): Promise<void> {
    if (liveGroups.size === 0) process.once("exit", killLiveGroups);
    liveGroups.set(leader, this);
    await Promise.allSettled([job.ended]);
    while (signalProcess(-leader, 0)) await delay(GROUP_CHECK_MS, undefined, { ref: false });
    liveGroups.delete(leader);
    if (liveGroups.size === 0) process.off("exit", killLiveGroups);
  }
}

function killLiveGroups(): void {
  for (const leader of liveGroups.keys()) signalProcess(process.platform === "win32" ? leader : -leader, "SIGKILL");
}
