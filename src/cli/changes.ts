// The commands `changes`, `diff` and `undo`, which are built on src/changes.
import * as l10n from "@vscode/l10n";
import { resolve } from "node:path";
import type { Session } from "../agent/session/session.ts";
import type { RestoreStep, WorkedFile } from "../changes/change-set.ts";
import { type ChangeHistory, splitPlan } from "../changes/history.ts";
import { listRunSpans, listUndoableRestores } from "../changes/spans.ts";
import { Checkpoints } from "../changes/store/checkpoints.ts";
import { listChanges } from "../changes/timeline.ts";
import type { Event } from "../conversation/events.ts";
import type { EventId } from "../conversation/measures.ts";
import { Store } from "../conversation/store.ts";
import { describeError } from "../errors.ts";
import { countChangedLines, listChangedLines } from "../files/diff.ts";
import { readDefault, readSettings } from "../settings/read.ts";
import { Secrets } from "../tools/secrets/secrets.ts";
import { shortenToLine } from "../text.ts";
import { createHeadlessHost, openSession } from "../wiring/session.ts";
import { EXIT_CODES, UsageError } from "./exit-codes.ts";
import { writePatch } from "./patch.ts";
import { resolveWorkspaceFolder } from "./run/input.ts";
import { chooseConversation, type CommandInput, defineCommand, readStoredLog } from "./stored.ts";
import { escapeControls, printError, printStatus } from "./terminal.ts";

const TASK_CHARS = 70;

const cwd = { type: "string", multiple: true } as const;
const SELECTION_FLAGS = { cwd, run: { type: "string" }, file: { type: "string", multiple: true } } as const;

/** A run in the log, from a message to the next stop. `last` is its last event. */
interface LoggedRun {
  run: number;
  task: string;
  last: EventId;
}

/** A stored conversation's runs and checkpoints. They are read without its lock, so a run may be under way. */
interface StoredRuns {
  id: string;
  store: Store;
  roots: string[];
  events: readonly Event[];
  runs: LoggedRun[];
  checkpoints: Checkpoints;
}

export const printChanges = defineCommand(
  "changes [ID] [--json] [--cwd DIR]…",
  { cwd, json: { type: "boolean" } },
  async ({ flags, ...input }) => {
    const stored = await readStoredRuns(input, flags.cwd);
    const runs = [];
    for (const run of stored.runs) {
      const files = (await listFiles(stored, run)).map((file) => ({ path: file.path, change: nameChange(file) }));
      runs.push({ run: run.run, task: run.task, files, uncovered: listUncovered(stored, run) });
    }
    const lines = runs.flatMap(({ run, task, files, uncovered }) => [
      l10n.t("Run {0}: {1}", run, shortenToLine(task, TASK_CHARS)),
      ...files.map(({ path, change }) => `  ${change.padEnd(9)}${path}`),
      ...uncovered.map((name) => `  ${l10n.t("no copy").padEnd(9)}${name}`),
      ...(files.length + uncovered.length > 0 ? [] : [`  ${l10n.t("No file was changed.")}`]),
    ]);
    console.log(flags.json ? JSON.stringify(runs) : escapeControls(lines.join("\n")));
  },
);

export const printDiff = defineCommand(
  "diff [ID] [--run N] [--file PATH]… [--cwd DIR]…",
  SELECTION_FLAGS,
  async ({ flags, ...input }) => {
    const stored = await readStoredRuns(input, flags.cwd);
    const { files, uncovered } = await chooseFiles(stored, flags);
    const secrets = new Secrets(stored.roots, stored.store.dir);
    const masked: string[] = [];
    for (const file of files) {
      const { patch, isMasked } = await writePatch(file, stored.checkpoints, secrets);
      if (isMasked) masked.push(file.path);
      // A patch that goes to a file or a program must keep every byte.
      process.stdout.write(process.stdout.isTTY ? escapeControls(patch) : patch);
    }
    if (masked.length > 0)
      printError(l10n.t("Secrets are masked, so do not apply the patch to these files: {0}", masked.join(", ")));
    if (uncovered.length > 0) printError(l10n.t("Left out, since there is no copy: {0}", uncovered.join(", ")));
  },
);

