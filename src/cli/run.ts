import * as l10n from "@vscode/l10n";
import type { UserInput } from "../agent/session/input.ts";
import type { Session } from "../agent/session/session.ts";
import { type Stop, stops } from "../agent/stops.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { Store } from "../conversation/store.ts";
import { createHeadlessHost, openSession } from "../wiring/session.ts";
import { listChangedFiles } from "./changes.ts";
import { EXIT_CODES, explainError, UsageError } from "./exit-codes.ts";
import { createTerminalApprovals, createTerminalSignIn } from "./run/approvals.ts";
import { CommandLineCheck } from "./run/check.ts";
import { describeResult, describeTotals, printEvent, type RunResult, streamEvents } from "./run/result.ts";
import { checkWorkspacePaths, readTask, resolveWorkspaceFolder } from "./run/input.ts";
import { parseFlags, type RunFlags, writeRunHelp } from "./run/flags.ts";
import { showProgress } from "./run/progress.ts";
import { checkSettings, readFlagSettings } from "./run/settings.ts";
import { completeId, findLatestId } from "./stored.ts";
import { escapeControls, printError, printStatus, whileStoppable } from "./terminal.ts";

const EXCLUSIVE_FLAGS = [
  ["plan", "act"],
  ["resume", "continue"],
  ["json", "json-stream"],
] as const;

export async function runTask(args: string[], assets: string): Promise<number> {
  try {
    const { values: flags, positionals } = parseFlags(args);
    if (!flags.help) return await run(flags, positionals, assets);
    console.log(writeRunHelp());
    return EXIT_CODES.done;
  } catch (error) {
    // Parsing the flags may be what failed, so the raw arguments decide whether JSON is printed.
    const flags = { json: args.includes("--json"), "json-stream": args.includes("--json-stream") };
    printJson(describeResult(stops.error(explainError(error))), flags);
    throw error;
  }
}

async function run(flags: RunFlags, words: string[], assets: string): Promise<number> {
  const conflict = EXCLUSIVE_FLAGS.find((names) => names.every((name) => flags[name] !== undefined));
  if (conflict) throw new UsageError(l10n.t("Give --{0} or --{1}, not both.", ...conflict));
  const check = CommandLineCheck.read(flags);
  const settings = readFlagSettings(flags, process.env);
  await checkSettings(settings);
  const givenRoots = flags.cwd?.map(resolveWorkspaceFolder);
  const task = await readTask(words, flags);
  const store = new Store(flags.store);
  const conversation = await openConversation(store, givenRoots?.[0] ?? process.cwd(), flags);
  try {
    const roots = givenRoots ?? [resolveWorkspaceFolder(conversation.header.project)];
    checkWorkspacePaths(flags, roots);
    const last = conversation.events.at(-1);
    // Opening a damaged log appends a notice before any listener is subscribed, so it is printed here.
    if (last?.type === "notice") printError(last.text);
    let lackedApproval = false;
    const session = openSession({
      ...createHeadlessHost(store, assets),
      conversation,
      roots,
      settings: () => settings,
      ask: createTerminalApprovals({ input: process.stdin, output: process.stderr }, () => (lackedApproval = true)),
      mcpSignIn: createTerminalSignIn(),
      checkpoints: !flags["no-checkpoints"],
      check,
    });
    const printsJson = flags.json || flags["json-stream"];
    const streamsReplies = !flags.quiet && !printsJson && process.stdout.isTTY && process.stderr.isTTY;
    if (!flags.quiet) showProgress(session, streamsReplies);
    if (flags["json-stream"]) streamEvents(conversation);
    const start = conversation.nextId;
    const stop = await whileStoppable((signal) => runSession(session, task, flags, signal)).catch(stops.error);
    const changedFiles = await listChangedFiles(session, start);
    const result = describeResult(stop, {
      conversation,
      start,
      changedFiles,
      lackedApproval,
      check: check?.result ?? null,
    });
    printJson(result, flags);
    if (result.answer && !printsJson && !streamsReplies) console.log(escapeControls(result.answer));
    printEnding(result, conversation, flags);
    return EXIT_CODES[result.status];
  } finally {
    store.close(conversation.header.id);
  }
}

async function openConversation(store: Store, project: string, flags: RunFlags): Promise<Conversation> {
  if (flags.continue) return store.open(await findLatestId(store, project));
  return flags.resume === undefined ? store.create(project) : store.open(await completeId(store, flags.resume));
}

async function runSession(
  session: Session,
  task: UserInput | undefined,
  flags: RunFlags,
  signal: AbortSignal,
): Promise<Stop> {
  signal.addEventListener("abort", () => void session.stop());
  try {
    if (flags.plan || flags.act) session.setMode(flags.plan ? "plan" : "act");
    for (const path of flags.pin ?? []) await session.pinFile(path);
    if (signal.aborted) return stops.stopped();
    return await (task ? session.send(task) : session.resume());
  } finally {
    await session.dispose();
  }
}

function printJson(result: RunResult, flags: Pick<RunFlags, "json" | "json-stream">): void {
  if (flags["json-stream"]) printEvent({ type: "end", ...result });
  else if (flags.json) console.log(JSON.stringify(result));
}

function printEnding(
  { status, message, changedFiles }: RunResult,
  conversation: Conversation,
  { quiet }: RunFlags,
): void {
  if (status !== "done") printError(message);
  if (quiet || !conversation.events.some((event) => event.type === "user")) return;
  const { id } = conversation.header;
  if (changedFiles.length > 0) {
    printStatus(l10n.t("Changed files: {0}. See them with: tokenfold diff {1}", changedFiles.length, id.slice(0, 8)));
  }
  printStatus(describeTotals(conversation));
  if (status !== "done") printStatus(l10n.t("To go on, give the options again with --resume {0}", id));
}
