import type { ReplayReport } from "../cli/replay.ts";
import { OWN_FLAGS } from "../cli/run/flags.ts";
import type { RunResult } from "../cli/run/result.ts";
import { formatOption, listSettingFlags } from "../cli/run/setting-flags.ts";
import { createPolicy } from "../context/index.ts";
import type { Setting, SettingSection } from "../settings/setting.ts";
import { SECTIONS } from "../settings/table.ts";
import { type Command, COMMANDS } from "./commands.ts";

const code = (text: string | number | boolean): string => `\`${text}\``;

/** docs/settings.md, before formatting. */
export function writeReference(): string {
  const own = Object.entries(OWN_FLAGS).map(([name, flag]) => [code(formatOption(name, flag)), flag.help]);
  return [
    ...writeIntroduction(),
    ...Object.values(SECTIONS).flatMap(writeSection),
    "## Presets",
    "A preset supplies the defaults for these settings. `off` ignores the token budgets unless you switch on a strategy. With `economy`, a file that the model reads comes as an outline [sooner](tools.md#reading-and-searching), unless you set `fileTokens`.",
    writePresets(),
    "## Other flags of run",
    writeTable(["Flag", "Meaning"], own),
    "## What --json prints",
    "`run` prints its object however it ends, after a wrong option or Ctrl-C too. `usage`, `cost` and `toolCalls` cover the whole conversation.",
    writeFields("run", RUN_FIELDS),
    writeFields("replay", REPLAY_FIELDS),
    "`list` prints an array of `{id, title, project, updatedAt, messages}`, with `problem` where a log is damaged or cannot be read.",
    "`changes` prints an array of `{run, task, files, uncovered}`. Each file is `{path, change}`, where `change` is `added`, `modified` or `deleted`. `uncovered` lists changed files that have no checkpoint copy.",
    "`rights` prints an array of `{kind, rule, scope}`. `kind` is `command`, `mcp`, `web`, `edits` or `sandbox`, and `scope` is `project` or `everywhere`.",
    "`check` prints `{model, findings, notices, charges}`. A finding has a `subject` and a `status` of `works`, `limited` or `fails`, and may have a `detail` and a `fix`. Each charge has one request's `usage`.",
    "`compare` prints `{version, id, startedAt, task, check, roots, repeat, caps, arms, status, trials}`, where `arms` describes the sides `A` and `B`. Each trial is one run, as `{side, sample, conversation, status, message, figures, inputs, changes, unapplied, check}`. Its `figures` include `usage`, `cost` and `totalTokens`, `inputs` holds each request's input tokens, and `check` is `{passed, output}`. Three more fields appear if a run [could reach your own files](compare.md#the-copies): `waysBack` lists files through which the check might test them, `openLinks` lists links out of the copy, and `touched` lists your files that changed. `compare --list` prints an array of `{id, startedAt, task, arms, roots}`.",
    "## Commands",
    "The palette lists these under **Tokenfold:**, some only while an approval or edit review is pending.",
    Object.entries(COMMANDS).map(writeCommand).join("\n"),
  ].join("\n\n");
}

function writeIntroduction(): string[] {
  const workspaceSettings = Object.values(SECTIONS)
    .flatMap(({ settings }: SettingSection) => Object.entries(settings))
    .filter(([, { scope }]) => scope === "any")
    .map(([name]) => code(name));
  return [
    "<!-- Written by `npm run generate`, from src/settings and src/manifest. -->",
    "# Settings, flags and commands",
    'The editor reads settings, such as `"tokenfold.preset": "lean"`, and changes apply from the next step of a run. [The command line](command-line.md) reads flags instead, such as `--preset lean`. A flag shown with … can be repeated. [How it saves](how-it-saves.md) explains trimming and folding.',
    `A workspace can set only ${new Intl.ListFormat("en-GB").format(workspaceSettings)}. The rest are read from your user settings alone, so that a repository cannot change your endpoint, rights or caps.`,
  ];
}

function writeCommand([name, { en, keybinding, does }]: [string, Command]): string {
  const keys = keybinding && code(keybinding.key);
  const names = [code(`tokenfold.${name}`), keys].filter(Boolean).join(", ");
  return `- **${en}** (${names})${does ? ` ${does}.` : ""}`;
}

