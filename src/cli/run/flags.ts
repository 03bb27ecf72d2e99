import * as l10n from "@vscode/l10n";
import { parseArgs } from "node:util";
import { PROVIDERS } from "../../agent/settings.ts";
import { STRATEGIES } from "../../conversation/measures.ts";
import { KEY_VARIABLE, PROVIDER_FACTS } from "../../models/providers.ts";

const text = (value: string, help: () => string) => ({ type: "string", value, help }) as const;
const list = (value: string, help: () => string) => ({ type: "string", multiple: true, value, help }) as const;
const toggle = (help: () => string) => ({ type: "boolean", value: "", help }) as const;

const FLAGS = {
  provider: text("P", () => PROVIDERS.filter((provider) => provider !== "vscode-lm").join(", ")),
  "base-url": text("URL", () => l10n.t("The endpoint, if not the provider's own")),
  model: text("M", () => l10n.t("The model's id")),
  "context-window": text("N", () => l10n.t("The model's window in tokens")),
  "max-output": text("N", () => l10n.t("Tokens kept free for a reply")),
  "request-timeout": text("SECONDS", () => l10n.t("How long the endpoint may stay silent")),
  "tokens-per-minute": text("N", () => l10n.t("A rate limit shared by all runs on this store")),
  "parse-text-calls": toggle(() => l10n.t("Take tool calls that the model writes as text")),
  "summary-model": text("M", () => l10n.t("Another model to write summaries")),
  "summary-provider": text("P", () => l10n.t("Its provider, if not the main one")),
  "summary-base-url": text("URL", () => l10n.t("Its endpoint, if not the main one")),

  preset: text("P", () => l10n.t("off, balanced (the default) or lean")),
  enable: list("STRATEGY", () => l10n.t("Switch on one of: {0}", STRATEGIES.join(", "))),
  disable: list("STRATEGY", () => l10n.t("Switch one of those off")),
  "result-tokens": text("N", () => l10n.t("The budget of a command's output or a search")),
  "file-tokens": text("N", () => l10n.t("A larger file is sent as head, tail and outline")),
  "range-tokens": text("N", () => l10n.t("The most that a requested range may take")),
  "fold-threshold": text("SHARE", () => l10n.t("The share of the window, 0.1 to 1, that forces a fold")),

  cwd: list("DIR", () => l10n.t("The workspace; repeat it for more folders")),
  store: text("DIR", () => l10n.t("Where conversations are kept")),
  resume: text("ID", () => l10n.t("Go on with a conversation, with or without a new task")),
  attach: list("PATH", () => l10n.t("Send a file or folder with the task")),
  image: list("FILE", () => l10n.t("Send an image with the task")),
  pin: list("FILE", () => l10n.t("Keep a file whole and up to date in every request")),
  plan: toggle(() => l10n.t("Only read, and answer with a plan")),
  act: toggle(() => l10n.t("Leave plan mode when resuming")),
  "mcp-config": text("FILE", () => l10n.t("MCP servers, as JSON")),
  shell: text("SHELL", () => l10n.t("The shell that runs commands")),
  "command-timeout": text("SECONDS", () => l10n.t("How long a command may run")),
  "no-checkpoints": toggle(() => l10n.t("Take no snapshots of the workspace")),

  yes: { ...toggle(() => l10n.t("The same as --approvals all")), short: "y" },
  approvals: text("LEVEL", () => l10n.t("ask (the default), edits or all")),
  allow: list("RULE", () => l10n.t("Run matching commands without asking")),
  deny: list("RULE", () => l10n.t("Never run matching commands")),
  "allow-mcp": list("SERVER/TOOL", () => l10n.t("Call an MCP tool without asking")),
  "allow-dir": list("DIR", () => l10n.t("Allow a folder outside the workspace")),

  "max-steps": text("N", () => l10n.t("Pause after this many requests")),
  "max-run-cost": text("AMOUNT", () => l10n.t("Cap this run's cost")),
  "max-run-tokens": text("N", () => l10n.t("Cap this run's tokens")),
  "max-day-cost": text("AMOUNT", () => l10n.t("Cap today's cost over the whole store")),
  "max-day-tokens": text("N", () => l10n.t("Cap today's tokens over the whole store")),
  "price-input": text("AMOUNT", () => l10n.t("Per million tokens, like the other prices")),
  "price-output": text("AMOUNT", () => l10n.t("The price of output")),
  "price-cache-read": text("AMOUNT", () => l10n.t("The price of cached input")),
  "price-cache-write": text("AMOUNT", () => l10n.t("The price of writing to the cache")),
  currency: text("CODE", () => l10n.t("Of the prices and caps, such as USD or CNY")),

  json: toggle(() => l10n.t("Print one JSON object instead of the answer")),
  quiet: { ...toggle(() => l10n.t("Print no progress")), short: "q" },
  help: { ...toggle(() => l10n.t("Print this help")), short: "h" },
} as const;

type Parsed = ReturnType<typeof parseArgs<{ options: typeof FLAGS; allowPositionals: true }>>;
export type Flags = Parsed["values"];

export function parseFlags(args: string[]): Parsed {
  return parseArgs({ args, options: FLAGS, allowPositionals: true });
}

export function runHelp(): string {
  const headings: Partial<Record<string, string>> = {
    provider: l10n.t("Model"),
    preset: l10n.t("Saving tokens"),
    cwd: l10n.t("Workspace and task"),
    yes: l10n.t("Rights"),
    "max-steps": l10n.t("Caps and prices"),
    json: l10n.t("Output"),
  };
  const rows = Object.entries(FLAGS).flatMap(([name, flag]) => {
    const usage = `--${name}${"short" in flag ? `, -${flag.short}` : ""} ${flag.value}`;
    const row = `  ${usage.padEnd(28)}${flag.help()}`;
    return headings[name] ? ["", headings[name], row] : [row];
  });
  const keys = new Set(Object.values(PROVIDER_FACTS).flatMap(({ keyVariable }) => keyVariable ?? []));
  return [
    l10n.t('Usage: tokenfold run "TASK" [options]    (a task of - is read from standard input)'),
    "",
    '  tokenfold run "Fix the failing test" --provider anthropic --model MODEL',
    '  tokenfold run "Fix the failing test" --base-url http://127.0.0.1:8080/v1 --model MODEL --yes --json',
    ...rows,
    "",
    l10n.t("Environment"),
    `  ${l10n.t("The key, for any endpoint: {0}", KEY_VARIABLE)}`,
    `  ${l10n.t("A provider's own key: {0}", [...keys].join(", "))}`,
    `  ${l10n.t("Defaults for options: {0}", "TOKENFOLD_PROVIDER, TOKENFOLD_BASE_URL, TOKENFOLD_MODEL, TOKENFOLD_STORE")}`,
  ].join("\n");
}
