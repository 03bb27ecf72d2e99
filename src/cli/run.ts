import * as l10n from "@vscode/l10n";
import type { Input } from "../agent/session/input.ts";
import type { Session } from "../agent/session/session.ts";
import { type Stop, stops } from "../agent/stops.ts";
import { localShaper } from "../context/index.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { defaultStoreDir, Store } from "../conversation/store.ts";
import { keyFromEnvironment } from "../models/environment.ts";
import { openSession } from "../wiring/session.ts";
import { EXIT_CODES, explain, UsageError } from "./exit-codes.ts";
import { fullId } from "./ids.ts";
import { grant, terminalApprovals } from "./run/approvals.ts";
import { checkWorkspacePaths, workspaceFolder } from "./run/files.ts";
import { type Flags, parseFlags, runHelp } from "./run/flags.ts";
import { terminalSignIn } from "./run/mcp-config.ts";
import { showProgress } from "./run/progress.ts";
import { resultOf, totalsLine } from "./run/result.ts";
import { checkSettings, settingsFrom } from "./run/settings.ts";
import { taskFrom } from "./run/task.ts";
import { harmless, printError, printStatus } from "./terminal.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export async function runCommand(args: string[], assets: string): Promise<number> {
  try {
    const { values: flags, positionals } = parseFlags(args);
    if (!flags.help) return await run(flags, positionals, assets);
    console.log(runHelp());
    return EXIT_CODES.done;
  } catch (error) {
    // The flags may be what could not be parsed.
    if (args.includes("--json")) console.log(JSON.stringify(resultOf(stops.error(explain(error)))));
    throw error;
  }
}

async function run(flags: Flags, words: string[], assets: string): Promise<number> {
  if (flags.plan && flags.act) throw new UsageError(l10n.t("Give --plan or --act, not both."));
  const task = await taskFrom(words, flags);
  const settings = settingsFrom(flags, process.env);
  await checkSettings(settings);
  const given = flags.cwd?.map(workspaceFolder);
  const store = new Store(flags.store ?? defaultStoreDir());
  const conversation =
    flags.resume === undefined
      ? store.create(given?.[0] ?? process.cwd())
      : await store.open(await fullId(store, flags.resume));
  try {
    const roots = given ?? [workspaceFolder(conversation.header.project)];
    checkWorkspacePaths(flags, roots);
    const last = conversation.events.at(-1);
    // Opening a damaged log ends it with a notice, before anything listens.
    if (last?.type === "notice") printError(last.text);
    const session = openSession({
      conversation,
      store,
      roots,
      assets,
      shaper: localShaper(assets),
      settings: () => settings,
      ask: terminalApprovals({ input: process.stdin, output: process.stderr }),
      remember: (approval) => grant(settings.rights, approval),
      mcpSignIn: terminalSignIn(),
      keyFor: (model) => keyFromEnvironment(model, process.env),
      checkpoints: !flags["no-checkpoints"],
    });
    const streams = !flags.quiet && !flags.json && process.stdout.isTTY && process.stderr.isTTY;
    if (!flags.quiet) showProgress(session, streams);
    const runStart = conversation.nextId;
    const stop = await drive(session, task, flags).catch(stops.error);
    const result = resultOf(stop, conversation, runStart);
    if (flags.json) console.log(JSON.stringify(result));
    else if (result.answer && !streams) console.log(harmless(result.answer));
    printEnding(stop, conversation, flags);
    return EXIT_CODES[stop.reason];
  } finally {
    store.close(conversation.header.id);
  }
}

async function drive(session: Session, task: Input | undefined, flags: Flags): Promise<Stop> {
  let isStopped = false;
  const stop = (): void => {
    if (isStopped) process.exit(EXIT_CODES.stopped);
    isStopped = true;
    void session.stop();
  };
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  try {
    if (flags.plan || flags.act) session.setMode(flags.plan ? "plan" : "act");
    for (const path of flags.pin ?? []) await session.pinFile(path);
    if (isStopped) return stops.stopped();
    return await (task ? session.send(task) : session.resume());
  } finally {
    await session.dispose();
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
  }
}

function printEnding(stop: Stop, conversation: Conversation, { quiet }: Flags): void {
  if (stop.reason !== "done") printError(stop.text);
  if (quiet || !conversation.events.some((event) => event.type === "user")) return;
  printStatus(totalsLine(conversation));
  if (stop.reason === "done") return;
  printStatus(l10n.t("To go on, give the options again with --resume {0}", conversation.header.id));
}
