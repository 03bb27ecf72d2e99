// A batch of edits goes through these steps: plan it on the files as they are, ask the user where the rights require,
// and write all files or none. The user may type while they decide, and another run may write. Their text stays, and the
// batch is planned again on top of it.
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Lock } from "../conversation/store/lock.ts";
import { ToolError } from "../conversation/tool-error.ts";
import { listChangedLines } from "../files/diff.ts";
import { assertDecodedIntact } from "../files/disk.ts";
import type { Files } from "../files/files.ts";
import { resolveRealPath } from "../files/real-path.ts";
import { merge } from "./merge.ts";
import { type EditCall, type FileOutcome, planBatch } from "./plan.ts";
import { hashContent } from "./store/objects.ts";

const ATTEMPTS = 10;

export interface TransactionHost {
  files: Files;
  signal: AbortSignal;
  needsApproval(): boolean;
  /** Returns the files with the approved text in `after`. It may fail calls, and then leaves their files out. */
  approve(files: FileOutcome[], isFirstQuestion: boolean): Promise<FileOutcome[]>;
}

/** Returns what became of each file. A call that did not go through holds its failure. */
export async function runTransaction(calls: EditCall[], host: TransactionHost): Promise<FileOutcome[]> {
  const { files, signal } = host;
  const places = calls.flatMap((call) => (call.failure ? [] : [...call.places.values()]));
  const decisions = new Map<string, FileOutcome>();
  let planned: FileOutcome[] | undefined;
  for (let attempt = 0; attempt < ATTEMPTS;) {
    const failedBefore = countFailed(calls);
    const { written, undecided } = await withFileLocks(places, async () => {
      signal.throwIfAborted();
      if (!planned || !(await isCurrent(files, planned))) planned = await planBatch(calls, (path) => read(files, path));
      const decided = planned.map((file) => carryDecision(file, decisions.get(file.place.absolutePath)));
      const open = planned.filter((_, at) => !decided[at]);
      if (open.length > 0 && host.needsApproval()) return { undecided: open };
      const outcomes = planned.map((file, at) => decided[at] ?? file);
      signal.throwIfAborted();
      if (await writeAll(files, outcomes, calls)) return { written: outcomes };
      planned = undefined;
      return {};
    });
    if (written) return written;
    const failedInPlan = countFailed(calls);
    for (const file of undecided ? await host.approve(undecided, decisions.size === 0) : []) {
      decisions.set(file.place.absolutePath, file);
    }
    if (countFailed(calls) > failedInPlan) planned = undefined;
    if (countFailed(calls) === failedBefore) attempt++;
  }
  const names = new Set(places.map(({ name }) => name));
  throw new ToolError(`${[...names].join(", ")} keeps changing, so nothing was written. Try again.`);
}

/** Keeps every other Tokenfold process of this user from writing the files between the job's reading and writing. */
export async function withFileLocks<T>(files: readonly { absolutePath: string }[], job: () => Promise<T>): Promise<T> {
  const paths = new Set(await Promise.all(files.map(({ absolutePath }) => resolveRealPath(absolutePath))));
  const locks: Lock[] = [];
  try {
    // Every process takes the locks in the same order, which prevents a deadlock.
    for (const path of [...paths].sort()) {
      const name = `tokenfold-${hashContent(`${process.getuid?.()} ${path}`)}.lock`;
      locks.push(await Lock.acquire(join(tmpdir(), name), Infinity));
    }
    return await job();
  } finally {
    for (const lock of locks) lock.release();
  }
}

/** The user's decision holds for a new plan that changes the same lines. Undefined where they have yet to decide. */
function carryDecision(file: FileOutcome, decision: FileOutcome | undefined): FileOutcome | undefined {
  if (file.before === file.proposed) return file;
  if (!decision) return undefined;
  if (decision.after === decision.before) return { ...file, after: file.before };
  if (file.before === decision.before && file.proposed === decision.proposed) return { ...file, after: decision.after };
  const [now, then] = [file, decision].map(({ before, proposed }) => listChangedLines(before, proposed).join("\n"));
  if (now !== then) return undefined;
  if (decision.after === decision.proposed) return file;
  const { text, isClean } = merge(decision.before ?? "", decision.after ?? "", file.before ?? "");
  return isClean ? { ...file, after: text } : undefined;
}

/** Writes all files or none. A file that cannot be written is marked as not editable for the next plan. */
async function writeAll(files: Files, outcomes: FileOutcome[], calls: EditCall[]): Promise<boolean> {
  const done: FileOutcome[] = [];
  for (const file of outcomes.filter(({ before, after }) => before !== after)) {
    const isWritten = await files.replace(file.place.absolutePath, file.before, file.after).catch((error: unknown) => {
      for (const call of calls) if (call.changes(file.place)) call.closeFile(file.place, error);
    });
    if (!isWritten) {
      for (const { place, before, after } of done) await files.replace(place.absolutePath, after, before);
      return false;
    }
    done.unshift(file);
  }
  return true;
}

async function isCurrent(files: Files, planned: FileOutcome[]): Promise<boolean> {
  for (const { place, before } of planned) if ((await files.read(place.absolutePath)) !== before) return false;
  return true;
}

async function read(files: Files, path: string): Promise<string | undefined> {
  const text = await files.read(path);
  if (text !== undefined) await assertDecodedIntact(path, text);
  return text;
}

function countFailed(calls: EditCall[]): number {
  return calls.reduce((sum, { failure, pathErrors }) => sum + pathErrors.size + (failure ? 1 : 0), 0);
}
