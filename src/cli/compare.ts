import * as l10n from "@vscode/l10n";
import { accessSync, constants } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname, extname } from "node:path";
import { createInterface } from "node:readline/promises";
import { removeAbandonedCopies } from "../changes/copy/workspace-copy.ts";
import { applyChanges } from "../compare/apply.ts";
import { ComparisonArchive } from "../compare/archive.ts";
import { nameChange } from "../compare/changes.ts";
import { type Comparison, labelSide, nameTrial, SIDES } from "../compare/comparison.ts";
import { type ComparisonFormat, exportComparison, formatAsJson, maskComparison } from "../compare/export.ts";
import { describeCost, describeUnapplied, reportComparison } from "../compare/report.ts";
import { type ComparisonPlan, prepareComparison, runComparison } from "../compare/run.ts";
import { localShaper } from "../context/index.ts";
import { findDefaultStoreDir, Store } from "../conversation/store.ts";
import { readEnvironmentKey } from "../models/environment.ts";
import { Secrets } from "../tools/secrets/secrets.ts";
import { createComparisonDependencies } from "../wiring/compare.ts";
import { type CompareFlags, writeCompareHelp, parseCompareFlags, readRepeat, readSides } from "./compare/flags.ts";
import { EXIT_CODES, UsageError } from "./exit-codes.ts";
import { createTerminalApprovals } from "./run/approvals.ts";
import { resolveWorkspaceFolder } from "./run/files.ts";
import { checkSettings } from "./run/settings.ts";
import { readStandardInput } from "./run/task.ts";
import { escapeControls, formatLocalTime, shortenToLine, printStatus, whileStoppable } from "./terminal.ts";

/** The end of a failed check's output that the terminal shows. */
const CHECK_LINES = 12;

export async function compareRuns(args: string[], assets: string): Promise<number> {
  const { values: flags, positionals } = parseCompareFlags(args);
  const store = new Store(flags.store ?? findDefaultStoreDir());
  const archive = new ComparisonArchive(store.dir);
  await removeAbandonedCopies();
  if (flags.help || flags.list) {
    console.log(escapeControls(flags.help ? writeCompareHelp() : await formatList(archive, flags)));
    return EXIT_CODES.done;
  }
  if ((flags.show === undefined) === (positionals.length === 0) || (flags.apply !== undefined && !flags.show)) {
    throw new UsageError(`${l10n.t("Give a task, or --show ID with or without --apply.")}\n\n${writeCompareHelp()}`);
  }
  // A wrong `--out` is refused now, before anything is spent.
  const out = flags.out === undefined ? undefined : { file: flags.out, format: chooseFormat(flags.out) };
  const comparison = flags.show ? await archive.read(flags.show) : await compare(positionals, flags, store, assets);
  if (!comparison) return EXIT_CODES.stopped;
  const masked = await maskComparison(comparison, new Secrets(comparison.roots));
  if (flags.apply !== undefined) await apply(comparison, flags.apply, store);
  else console.log(flags.json ? formatAsJson(masked) : escapeControls(formatResult(comparison, flags)));
  if (out) await writeFile(out.file, exportComparison(masked, out.format));
  const unfinished = comparison.trials.find(({ status }) => status !== "done")?.status;
  if (flags.show || (!unfinished && comparison.status === "done")) return EXIT_CODES.done;
  return unfinished && unfinished !== "running" && unfinished !== "checking"
    ? EXIT_CODES[unfinished]
    : EXIT_CODES.stopped;
}

/** Runs a new comparison. It returns undefined if the user declined to start it. */
async function compare(
  words: string[],
  flags: CompareFlags,
  store: Store,
  assets: string,
): Promise<Comparison | undefined> {
  const task = words.join(" ") === "-" ? await readStandardInput() : words.join(" ");
  if (task.trim() === "") throw new UsageError(l10n.t("The task is empty. Say what you want done."));
  const sides = readSides(flags, process.env);
  for (const side of SIDES) await checkSettings(sides[side].settings());
  const {
    caps: { runCost, runTokens },
  } = sides.B.settings();
  if (flags.check?.trim() === "") throw new UsageError(l10n.t("--check is empty. Give a command, or leave it out."));
  const roots = (flags.cwd ?? ["."]).map(resolveWorkspaceFolder);
  const plan: ComparisonPlan = {
    task,
    check: flags.check,
    roots,
    sides,
    repeat: readRepeat(flags),
    caps: { runCost, runTokens },
  };

  const dependencies = createComparisonDependencies({
    store,
    assets,
    shaper: localShaper(assets),
    findKey: (model) => readEnvironmentKey(model, process.env),
  });
  const comparison = await prepareComparison(plan, dependencies);
  printStatus(describeCost(comparison));
  if (!flags.yes && process.stdin.isTTY && process.stderr.isTTY && !(await isConfirmed())) return undefined;

  const ask = createTerminalApprovals({ input: process.stdin, output: process.stderr });
  const onProgress = flags.quiet ? () => {} : createProgressPrinter();
  return whileStoppable((signal) => runComparison(comparison, plan, dependencies, { signal, ask, onProgress }));
}