export const undoChanges = defineCommand(
  "undo [ID] [--run N] [--file PATH]… [--redo] [--dry-run] [--cwd DIR]…",
  { ...SELECTION_FLAGS, redo: { type: "boolean" }, "dry-run": { type: "boolean" } },
  async ({ flags, ...input }) => {
    if (flags.redo && (flags.run ?? flags.file)) throw new UsageError(l10n.t("--redo takes no --run or --file."));
    const stored = await readStoredRuns(input, flags.cwd);
    const chosen = flags.redo ? undefined : await chooseFiles(stored, flags);
    const isDryRun = flags["dry-run"] ?? false;
    const { steps, skipped } = await runOnHistory(stored, input.assets, (history) =>
      undo(history, stored, chosen, isDryRun),
    );
    const uncovered = chosen?.uncovered ?? [];
    for (const step of steps) console.log(escapeControls(await describeStep(step, stored.checkpoints, isDryRun)));
    if (skipped.length > 0) {
      printError(
        l10n.t(
          "Left as they are, since the same lines have changed again or they cannot be written: {0}",
          skipped.join(", "),
        ),
      );
    }
    if (uncovered.length > 0) printError(l10n.t("Not undone, since there is no copy: {0}", uncovered.join(", ")));
    if (skipped.length + uncovered.length > 0) return EXIT_CODES.error;
    if (steps.length === 0) printStatus(l10n.t("There is nothing to undo."));
  },
);

/** Lists the files that changed since the event `start`. Without checkpoints, only the model's edits are known. */
export async function listChangedFiles({ conversation, changes }: Session, start: EventId): Promise<string[]> {
  const events = conversation.events.slice(start);
  const files: { path: string }[] = events.flatMap((event) => (event.type === "result" ? (event.changes ?? []) : []));
  try {
    if (changes && events.length > 0) files.push(...(await changes.listRun(conversation.events.length - 1)));
  } catch (error) {
    printError(l10n.t("Only edits are listed as changes: {0}", describeError(error)));
  }
  return [...new Set(files.map(({ path }) => path))].sort();
}

async function readStoredRuns(
  { words, store, assets }: Omit<CommandInput<never>, "flags">,
  folders?: string[],
): Promise<StoredRuns> {
  const given = folders?.map(resolveWorkspaceFolder);
  const id = await chooseConversation(store, words, given?.[0]);
  const { header, events } = await readStoredLog(store, id);
  const roots = given ?? [resolveWorkspaceFolder(header.project)];
  return {
    id,
    store,
    roots,
    events,
    runs: listRuns(events),
    checkpoints: new Checkpoints({ roots, storeDir: store.dir, assets }),
  };
}

function listRuns(events: readonly Event[]): LoggedRun[] {
  const runs: LoggedRun[] = [];
  let open: LoggedRun | undefined;
  for (const event of events) {
    if (!open && (event.type === "user" || event.type === "request")) {
      // A resumed run has no message of its own.
      open = {
        run: runs.length + 1,
        task: event.type === "user" ? event.text : (runs.at(-1)?.task ?? ""),
        last: event.id,
      };
      runs.push(open);
    }
    if (open) open.last = event.id;
    if (event.type === "stop") open = undefined;
  }
  return runs;
}

function listFiles({ checkpoints, events }: StoredRuns, run: LoggedRun): Promise<WorkedFile[]> {
  return listChanges(checkpoints, listRunSpans(events, run.last));
}

/** Names what the run changed, or may have changed, that no checkpoint can restore. */
function listUncovered({ events }: StoredRuns, run: LoggedRun): string[] {
  const names = listRunSpans(events, run.last).flatMap(({ id, from: snapshot, uncovered, during: command }) => {
    if (snapshot) return uncovered;
    // No copy was made at all, so the name is that of the command, or else of the file that was edited.
    if (command) return l10n.t("what was changed by {0}", command);
    const start = events[id];
    return start?.type === "start" && start.subject ? start.subject : [];
  });
  return [...new Set(names)];
}

