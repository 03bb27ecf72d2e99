import * as l10n from "@vscode/l10n";
import { version } from "../../package.json";
import { EXIT_CODES, chooseExitCode, explainError, UsageError } from "./exit-codes.ts";
import { printError } from "./terminal.ts";

type Command = (args: string[], assets: string) => Promise<number>;

const COMMANDS = new Map<string, () => Promise<Command>>([
  ["run", async () => (await import("./run.ts")).runTask],
  ["acp", async () => (await import("./acp.ts")).serveEditors],
  ["compare", async () => (await import("./compare.ts")).compareRuns],
  ["check", async () => (await import("./check.ts")).checkEndpoint],
  ["replay", async () => (await import("./replay.ts")).replayLog],
  ["export", async () => (await import("./export.ts")).exportLog],
  ["report", async () => (await import("./report.ts")).writeReport],
  ["changes", async () => (await import("./changes.ts")).printChanges],
  ["diff", async () => (await import("./changes.ts")).printDiff],
  ["undo", async () => (await import("./changes.ts")).undoChanges],
  ["rights", async () => (await import("./rights.ts")).printRights],
  ["list", async () => (await import("./list.ts")).printConversations],
]);

function formatHelp(): string {
  return [
    l10n.t("Usage: tokenfold COMMAND [options]"),
    "",
    `  run "TASK"     ${l10n.t("Run the agent on a task, or resume a conversation")}`,
    `  acp            ${l10n.t("Serve another editor or Harbor over the Agent Client Protocol")}`,
    `  compare "TASK" ${l10n.t("Run a task with and without saving, and set the two side by side")}`,
    `  check          ${l10n.t("Try a model's endpoint, and report what works")}`,
    `  replay FILE    ${l10n.t("Show what Tokenfold would have sent for another agent's log")}`,
    `  export [ID]    ${l10n.t("Write a row per request as JSONL or CSV, or a trajectory for Harbor")}`,
    `  report [ID]    ${l10n.t("Write a conversation's timeline as one HTML page")}`,
    `  changes [ID]   ${l10n.t("List the files that each run changed")}`,
    `  diff [ID]      ${l10n.t("Print a run's changes as a patch")}`,
    `  undo [ID]      ${l10n.t("Take back a run's changes")}`,
    `  rights         ${l10n.t("List or revoke what was allowed always")}`,
    `  list [WORDS]   ${l10n.t("List or search stored conversations")}`,
    "",
    l10n.t("Without an ID, a command takes the latest conversation in the current folder."),
    l10n.t("tokenfold COMMAND --help lists a command's options, and tokenfold --version prints the version."),
  ].join("\n");
}

async function dispatch([name, ...args]: string[], assets: string): Promise<number> {
  if (name === undefined) throw new UsageError(`${l10n.t("Give a command.")}\n\n${formatHelp()}`);
  const load = COMMANDS.get(name);
  if (load) return (await load())(args, assets);
  if (name === "help" && args[0] !== undefined) return dispatch([args[0], "--help"], assets);
  if (["--version", "-v"].includes(name)) console.log(version);
  else if (["--help", "-h", "help"].includes(name)) console.log(formatHelp());
  else throw new UsageError(`${l10n.t('There is no command "{0}".', name)}\n\n${formatHelp()}`);
  return EXIT_CODES.done;
}

/** Runs the command that the arguments name, and returns its exit code. `assets` is the build's folder. */
export async function main(args: string[], assets: string): Promise<number> {
  try {
    return await dispatch(args, assets);
  } catch (error) {
    printError(explainError(error));
    return chooseExitCode(error);
  }
}
