import * as l10n from "@vscode/l10n";
import { parseArgs } from "node:util";
import { KEY_VARIABLE, PROVIDER_FACTS } from "../../agent/model/providers.ts";
import { SECTIONS } from "../../settings/table.ts";
import { type FlagValues, type CliOption, listOptions, formatOption } from "./setting-flags.ts";

export const declareText = (value: string, help: string) => ({ type: "string", value, help }) as const;
const declareList = (value: string, help: string) => ({ type: "string", multiple: true, value, help }) as const;
const declareSwitch = (help: string) => ({ type: "boolean", help }) as const;

/** The flags of `run` that are not derived from a setting. The others are in setting-flags.ts. */
export const OWN_FLAGS = {
  cwd: declareList("DIR", "The workspace (default: the current folder)"),
  store: declareText("DIR", "Where conversations are kept (default: ~/.tokenfold)"),
  resume: declareText("ID", "Go on with a conversation, with or without a new task; the start of its id is enough"),
  continue: { ...declareSwitch("Go on with the latest conversation in the workspace"), short: "c" },
  attach: declareList(
    "PATH",
    "Send a file or folder with the task, by its path in the workspace; - waits for standard input",
  ),
  pin: declareList("FILE", "Keep a file whole and up to date in every request, by its path in the workspace"),
  image: declareList("FILE", "Send a PNG, JPEG, GIF or WebP with the task"),
  plan: declareSwitch("Only read, and answer with a plan"),
  act: declareSwitch("Leave plan mode when resuming"),
  yes: { ...declareSwitch("The same as --approvals all; deny rules and caps still hold"), short: "y" },
  check: declareText(
    "COMMAND",
    "Run this when the model has finished; a failure goes back to it, and the last result decides the exit code",
  ),
  "check-retries": declareText("N", "How often a failed check goes back to the model (default: 3)"),
  "mcp-config": declareText("FILE", "MCP servers, as JSON"),
  "no-checkpoints": declareSwitch(
    "Take no snapshots; a sub-agent's report then misses files that its commands changed",
  ),
  json: declareSwitch("Print one JSON object instead of the answer"),
  "json-stream": declareSwitch("Print a line of JSON for each thing that happens, and the object of --json last"),
  quiet: { ...declareSwitch("Print no progress and no totals"), short: "q" },
  help: { ...declareSwitch("Print this help"), short: "h" },
} as const;

export type RunFlags = ReturnType<typeof parseArgs<{ options: typeof OWN_FLAGS }>>["values"] & FlagValues;

export function parseFlags(args: string[]): { values: RunFlags; positionals: string[] } {
  return parseArgs({ args, options: { ...listOptions(), ...OWN_FLAGS }, allowPositionals: true });
}

export function formatOptionLines(options: Record<string, CliOption>): string[] {
  return Object.entries(options).map(([name, option]) => `  ${formatOption(name, option).padEnd(27)} ${option.help}`);
}

export function writeRunHelp(): string {
  const keys = new Set(Object.values(PROVIDER_FACTS).flatMap(({ keyVariable }) => keyVariable ?? []));
  return [
    l10n.t('Usage: tokenfold run "TASK" [options]    (a task of - is read from standard input)'),
    "",
    '  tokenfold run "Fix the failing test" --provider anthropic --model MODEL',
    '  git diff | tokenfold run "Review this diff" --plan',
    '  tokenfold run "Fix the failing test" --base-url http://127.0.0.1:8080/v1 --model MODEL --yes --json',
    "",
    l10n.t("Workspace, task and output (an option shown with … can be repeated)"),
    ...formatOptionLines(OWN_FLAGS),
    ...Object.values(SECTIONS).flatMap(({ en, settings }) => [
      "",
      en,
      ...formatOptionLines(listOptions(Object.keys(settings))),
    ]),
    "",
    l10n.t("Environment"),
    `  ${l10n.t("The key, for any endpoint: {0}", KEY_VARIABLE)}`,
    `  ${l10n.t("A provider's own key: {0}", [...keys].join(", "))}`,
    `  ${l10n.t("Defaults for options: {0}", "TOKENFOLD_PROVIDER, TOKENFOLD_BASE_URL, TOKENFOLD_MODEL, TOKENFOLD_STORE")}`,
    `  ${l10n.t("As their own tools read them: {0}", "OLLAMA_HOST, ANTHROPIC_AUTH_TOKEN with ANTHROPIC_BASE_URL")}`,
  ].join("\n");
}
