import * as l10n from "@vscode/l10n";
import { randomUUID } from "node:crypto";
import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { utimes } from "node:fs/promises";
import { hostname } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import { getErrorCode, ifMissing } from "../../errors.ts";
import { parseJson } from "../../json.ts";
import { StoreError } from "./errors.ts";
import { FILE_MODE, makeParentFolder } from "./private-files.ts";

const HEARTBEAT_MS = 1000;
/** A lock lapses after this long without a heartbeat. That covers owners on another machine, and reused process ids. */
const STALE_MS = 10_000;
/** How long a window that is being reloaded may take to let go. */
const HANDOVER_MS = 2000;
const POLL_MS = 50;

interface Owner {
  pid: number;
  host: string;
}

/**
 * A lock file for one conversation or file. It expires when its process ends or stops the heartbeat. We do not use
 * proper-lockfile because it records no owner, so it cannot name the other window or see at once that it was killed. It
 * also notices a lost lock only on a timer, which is too late for a window that wakes from sleep and writes.
 */
export class Lock {
  readonly #path: string;
  readonly #claim = JSON.stringify({ pid: process.pid, host: hostname(), token: randomUUID() });
  readonly #heartbeat: NodeJS.Timeout;

  /** Takes a lock that nobody holds, else throws EEXIST. */
  constructor(path: string) {
    this.#path = path;
    makeParentFolder(path);
    writeFileSync(path, this.#claim, { flag: "wx", mode: FILE_MODE });
    // A missed beat does no harm: `isHeld` is checked before every write.
    const beat = (): void => void utimes(path, new Date(), new Date()).catch(() => {});
    this.#heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
  }

  /** Waits until the present owner is gone, or has stayed for longer than `timeoutMs`. */
  static async acquire(path: string, timeoutMs = HANDOVER_MS): Promise<Lock> {
    const started = Date.now();
    for (;;) {
      try {
        return new Lock(path);
      } catch (error) {
        if (getErrorCode(error) !== "EEXIST" || (error as NodeJS.ErrnoException).syscall !== "open") throw error;
      }
      const found = inspect(path);
      if (!found) continue;
      if (found.hasLapsed) await removeLapsed(path);
      else if (found.beatAt > started + timeoutMs) throw createLockedError(found.owner);
      else await delay(POLL_MS);
    }
  }

  get isHeld(): boolean {
    return readClaim(this.#path) === this.#claim;
  }

  release(): void {
    clearInterval(this.#heartbeat);
    try {
      if (this.isHeld) rmSync(this.#path, { force: true });
    } catch {
      // Without its heartbeat, it lapses by itself.
    }
  }
}

/** Undefined if nobody holds the lock. */
function inspect(path: string): { owner?: Partial<Owner>; beatAt: number; hasLapsed: boolean } | undefined {
  const claim = readClaim(path);
  const beatAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  if (beatAt === undefined) return undefined;
  const owner = parseJson(claim) as Partial<Owner> | undefined;
  const isAbandoned = hasEnded(owner) || Math.abs(Date.now() - beatAt) > STALE_MS;
  // The owner may have let go and exited just now, and then the file is already the next owner's.
  return { owner, beatAt, hasLapsed: isAbandoned && readClaim(path) === claim };
}

/** Waiters take turns and look again, since otherwise the slower one would remove the faster one's new lock. */
async function removeLapsed(path: string): Promise<void> {
  const turn = await Lock.acquire(`${path}.takeover`, Infinity);
  try {
    if (inspect(path)?.hasLapsed) rmSync(path, { force: true });
  } finally {
    turn.release();
  }
}

function readClaim(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    return ifMissing(error);
  }
}

function hasEnded(owner?: Partial<Owner>): boolean {
  return owner?.host === hostname() && owner.pid !== undefined && hasProcessEnded(owner.pid);
}

export function hasProcessEnded(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return getErrorCode(error) === "ESRCH";
  }
}

function createLockedError(owner?: Partial<Owner>): StoreError {
  return new StoreError(
    "locked",
    l10n.t(
      "This conversation is open in another window or command line (process {0} on {1}). Close it there to continue it here.",
      owner?.pid ?? "?",
      owner?.host ?? "?",
    ),
  );
}
