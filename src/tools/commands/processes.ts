import { execFile, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { findSystemProgram } from "../../files/find-program.ts";

/** A variable that marks all that a command starts, even a daemon that left its group and lost its parent. */
export const TAG_VARIABLE = "TOKENFOLD_JOB";

const GRACE_MS = 500;
const POLL_MS = 25;
const KILL_ROUNDS = 20;
/** Linux calls this flag PF_KTHREAD. */
const KERNEL_THREAD = 0x200000;

const run = promisify(execFile);

interface Process {
  pid: number;
  parent: number;
  group: number;
  environment: string;
}

/** Ends the process groups of `leaders`, all processes whose tag starts with `tag`, and their descendants. */
export async function endProcesses(leaders: number[], tag: string): Promise<void> {
  if (process.platform === "win32") return endTrees(leaders);
  const known = new Set<number>();
  const signalAll = async (signal: NodeJS.Signals | 0): Promise<boolean> => {
    const pids = findMembers(await listProcesses(), leaders, tag, known);
    for (const pid of pids) signalProcess(pid, signal);
    return pids.length > 0;
  };
  // SIGTERM comes first, so that programs can remove their lock files.
  let alive = await signalAll("SIGTERM");
  for (const deadline = Date.now() + GRACE_MS; alive && Date.now() < deadline; alive = await signalAll(0)) {
    await delay(POLL_MS);
  }
  for (const leader of leaders) signalProcess(-leader, "SIGKILL");
  for (let round = 0; alive && round < KILL_ROUNDS; round++) {
    alive = await signalAll("SIGKILL");
    await delay(POLL_MS);
  }
}

/** A negative `pid` is a group. False where there is no such process. */
export function signalProcess(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** `known` remembers members between scans, because their parents may be gone by the next one. */
function findMembers(processes: Process[], leaders: number[], tag: string, known: Set<number>): number[] {
  for (const { pid, group, environment } of processes) {
    if (leaders.includes(group) || environment.includes(`${TAG_VARIABLE}=${tag}`)) known.add(pid);
  }
  // A set's loop also visits what is added on the way.
  for (const member of known) for (const { pid, parent } of processes) if (parent === member) known.add(pid);
  return processes.map(({ pid }) => pid).filter((pid) => known.has(pid));
}

async function listProcesses(): Promise<Process[]> {
  const listed = process.platform === "linux" ? listFromProc() : listFromPs();
  return listed.catch(() => []);
}

async function listFromProc(): Promise<Process[]> {
  const pids = (await readdir("/proc")).filter((name) => /^\d+$/.test(name));
  const processes = await Promise.all(
    pids.map(async (pid) => {
      const [state, parent, group, , , , flags] = readStatFields(pid);
      if (!state || state === "Z" || Number(flags) & KERNEL_THREAD) return [];
      // This read waits for a process that is stuck on a disk, so it must not block the host.
      const environment = await readFile(`/proc/${pid}/environ`, "latin1").catch(() => "");
      return { pid: Number(pid), parent: Number(parent), group: Number(group), environment };
    }),
  );
  return processes.flat();
}

/** Returns the fields after the name, or none if the process is gone. A synchronous read costs a fifth as much. */
function readStatFields(pid: string): string[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  } catch {
    return [];
  }
}

async function listFromPs(): Promise<Process[]> {
  const { stdout } = await run("/bin/ps", ["-axEww", "-o", "pid=,ppid=,pgid=,command="], { maxBuffer: Infinity });
  return [...stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) (.*)$/gm)].map(([, pid, parent, group, environment = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    environment,
  }));
}

/** Kills synchronously, for use while the host exits and nothing can be awaited. */
export function killGroupNow(leader: number): void {
  if (process.platform !== "win32") signalProcess(-leader, "SIGKILL");
  else spawnSync(...buildKillCommand(leader), { windowsHide: true });
}

async function endTrees(leaders: number[]): Promise<void> {
  await Promise.allSettled(leaders.map((pid) => run(...buildKillCommand(pid), { windowsHide: true })));
}

function buildKillCommand(pid: number): [program: string, args: string[]] {
  return [findSystemProgram("taskkill"), ["/pid", `${pid}`, "/t", "/f"]];
}
