import { resolve } from "node:path";
import type { Environment } from "../agent/agent.ts";
import { type Stop, stops } from "../agent/stops.ts";
import { copyEarlierWorkspace } from "../changes/copy/earlier.ts";
import { surveyWorkspace } from "../changes/copy/survey.ts";
import { findWaysBack } from "../changes/copy/ways-back.ts";
import { WorkspaceCopy } from "../changes/copy/workspace-copy.ts";
import { formatStamp, listFiles } from "../changes/store/listing.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { describeError } from "../errors.ts";
import { findPathWithin } from "../files/real-path.ts";
import { listInputs } from "../usage/all-runs.ts";
import { computeFigures } from "../usage/figures.ts";
import { Mutex } from "../waiting.ts";
import { ComparisonArchive } from "./archive.ts";
import { findChanges, listDiffering, nameChange } from "./changes.ts";
import { type Comparison, labelSide, nameTrial, type Side, SIDES, type Trial } from "./comparison.ts";
import type { ComparisonDependencies, ComparisonPlan, TrialWorkspace } from "./plan.ts";

const TITLE_CHARS = 60;

export interface ComparisonCallbacks {
  signal: AbortSignal;
  ask: Environment["ask"];
  /** Reports progress. It is given the same object each time, changed in place. */
  onProgress(comparison: Comparison): void;
}

