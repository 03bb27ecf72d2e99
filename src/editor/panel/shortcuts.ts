// What `/` offers at the start of the message box.
import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import {
  BUILT_IN_PREFIX,
  describeUnknownShortcut,
  findBuiltIn,
  nameBuiltIn,
  splitShortcut,
  unquotePath,
} from "../../agent/session/shortcuts.ts";
import type { Suggestion, ToPanel } from "../../protocol.ts";
import type { Chat } from "../chat.ts";
import { pinFile } from "../dashboard/commands.ts";
import { confirm } from "../report.ts";

const MAX_SUGGESTIONS = 50;

type Post = (update: ToPanel) => void;

interface BuiltIn {
  detail: () => string;
  /** `rest` is the text after the name. Returns what to leave in the message box: "hello" after `/new hello`. */
  run: (rest: string, chat: Chat, post: Post) => Promise<string>;
}

const command =
  (name: string): BuiltIn["run"] =>
  async (rest) => {
    await vscode.commands.executeCommand(`tokenfold.${name}`);
    return rest;
  };

const BUILT_IN = new Map<string, BuiltIn>([
  ["new", { detail: () => l10n.t("Start a new conversation"), run: command("newConversation") }],
  ["worktree", { detail: () => l10n.t("Start a conversation in a git worktree"), run: command("newInWorktree") }],
  ["fold", { detail: () => l10n.t("Fold what is finished"), run: command("foldNow") }],
  ["pin", { detail: () => l10n.t("Send a file whole in every request"), run: pin }],
  ["model", { detail: () => l10n.t("Choose a model"), run: command("selectModel") }],
  ["compare", { detail: () => l10n.t("Run a task with and without saving"), run: compare }],
]);

/** Commands first, then skills and saved prompts; within them, the names that start with the query. */
export async function suggestShortcuts({ services }: Chat, query: string): Promise<Suggestion[]> {
  // Until a model is set, only the commands are of use.
  const shortcuts = await services.shortcuts().catch(() => []);
  const all: Suggestion[] = [
    ...[...BUILT_IN].map(([name, { detail }]): Suggestion => ({
      kind: "command",
      name: nameBuiltIn(name, shortcuts),
      detail: detail(),
    })),
    ...shortcuts.map(({ kind, name, description }) => ({ kind, name, detail: description })),
  ];
  const wanted = query.toLowerCase();
  const rank = ({ name }: Suggestion): number => (name === wanted ? 0 : name.startsWith(wanted) ? 1 : 2);
  return all
    .filter(({ name }) => name.includes(wanted))
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MAX_SUGGESTIONS);
}

/**
 * Runs the command that the text names, and returns what goes back to the message box. Undefined: the text is to be
 * sent, as a skill, a saved prompt or plain words.
 */
export async function runShortcut(chat: Chat, text: string, post: Post): Promise<string | undefined> {
  const { name, rest } = splitShortcut(text);
  if (name === "") return undefined;
  const shortcuts = await chat.services.shortcuts().catch(() => []);
  const builtIn = findBuiltIn(BUILT_IN, name, shortcuts);
  if (builtIn) return builtIn.run(rest, chat, post);
  // `/review` is a prompt for the model, not a command. It is among `shortcuts`, unless those could not be listed.
  const known = [...BUILT_IN.keys(), "review", ...shortcuts.map((each) => each.name)];
  const hint = describeUnknownShortcut(name.replace(BUILT_IN_PREFIX, ""), known);
  return hint === undefined || (await confirm(hint, l10n.t("Send as Plain Text"))) ? undefined : text;
}

async function compare(task: string, _: Chat, post: Post): Promise<string> {
  post({ type: "dashboard/compare-form", task });
  return "";
}

async function pin(rest: string, chat: Chat): Promise<string> {
  if (rest === "") await pinFile(chat);
  else await (await chat.ensureSession()).pinFile(unquotePath(rest));
  return "";
}
