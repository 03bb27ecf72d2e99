import * as l10n from "@vscode/l10n";
import { accessSync, constants } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname, extname } from "node:path";
import { parseArgs } from "node:util";
import { removeAbandonedCopies } from "../changes/copy/workspace-copy.ts";
import { applyChanges } from "../compare/apply.ts";
import { ComparisonArchive } from "../compare/archive.ts";
import { nameChange } from "../compare/changes.ts";
import { type Comparison, labelSide, nameTrial, SIDES } from "../compare/comparison.ts";
import { type ComparisonFormat, exportComparison, formatAsJson, maskComparison } from "../compare/export.ts";
import { describeCost, describeUnapplied, reportComparison } from "../compare/report.ts";
import { type ComparisonPlan, prepareComparison } from "../compare/plan.ts";
import { runComparison } from "../compare/run.ts";
import { Store } from "../conversation/store.ts";
import { shortenToLine } from "../text.ts";
import { Secrets } from "../tools/secrets/secrets.ts";
import { LIMITS } from "../limits.ts";
import { THIS_MODEL } from "../settings/setting.ts";
import { createComparisonDependencies } from "../wiring/compare.ts";
import { createHeadlessHost } from "../wiring/session.ts";
import { EXIT_CODES, UsageError } from "./exit-codes.ts";
import { createTerminalApprovals } from "./run/approvals.ts";
import { formatOptionLines, OWN_FLAGS, declareText } from "./run/flags.ts";
import { readStandardInput, resolveWorkspaceFolder } from "./run/input.ts";
import { type FlagValues, listOptions, listSettingFlags } from "./run/setting-flags.ts";
import { checkSettings, readFlagSettings } from "./run/settings.ts";
import { askOnTerminal, escapeControls, formatLocalTime, printStatus, whileStoppable } from "./terminal.ts";

/** How many of the last lines of a failed check's output are shown. */
const CHECK_LINES = 12;

const { cwd, store, yes, quiet, help } = OWN_FLAGS;

const COMPARE_FLAGS = {
  check: declareText("COMMAND", "Run it in each copy at the end; exit code 0 means solved"),
  against: {
    ...declareText("[OPTION=]VALUE", "What sets A apart: a preset (default: off), or any option, as in model=M"),
    multiple: true,
  },
  repeat: declareText("N", `Run each side N times, at most ${LIMITS.compareRepeats}, for a spread`),
  out: declareText("FILE", "Also write the result, with the diffs, to a .md or .json file"),
  json: { type: "boolean", help: "Print the result as JSON" },
  list: { type: "boolean", help: "List the stored comparisons" },
  show: declareText("ID", "Print a stored comparison instead of running one"),
  apply: declareText("RUN", "With --show: make the changes of A or B (with --repeat: A1, B2…) in the workspace"),
  "mcp-config": OWN_FLAGS["mcp-config"],
  cwd,
  store,
  yes,
  quiet,
  help,
} as const;

type CompareFlags = ReturnType<typeof parseArgs<{ options: typeof COMPARE_FLAGS }>>["values"] & FlagValues;

export async function compareRuns(args: string[], assets: string): Promise<number> {
  const { values: flags, positionals } = parseCompareFlags(args);
  const store = new Store(flags.store);
  const archive = new ComparisonArchive(store.dir);
  await removeAbandonedCopies();
  if (flags.help || flags.list) {
    console.log(escapeControls(flags.help ? formatCompareHelp() : await formatList(archive, flags)));
    return EXIT_CODES.done;
  }
  if ((flags.show === undefined) === (positionals.length === 0) || (flags.apply !== undefined && !flags.show)) {
    throw new UsageError(`${l10n.t("Give a task, or --show ID with or without --apply.")}\n\n${formatCompareHelp()}`);
  }
  // A wrong `--out` is refused now, before anything is spent.
  const out = flags.out === undefined ? undefined : { file: flags.out, format: chooseFormat(flags.out) };
  const comparison = flags.show ? await archive.read(flags.show) : await compare(positionals, flags, store, assets);
  if (!comparison) return EXIT_CODES.stopped;
  const masked = await maskComparison(comparison, new Secrets(comparison.roots, store.dir));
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
  const { runCost, runTokens } = sides.B.settings().caps;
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

  const dependencies = createComparisonDependencies(createHeadlessHost(store, assets));
  const comparison = await prepareComparison(plan, dependencies);
  printStatus(describeCost(comparison));
  const mustAsk = !flags.yes && process.stdin.isTTY && process.stderr.isTTY;
  if (mustAsk && !/^y(es)?$/i.test(await askOnTerminal(l10n.t("Start? y = yes, n = no:")))) return undefined;

  const ask = createTerminalApprovals({ input: process.stdin, output: process.stderr });
  const onProgress = flags.quiet ? () => {} : createProgressPrinter();
  return whileStoppable((signal) => runComparison(comparison, plan, dependencies, { signal, ask, onProgress }));
}

