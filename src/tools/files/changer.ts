import type { Approval } from "../../agent/calls/approval.ts";
import { type ToolContext, ToolError, type ToolOutput } from "../../agent/calls/tool.ts";
import type { Rights } from "../../agent/settings.ts";
import { EditCall, type FileOutcome, type EditPlan, selectOutcomes } from "../../changes/plan.ts";
import { runTransaction } from "../../changes/transaction.ts";
import { SeenVersions } from "../../changes/versions.ts";
import { holdsRights, isSecret, launchesPrograms } from "../../files/special-files.ts";
import { refusal } from "../refusal.ts";
import { describeChanges, type Inspectors } from "./change-report.ts";
import type { Workspace, WorkspacePath } from "./workspace.ts";

export interface WrittenFile {
  name: string;
  absolutePath: string;
  text: string;
  /** Reads the file again. A difference counts as seen by the model, so the caller must report it. */
  reread(): Promise<string | undefined>;
}

/**
 * Runs once after a batch of edits is written, as a formatter or a hook does. The model is told the lines that it
 * returns. Before it starts a program it awaits `context.beforeProgram`, so that undo covers what the program changes.
 */
export type AfterWrite = (written: WrittenFile[], context: ToolContext) => Promise<string[]>;

type Call = EditCall<WorkspacePath>;

/** Puts the tools' edits through a transaction, under the user's rights, and tells the model what came of them. */
export class FileChanger {
  readonly versions = new SeenVersions();
  readonly #workspace: Workspace;
  readonly #inspectors: Inspectors;
  readonly #afterWrite?: AfterWrite;

  constructor(workspace: Workspace, inspectors: Inspectors, afterWrite?: AfterWrite) {
    this.#workspace = workspace;
    this.#inspectors = inspectors;
    this.#afterWrite = afterWrite;
  }

  async change(paths: string[], plan: EditPlan, context: ToolContext): Promise<ToolOutput> {
    const call: Call = new EditCall(paths, plan);
    const { joinBatch = (own, commit) => commit([own]) } = context;
    const { calls, files, lines } = await joinBatch(call, (all) => this.#commit(all, context)).catch(
      (error: unknown) => {
        throw call.failure?.error ?? error;
      },
    );
    if (call.failure) throw call.failure.error;
    const report = await describeChanges(selectOutcomes(call, calls, files), files, this.#inspectors, context);
    const isLast = calls.findLast(({ failure }) => !failure) === call;
    return isLast ? { ...report, text: [report.text, ...lines].join("\n") } : report;
  }

  /** Turns the masks in the model's text back into the secrets that the file holds. Throws for any other mask. */
  unmask(text: string, fileText = ""): Promise<string> {
    return this.#workspace.secrets.unmask(text, fileText);
  }

  async #commit(
    calls: Call[],
    context: ToolContext,
  ): Promise<{ calls: Call[]; files: FileOutcome[]; lines: string[] }> {
    const workspace = this.#workspace;
    context.signal.throwIfAborted();
    for (const call of calls) {
      await call.attempt(async () => {
        for (const path of call.paths) {
          await workspace.locateToWrite(path).then(
            (place) => call.places.set(path, place),
            (error: unknown) => call.pathErrors.set(path, error),
          );
        }
        for (const place of call.places.values())
          await workspace.unlock(place, (approval) => context.ask(approval), "edit");
      });
    }
    const files = await runTransaction(calls, {
      files: workspace.files,
      signal: context.signal,
      needsApproval: () => !checkEditRights(listPlaces(calls), workspace.rights()).isGranted,
      approve: (undecided, isFirstQuestion) => this.#approve(undecided, isFirstQuestion, calls, context),
    });
    const written = files.flatMap((file) => this.#noteWritten(file, context) ?? []);
    // The edits are already written, so a failure here must not be reported as a failed edit.
    const lines = await (written.length > 0 ? this.#afterWrite?.(written, context) : undefined)?.catch(
      (error: Error) => [`The step after the edit failed: ${error.message}`],
    );
    return { calls, files, lines: lines ?? [] };
  }

  #noteWritten({ place, before, after }: FileOutcome, { conversation }: ToolContext): WrittenFile | undefined {
    if (after === undefined || after === before) return undefined;
    const { name, absolutePath } = place;
    this.versions.noteWrite(conversation, absolutePath, before, after);
    const reread = async (): Promise<string | undefined> => {
      const text = await this.#workspace.files.read(absolutePath);
      if (text === undefined || text === after) return text;
      this.versions.noteWrite(conversation, absolutePath, after, text);
      this.versions.reformatted.add(absolutePath);
      return text;
    };
    return { name, absolutePath, text: after, reread };
  }

  async #approve(
    undecided: FileOutcome[],
    isFirstQuestion: boolean,
    calls: Call[],
    context: ToolContext,
  ): Promise<FileOutcome[]> {
    const { isOnceOnly } = checkEditRights(listPlaces(calls), this.#workspace.rights());
    const files = undecided.map(({ place: { name, absolutePath }, before, proposed }) => {
      return { path: name, absolutePath, before, after: proposed };
    });
    const approval: Approval = { kind: "edit", files, ...(isOnceOnly && { isOnceOnly }) };
    const verdict = await context.ask(approval);
    if (!verdict.allow) {
      // Rejecting a file that is asked about a second time does not undo the earlier choices on the other files.
      if (!isFirstQuestion) return undecided.map((file) => ({ ...file, after: file.before }));
      refuseCalls(calls, undecided, verdict.reason);
      return [];
    }
    for (const { path, absolutePath } of files) {
      const now = await this.#workspace.locate(absolutePath);
      if (now.absolutePath !== absolutePath) throw new ToolError(`${path} became a link, so nothing was written.`);
    }
    const { kept } = verdict;
    return undecided.map((file, at) => (kept ? { ...file, after: kept[at] ?? file.before } : file));
  }
}

/** Lists a file under every name that it was given, since a rule may cover only one of them. */
function listPlaces(calls: Call[]): WorkspacePath[] {
  return calls.flatMap(({ failure, places }) => (failure ? [] : [...places.values()]));
}

/** Only the last refused call carries the user's reason, so that the model reads it once. */
function refuseCalls(calls: Call[], files: FileOutcome[], reason: string | undefined): void {
  const refused = calls.filter((call) => files.some(({ place }) => call.changes(place)));
  for (const call of refused) {
    const names = files.flatMap(({ place }) => (call.changes(place) ? place.name : [])).join(", ");
    call.failure = { error: refusal(`the change to ${names}`, call === refused.at(-1) ? reason : undefined) };
  }
}

/** Whether the edit needs no approval. `isOnceOnly` means that answering "Always" would not cover these files. */
function checkEditRights(places: WorkspacePath[], { approvals }: Rights): { isGranted: boolean; isOnceOnly: boolean } {
  if (places.some(({ aliases }) => aliases.some(holdsRights))) return { isGranted: false, isOnceOnly: true };
  // Permission to read a secret file is not permission to change it.
  const isOnceOnly = places.some(({ aliases }) => aliases.some((path) => launchesPrograms(path) || isSecret(path)));
  return { isGranted: approvals === "all" || (approvals === "edits" && !isOnceOnly), isOnceOnly };
}