function writeSection({ en, settings }: SettingSection): string[] {
  return [`## ${en}`, ...Object.entries(settings).flatMap(([name, setting]) => writeEntry(name, setting))];
}

function writeEntry(name: string, setting: Setting): string[] {
  const flags = listSettingFlags().filter((flag) => flag.setting === name);
  const [whole] = flags.length === 1 ? flags : [];
  const values = flags.find(({ path }) => path.length === 0)?.shape.enum;
  const facts = [
    values && !setting.choices && `Values: ${values.map((value) => code(String(value))).join(", ")}.`,
    setting.default !== undefined && `Default: ${code(setting.default)}.`,
    whole && `Flag: ${code(formatOption(whole.name, whole))}.`,
  ];
  const items = [
    ...Object.entries(setting.choices ?? {}).map(([choice, { en }]) => `- ${code(choice)}: ${en}`),
    ...(whole ? [] : flags.map((flag) => `- ${code(formatOption(flag.name, flag))}: ${flag.help}.`)),
  ];
  // The settings editor links `#tokenfold.name#`.
  const meaning = setting.en.replace(/`#(.+?)#`/g, "`$1`");
  return [`### ${code(`tokenfold.${name}`)}`, meaning, items.join("\n"), facts.filter(Boolean).join(" ")];
}

function writePresets(): string {
  const budgets = ["resultTokens", "fileTokens", "rangeTokens", "foldThreshold"] as const;
  const rows = (["off", "balanced", "lean"] as const)
    .map((preset) => createPolicy(preset))
    .map((policy) => [
      code(policy.preset),
      ...budgets.map((budget) => policy[budget].toLocaleString("en")),
      [...policy.strategies].join(", "),
    ]);
  return writeTable(["Preset", ...budgets.map(code), "Strategies"], rows);
}

function writeFields(command: string, meanings: Record<string, string>): string {
  return writeTable(
    [`Field of ${code(command)}`, "Meaning"],
    Object.entries(meanings).map(([name, meaning]) => [code(name), meaning]),
  );
}

function writeTable(heads: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [heads, heads.map(() => "---"), ...rows].map(line).join("\n");
}

// What each field of `--json` means.

const RUN_FIELDS: Record<keyof RunResult, string> = {
  id: "The conversation, or `null` if none was started",
  status: "Why the run ended: see the [exit codes](command-line.md#exit-codes)",
  usage: "`{input, cacheRead, cacheWrite, output}` in tokens. The four do not overlap",
  runUsage: "The part of `usage` since this command started",
  estimated: "Whether Tokenfold counted some tokens itself, because the provider reported none",
  cost: 'By currency, as in `{"USD": 0.04}`, or `null` if any price is unknown',
  toolCalls: "The number of tool calls",
  refusedCalls: "This run's calls that were not allowed, as `{tool, subject, reason}`",
  changedFiles: "The files that this run's edits and commands changed. What a command did to ignored files is left out",
  check: "`{command, exitCode, attempts}` for the last attempt of `--check`, or `null` if none was made",
  message: "Why the run stopped, in words",
  answer: "The text of the last reply",
};

const REPLAY_FIELDS = {
  preset: "The preset",
  calls: "The number of requests",
  toolCalls: "The number of tool calls",
  folds: "The number of folds",
  totalTokens: "What Tokenfold would have used, estimated",
  inputTokens: "The input tokens in that total",
  usage: "The same tokens, split like `usage` above",
  cost: "What that would have cost",
  baselineTokens: "`totalTokens` without compression",
  saved: "The saving, as `{tokens, money}`",
  savedBy: "The saving, by strategy",
  meanInputFirst10: "The mean input of the first ten requests",
  meanInputLast5: "The mean input of the last five",
  tokensPerToolCall: "Tokens used for each tool call",
  formatTokens: "Tokens of the other agent's line numbers and markup, excluded from both totals",
  recorded: "`{replies, usage}` as the log states them, if it does",
  skipped: "The number of records left out, by reason",
} satisfies Partial<Record<keyof ReplayReport, string>>;