async function isConfirmed(): Promise<boolean> {
  const lines = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const answer = await lines.question(`${l10n.t("Start? y = yes, n = no:")} `).finally(() => lines.close());
  return /^y(es)?$/i.test(answer.trim());
}

/** A line with the totals of the pair under way, whenever they have grown. */
function createProgressPrinter(): (comparison: Comparison) => void {
  let last = "";
  return (comparison) => {
    const totals = comparison.trials.slice(-2).map((trial) => {
      const { totalTokens, calls } = trial.figures;
      return l10n.t(
        "{0}: {1} tokens, request {2}",
        nameTrial(trial, comparison),
        totalTokens.toLocaleString("en"),
        calls,
      );
    });
    const line = comparison.status === "copying" ? l10n.t("Copying the workspace.") : totals.join("   ");
    if (line !== last) printStatus(line);
    last = line;
  };
}

function formatResult(comparison: Comparison, { store }: CompareFlags): string {
  const { findings, rows } = reportComparison(comparison);
  const table = [["", ...SIDES.map((side) => `${side}: ${labelSide(side, comparison)}`)], ...rows];
  const widths = [0, 1, 2].map((column) => Math.max(...table.map((row) => row[column]?.length ?? 0)));
  const formatRow = (row: string[]): string =>
    row
      .map((cell, column) => (column === 0 ? cell.padEnd(widths[0] ?? 0) : cell.padStart(widths[column] ?? 0)))
      .join("   ");
  const files = comparison.trials.map((trial) => {
    const names = trial.changes.map(
      (change) => `${nameChange(change, comparison.roots)} +${change.added} -${change.removed}`,
    );
    const failure = trial.check?.passed === false ? trial.check.output.split("\n").slice(-CHECK_LINES) : [];
    const changed = `${nameTrial(trial, comparison)}: ${names.join(", ") || l10n.t("No file was changed.")}`;
    return [changed, ...failure.map((line) => `  | ${line}`)].join("\n");
  });
  const next = l10n.t(
    "To read the diffs: tokenfold compare --show {0} --out result.md. To take one: add --apply {1}.",
    comparison.id.slice(0, 8) + (store ? ` --store ${JSON.stringify(store)}` : ""),
    nameTrial({ side: "B", sample: 1 }, comparison),
  );
  if (comparison.trials.length === 0) return findings.join("\n");
  return [...table.map(formatRow), "", ...files, "", ...findings, next].join("\n");
}

async function apply(comparison: Comparison, name: string, store: Store): Promise<void> {
  const names = comparison.trials.map((trial) => nameTrial(trial, comparison));
  const trial = comparison.trials[names.indexOf(name.trim().toUpperCase())];
  if (!trial) throw new UsageError(l10n.t('--apply must be one of {0}, not "{1}".', names.join(", "), name));
  describeUnapplied(trial, comparison).forEach((line) => printStatus(line));
  const { length } = await applyChanges(trial.changes, comparison.roots, store.dir);
  if (length === 0 && trial.changes.length > 0) printStatus(l10n.t("Already applied. No file was changed."));
  else printStatus(l10n.t("Changed {0} files in {1}.", length, comparison.roots.join(", ")));
}

async function formatList(archive: ComparisonArchive, { json }: CompareFlags): Promise<string> {
  const list = await archive.list();
  if (json) return JSON.stringify(list);
  const lines = list.map(({ id, startedAt, task, arms, roots }) => {
    const time = formatLocalTime(startedAt);
    return `${id}  ${time}  ${roots[0]}  ${SIDES.map((side) => labelSide(side, { arms })).join(" / ")}  ${shortenToLine(task, 60)}`;
  });
  return lines.join("\n") || l10n.t("No comparison is stored.");
}

function chooseFormat(file: string): ComparisonFormat {
  const format = extname(file).slice(1).toLowerCase();
  if (format !== "md" && format !== "json")
    throw new UsageError(l10n.t('--out must end in .md or .json, not "{0}".', file));
  try {
    accessSync(dirname(file), constants.W_OK);
  } catch {
    throw new UsageError(l10n.t("Cannot write {0}. Give --out a file in a folder that you can write to.", file));
  }
  return format;
}