/** Returns a function that prints the totals of the current A and B runs whenever they change. */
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
  else printStatus(l10n.t("Files changed in {0}: {1}.", comparison.roots.join(", "), length));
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

function parseCompareFlags(args: string[]): { values: CompareFlags; positionals: string[] } {
  return parseArgs({ args, options: { ...listOptions(), ...COMPARE_FLAGS }, allowPositionals: true });
}

function formatCompareHelp(): string {
  return [
    l10n.t('Usage: tokenfold compare "TASK" [options]'),
    "",
    l10n.t("Runs the task twice, each time in a scratch copy: A with preset off, and B with your options."),
    "",
    '  tokenfold compare "Fix the failing test" --check "npm test" --max-run-cost 0.5 --provider P --model M --yes',
    "  tokenfold compare --show ID --apply B",
    "",
    ...formatOptionLines(COMPARE_FLAGS),
    "",
    l10n.t("It also takes the model, saving, rights and cap options of tokenfold run. A cap holds for each run."),
  ].join("\n");
}

function readRepeat({ repeat = "1" }: CompareFlags): number {
  const count = /^\d+$/.test(repeat.trim()) ? Number(repeat) : 0;
  if (count >= 1 && count <= LIMITS.compareRepeats) return count;
  throw new UsageError(
    l10n.t('--repeat must be a whole number from 1 to {0}, not "{1}".', LIMITS.compareRepeats, repeat),
  );
}

/** Side B takes its settings from the flags. Side A takes the same, with the changes that `--against` names. */
function readSides(flags: CompareFlags, env: NodeJS.ProcessEnv): ComparisonPlan["sides"] {
  const changes = parseAgainst(flags.against ?? ["off"]);
  const isOtherModel = "model" in changes || "provider" in changes || "base-url" in changes;
  const dropped = [
    ...(isOtherModel ? listSettingFlags().filter(({ path }) => path.includes(THIS_MODEL)) : []).map(({ name }) => name),
    ...(isOtherModel ? ["context-window"] : []),
    ...("provider" in changes ? ["base-url"] : []),
    // Preset `off` is the baseline, so it must not inherit `--enable` or `--disable`.
    ...(String(changes.preset).toLowerCase() === "off" ? ["enable", "disable"] : []),
  ];
  const kept = Object.fromEntries(Object.entries(flags).filter(([name]) => !dropped.includes(name)));
  const b = readFlagSettings(flags, env);
  const own = readFlagSettings({ ...kept, ...changes }, env);
  const a = { ...own, rights: b.rights };
  const others = Object.keys(changes).filter((name) => name !== "preset" && name !== "model");
  // These labels are stored, so a value that could hold a key, such as a header or a URL, is left out.
  const labelOption = (name: string): string =>
    /^[\w.-]*$/.test(String(changes[name])) ? `${name}=${String(changes[name])}` : name;
  if (JSON.stringify(a) === JSON.stringify(b) && !flags.against) {
    throw new UsageError(l10n.t("Both sides would use preset off. Give --preset or --against."));
  }
  return {
    A: { settings: () => a, options: others.map(labelOption).join(" ") || undefined },
    B: { settings: () => b },
  };
}

function parseAgainst(items: string[]): FlagValues {
  const args = items.map((item) => (item.includes("=") ? `--${item}` : `--preset=${item}`));
  const options = listOptions();
  const unknown = items.find((item) => item.includes("=") && !Object.hasOwn(options, item.split("=")[0] ?? ""));
  if (unknown) throw new UsageError(l10n.t('--against "{0}" names no option of tokenfold run.', unknown));
  return { ...parseArgs({ args, options }).values };
}
