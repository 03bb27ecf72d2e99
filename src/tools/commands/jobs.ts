import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { BackgroundCommands } from "./background.ts";
import { CommandJob } from "./job.ts";
import type { Launch } from "./launch.ts";
import { endProcesses, killGroupNow, signalProcess } from "./processes.ts";

const GROUP_CHECK_MS = 1000;

/** The process groups that are still alive, so that none outlives the host. */
const liveGroups = new Map<number, CommandJobs>();

/** Owns every process that one conversation's commands have started. */
export class CommandJobs {
  readonly background: BackgroundCommands;
  /** Each command inherits this in its environment, so a process that leaves its group can still be found. */
  readonly #tag: string;
  #started = 0;

  constructor(onBackground?: (running: string[]) => void, owner = "") {
    this.#tag = `${owner}/${randomUUID()}`;
    this.background = new BackgroundCommands(onBackground);
  }

  start(launch: Launch): CommandJob {
    const job = new CommandJob(launch, `${this.#tag}/${++this.#started}/`);
    if (job.pid !== undefined) void this.#track(job, job.pid);
    return job;
  }

  async stopAll(): Promise<void> {
    if (this.#started === 0) return;
    const leaders = [...liveGroups].filter(([, owner]) => owner === this).map(([leader]) => leader);
    this.background.clear();
    await endProcesses(leaders, this.#tag);
  }

  /** Forgets a group soon after its last member ends, because the system may then reuse its number. */
  async #track(job: CommandJob, leader: number): Promise<void> {
    if (liveGroups.size === 0) process.once("exit", killLiveGroups);
    liveGroups.set(leader, this);
    await Promise.allSettled([job.ended]);
    while (signalProcess(-leader, 0)) await delay(GROUP_CHECK_MS, undefined, { ref: false });
    liveGroups.delete(leader);
    if (liveGroups.size === 0) process.off("exit", killLiveGroups);
  }
}

/** Ends processes that `owner` left when Tokenfold was killed. Returns false on Windows, where tags cannot be read. */
export async function endLeftovers(owner: string): Promise<boolean> {
  await endProcesses([], `${owner}/`);
  return process.platform !== "win32";
}

function killLiveGroups(): void {
  for (const leader of liveGroups.keys()) killGroupNow(leader);
}