/** Runs both sides at once, each in a copy of the workspace, as often as the plan says. What was run is stored. */
export async function runComparison(
  comparison: Comparison,
  plan: ComparisonPlan,
  dependencies: ComparisonDependencies,
  callbacks: ComparisonCallbacks,
): Promise<Comparison> {
  const { signal } = callbacks;
  let start: WorkspaceCopy | undefined;
  callbacks.onProgress(comparison);
  try {
    const storeDir = dependencies.store.dir;
    start = plan.earlier
      ? await copyEarlierWorkspace(plan.roots, plan.earlier, { assets: dependencies.assets, storeDir, signal })
      : await WorkspaceCopy.create(await surveyWorkspace(plan.roots, storeDir, signal), signal);
    const runner = new Runner(comparison, plan, { ...dependencies, ...callbacks, start });
    for (let sample = 1; sample <= plan.repeat && !signal.aborted; sample++) {
      const trials = await runner.runPair(sample);
      // A wrong key or model would fail every further pair too.
      if (trials.some(({ status, figures }) => status === "error" && figures.calls === 0)) break;
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await start?.remove();
    comparison.status = signal.aborted || comparison.trials.length < 2 * plan.repeat ? "stopped" : "done";
    callbacks.onProgress(comparison);
  }
  if (comparison.trials.length > 0) new ComparisonArchive(dependencies.store.dir).save(comparison);
  return comparison;
}

/** `start` is the workspace as it was when the comparison began. No run works in it. */
type RunnerParts = ComparisonDependencies & ComparisonCallbacks & { start: WorkspaceCopy };

class Runner {
  readonly #comparison: Comparison;
  readonly #plan: ComparisonPlan;
  readonly #parts: RunnerParts;
  /** Two checks at once might want the same port. */
  readonly #checks = new Mutex();
  /** How each run ended, which its status does not say while it is being checked. */
  readonly #endings = new Map<Trial, Trial["status"]>();

  constructor(comparison: Comparison, plan: ComparisonPlan, parts: RunnerParts) {
    this.#comparison = comparison;
    this.#plan = plan;
    this.#parts = parts;
  }

  async runPair(sample: number): Promise<Trial[]> {
    const { start, signal } = this.#parts;
    const comparison = this.#comparison;
    const copies = new Map<Side, WorkspaceCopy>();
    try {
      for (const side of SIDES) copies.set(side, await WorkspaceCopy.create(start.survey, signal, start));
      const before = await this.#stampOriginal();
      comparison.status = "running";
      const trials = await Promise.all([...copies].map(([side, copy]) => this.#runTrial(side, sample, copy)));
      const touched = listDiffering(before, await this.#stampOriginal());
      if (touched.length > 0) comparison.touched = [...new Set([...(comparison.touched ?? []), ...touched])];
      // The user may have turned the sandbox on when it was offered.
      if (comparison.check !== undefined && this.#plan.sides.B.settings().rights.sandbox) {
        const waysBack = await findWaysBack(start.survey, comparison.check);
        if (waysBack.length > 0) comparison.waysBack = waysBack;
      }
      return trials;
    } finally {
      await Promise.all([...copies.values()].map((copy) => copy.remove()));
    }
  }

  /** Fingerprints the user's own files, to detect a run that changes them. It is empty if mounts keep commands out. */
  async #stampOriginal(): Promise<Map<string, string>> {
    const { roots, folders } = this.#parts.start.survey;
    const stamps = new Map<string, string>();
    if (await this.#parts.canMount(folders)) return stamps;
    for (const [folder, root] of roots.entries()) {
      for (const [path, stats] of await this.#listFiles(root))
        stamps.set(nameChange({ folder, path }, roots), formatStamp(stats));
    }
    return stamps;
  }

  /** If the process is killed, what was paid for is in the store, as a comparison that was stopped. */
  #saveProgress(): void {
    const trials = this.#comparison.trials.map((trial): Trial => {
      if (trial.status === "checking") return { ...trial, status: this.#endings.get(trial) ?? "interrupted" };
      return trial.status === "running" ? { ...trial, status: "interrupted" } : trial;
    });
    try {
      new ComparisonArchive(this.#parts.store.dir).save({ ...this.#comparison, status: "stopped", trials });
    } catch {
      // The save at the end reports a store that cannot be written.
    }
  }

  /** Never rejects, so that the other side is not left running. */
  async #runTrial(side: Side, sample: number, copy: WorkspaceCopy): Promise<Trial> {
    const { store, start, signal } = this.#parts;
    const {
      check,
      roots: [project = ""],
    } = this.#plan;
    const conversation = store.create(project);
    const { id } = conversation.header;
    const trial: Trial = {
      side,
      sample,
      conversation: id,
      status: "running",
      figures: computeFigures([]),
      inputs: [],
      changes: [],
    };
    const update = (fields: Partial<Trial>): void => {
      const { events } = conversation;
      Object.assign(trial, { figures: computeFigures(events), inputs: listInputs(events), ...fields });
      this.#saveProgress();
      this.#parts.onProgress(this.#comparison);
    };
    this.#comparison.trials.push(trial);
    conversation.subscribe(({ type }) => {
      if (type === "reply" || type === "spend") update({});
    });
    const name = `${nameTrial(trial, this.#comparison)} · ${labelSide(side, this.#comparison)}`;
    const workspace = this.#createWorkspace(side, name, conversation, copy);
    try {
      const stop = await this.#work(workspace, name);
      // Changes are collected before the check runs, since the files that it writes are not the run's work.
      const changes = await findChanges(start, copy, (root) => this.#listPaths(root, workspace));
      this.#endings.set(trial, stop.reason);
      update({ ...changes, status: check === undefined ? stop.reason : "checking", message: stop.text });
      const isCheckable = check !== undefined && !signal.aborted && trial.inputs.length > 0;
      const outcome = isCheckable
        ? await this.#checks.run(() => this.#parts.runCheck(check, workspace, signal))
        : undefined;
      update({ status: stop.reason, check: signal.aborted ? undefined : outcome });
    } catch (error) {
      update({ status: "error", message: describeError(error) });
    }
    store.close(id);
    return trial;
  }

  async #work(workspace: TrialWorkspace, name: string): Promise<Stop> {
    const { signal } = this.#parts;
    const { task } = this.#plan;
    if (signal.aborted) return stops.stopped();
    const session = this.#parts.openSession(workspace);
    const stop = (): void => void session.stop();
    signal.addEventListener("abort", stop);
    try {
      workspace.conversation.append({
        type: "title",
        text: `${name}: ${task.replaceAll(/\s+/g, " ").slice(0, TITLE_CHARS).toWellFormed()}`,
      });
      return await session.send({ text: workspace.copy.relocate(task) });
    } finally {
      signal.removeEventListener("abort", stop);
      await session.dispose();
    }
  }

  #createWorkspace(side: Side, name: string, conversation: Conversation, copy: WorkspaceCopy): TrialWorkspace {
    const plan = this.#plan;
    const reachesWorkspace = (dir: string): boolean =>
      plan.roots.some(
        (root) => (findPathWithin(root, resolve(dir)) ?? findPathWithin(resolve(dir), root)) !== undefined,
      );
    return {
      conversation,
      roots: copy.roots,
      copy,
      settings() {
        const { rights, caps, ...rest } = plan.sides[side].settings();
        const allowedDirectories = rights.allowedDirectories.filter((dir) => !reachesWorkspace(dir));
        return { ...rest, rights: { ...rights, allowedDirectories }, caps: { ...caps, ...plan.caps } };
      },
      // The cap was stated before the start, so it is never raised.
      ask: async (approval, signal) =>
        approval.kind === "cap" ? { allow: false } : this.#parts.ask({ ...approval, run: name }, signal),
    };
  }

  /** Finds what the run changed, including the ignored files that its own edits named. */
  async #listPaths(root: string, { conversation, roots: [first = ""] }: TrialWorkspace): Promise<string[]> {
    const edited = conversation.events
      .flatMap((event) => (event.type === "result" && event.changes) || [])
      .flatMap(({ path }) => findPathWithin(root, resolve(first, path)) ?? []);
    return [...(await this.#listFiles(root)).keys(), ...edited];
  }

  /** The files that no ignore file covers. Stop does not end this, since what was run is kept. */
  #listFiles(root: string): ReturnType<typeof listFiles> {
    const { assets, store } = this.#parts;
    return listFiles(root, { assets, storeDir: store.dir }, new AbortController().signal);
  }
}