async function chooseFiles(
  stored: StoredRuns,
  flags: { run?: string; file?: string[] },
): Promise<{ run: LoggedRun; files: WorkedFile[]; uncovered: string[] }> {
  const run = flags.run === undefined ? stored.runs.at(-1) : stored.runs.find((each) => String(each.run) === flags.run);
  if (!run) throw new UsageError(l10n.t("There is no such run. tokenfold changes lists them."));
  const all = await listFiles(stored, run);
  const named = flags.file?.map((name) => {
    const file = all.find(({ path, absolutePath }) => path === name || absolutePath === resolve(name));
    if (!file) throw new UsageError(l10n.t("Run {0} did not change {1}.", run.run, name));
    return file;
  });
  return { run, files: named ?? all, uncovered: named ? [] : listUncovered(stored, run) };
}

function nameChange({ before, after }: WorkedFile): string {
  return before === undefined ? "added" : after === undefined ? "deleted" : "modified";
}

/** An undo is logged, so it needs the conversation's lock and a session. It calls no model. */
async function runOnHistory<Result>(
  { id, store, roots }: StoredRuns,
  assets: string,
  act: (history: ChangeHistory) => Promise<Result>,
): Promise<Result> {
  const settings = readSettings({ provider: "demo", model: "none" }, readDefault);
  const session = openSession({
    ...createHeadlessHost(store, assets),
    conversation: await store.open(id),
    roots,
    settings: () => settings,
    ask: async () => ({ allow: false }),
  });
  try {
    return await act(session.changes as ChangeHistory);
  } finally {
    await session.dispose();
    store.close(id);
  }
}

/**
 * Reverts the `chosen` files. For `--redo`, `chosen` is undefined and the latest undo is reverted instead. Returns the
 * steps that it took, or would take.
 */
async function undo(
  history: ChangeHistory,
  { events }: StoredRuns,
  chosen: { run: LoggedRun; files: WorkedFile[] } | undefined,
  isDryRun: boolean,
): Promise<{ steps: RestoreStep[]; skipped: string[] }> {
  const latest = listUndoableRestores(events).find(({ undoes }) => undoes === undefined)?.id ?? -1;
  if (!chosen && latest < 0) throw new UsageError(l10n.t("Nothing has been undone."));
  const { safe, left } = splitPlan(
    await (chosen ? history.planTakingBackRun(chosen.run.last, chosen.files) : history.planUndo(latest)),
  );
  const { skipped } = isDryRun
    ? { skipped: [] as string[] }
    : await (chosen ? history.take(safe) : history.undo(latest, safe));
  return { steps: safe.filter(({ path }) => !skipped.includes(path)), skipped: [...left, ...skipped] };
}

/** Names the command that was running when the file changed, since another program may have made the change. */
async function describeStep(step: RestoreStep, { files }: Checkpoints, isDryRun: boolean): Promise<string> {
  const { path, absolutePath, before, after, during: command } = step;
  const restored = isDryRun ? l10n.t("Would restore {0}", path) : l10n.t("Restored {0}", path);
  const deleted = isDryRun ? l10n.t("Would delete {0}", path) : l10n.t("Deleted {0}", path);
  const [old, now] = await Promise.all(
    [before, after].map(async (side) => (side ? files.readText(absolutePath, side) : "")),
  );
  const counts = old === undefined || now === undefined ? undefined : countChangedLines(listChangedLines(old, now));
  return [
    after === undefined ? deleted : restored,
    counts && `+${counts.added} -${counts.removed}`,
    command && l10n.t("(changed during: {0})", shortenToLine(command, TASK_CHARS)),
  ]
    .filter(Boolean)
    .join("  ");
}
