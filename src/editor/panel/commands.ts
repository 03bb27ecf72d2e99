import * as vscode from "vscode";
import { identifyImage, type UserInput } from "../../agent/session/input.ts";
import type { EventId } from "../../conversation/measures.ts";
import type { ChatCommand, ToPanel } from "../../protocol.ts";
import type { Chat } from "../chat.ts";
import { confirm } from "../report.ts";
import { openSettings } from "../settings.ts";
import { insertAtCursor, loadThemeColours, openPlace } from "./editors.ts";
import { HistoryPresenter } from "./history.ts";
import { MentionCompleter, resolveInput } from "./mentions.ts";
import { locateFiles } from "./paths.ts";
import { readWholeText } from "./rows.ts";
import { runShortcut, suggestShortcuts } from "./shortcuts.ts";
import { mergeIntoWorkspace } from "./worktrees.ts";
import { findReview, forkChat, restoreChat, showChanges, withdrawMessage } from "../chat-actions.ts";

const EDITOR_COMMANDS = {
  newConversation: "tokenfold.newConversation",
  pickEffort: "tokenfold.selectEffort",
  tryDemo: "tokenfold.runDemo",
  openSettings: "tokenfold.openSettings",
  openFolder: "workbench.action.files.openFolder",
  manageTrust: "workbench.trust.manage",
};

/** Carries out what the user asks for on one page. A failure's message is for the user. */
export class ChatCommands {
  readonly #chat: Chat;
  readonly #post: (update: ToPanel) => void;
  readonly #history: HistoryPresenter;
  readonly #mentions: MentionCompleter;
  readonly #runningActions = new Set<string>();

  constructor(chat: Chat, post: (update: ToPanel) => void) {
    this.#chat = chat;
    this.#post = post;
    this.#mentions = new MentionCompleter(chat.services, chat.draft);
    this.#history = new HistoryPresenter(chat, post);
  }

  async run(command: ChatCommand): Promise<unknown> {
    const chat = this.#chat;
    const { conversation, session, services } = chat;
    switch (command.type) {
      case "send":
        return this.#deliver(command.text, (input) => chat.send(input));
      case "stop":
        return chat.stop();
      case "resume":
        return (await services.ensureReady()) && session?.resume();
      case "retry":
        return this.#runOnce(command.id, () => this.#retry(command.id));
      case "resend":
        return this.#runOnce(command.id, () => this.#resend(command.id, command.text));
      case "carryOutPlan":
        if (chat.mode !== "plan") return undefined;
        chat.setMode("act");
        return chat.send({ text: vscode.l10n.t("Carry out the plan.") });
      case "withdraw":
        return withdrawMessage(chat, command.text) && this.#post({ type: "unsent", text: command.text });
      case "stopBackground":
        return session?.stopBackground(command.name);
      case "openFile":
        return openPlace(chat.roots, conversation, command.path);
      case "findFiles":
        return this.#findFiles(command.names);
      case "insert":
        return insertAtCursor(command.text);
      case "loadTokenColours":
        return this.#post({ type: "tokenColours", colours: await loadThemeColours(command.theme) });
      case "setMode":
        return chat.setMode(command.mode);
      case "restoreCheckpoint": {
        const text = await restoreChat(chat, command.id);
        return text !== undefined && this.#post({ type: "unsent", text });
      }
      case "fork": {
        const text = await forkChat(chat, command.id);
        return text !== undefined && this.#post({ type: "unsent", text });
      }
      case "dismissActiveFile":
        return chat.draft.dismissActiveFile();
      case "closeHistory":
        return this.#history.dispose();
      case "stopConversation":
        return chat.conversations.get(command.id)?.session.stop();
      case "showChanges":
        return showChanges(chat, command.id);
      case "answer":
        return chat.approvals.answer(command.id, command.verdict);
      case "answerInWords":
        return this.#deliver(command.text, (input) => this.#answerWith(command.id, input));
      case "choose":
        return findReview(chat, command.review)?.choose(command.part, command.choice);
      case "showReview": {
        const review = findReview(chat, command.review);
        return review && services.reviews.show(review);
      }
      case "endRunReview":
        return chat.afterRun?.end();
      case "copy":
        return vscode.env.clipboard.writeText(command.text);
      case "copyMessage":
        return vscode.env.clipboard.writeText(readWholeText(conversation?.events[command.id]));
      case "suggest":
        return this.#post({
          ...command,
          type: "suggestions",
          suggestions: await (command.sign === "/"
            ? suggestShortcuts(chat, command.query)
            : this.#mentions.suggest(command.query)),
        });
      case "attachImage":
        return chat.draft.setAttachments([
          ...chat.draft.attachments,
          { kind: "image", label: command.label, image: identifyImage(command.label, command.image.base64) },
        ]);
      case "attachFiles":
        return command.uris.forEach((uri) =>
          chat.draft.addMention({ kind: "path", path: vscode.Uri.parse(uri).fsPath }),
        );
      case "detach":
        return chat.draft.setAttachments(chat.draft.attachments.toSpliced(command.index, 1));
      case "openAgent":
        return chat.showAgent(command.id, vscode.l10n.t("Sub-agent: {0}", command.task));
      case "leaveReadOnly":
        return chat.leaveReadOnly();
      case "reopen":
        return conversation && this.#history.open(conversation.header.id);
      case "listConversations":
        return this.#history.list(command.query);
      case "openConversation":
        return this.#history.open(command.id);
      case "renameConversation":
        return this.#history.rename(command.id, command.title);
      case "deleteConversation":
        return this.#history.delete(command.id);
      case "acceptEdits":
        return chat.rights.acceptEdits(command.isOn);
      case "revoke":
        return chat.rights.revoke(command.right);
      case "openApprovals":
        return openSettings("approvals");
      case "mend":
        return services.applyModelFix(command.fix);
      case "pickModel":
        return vscode.commands.executeCommand(
          services.destination(chat.mode)?.isPlanModel ? "tokenfold.selectPlanModel" : "tokenfold.selectModel",
        );
      case "mergeWorktree":
        return this.#runOnce(-1, () => mergeIntoWorkspace(chat));
      default:
        return vscode.commands.executeCommand(EDITOR_COMMANDS[command.type]);
    }
  }

  /** Asks before a conversation of another project is opened. */
  mayOpen(id: string): Promise<boolean> {
    return this.#history.confirmOpen(id);
  }

  dispose(): void {
    this.#history.dispose();
  }

  /** Runs a `/` command, or passes the message and its mentions to `send`. Unused text returns to the message box. */
  async #deliver(text: string, send: (input: UserInput) => Promise<unknown>): Promise<void> {
    let unused = text;
    try {
      const rest = await runShortcut(this.#chat, text, this.#post);
      const input = rest === undefined ? await resolveInput(text, this.#chat.draft) : undefined;
      unused = rest ?? (input && (await send(input)) !== undefined ? "" : text);
    } finally {
      if (unused) this.#post({ type: "unsent", text: unused });
    }
  }

  /**
   * Answers a pending question with typed text, which becomes the answer or the reason for a refusal. It is sent as a
   * message if it has files or a `/` shortcut, or if some hunks were already accepted.
   */
  async #answerWith(id: number, input: UserInput): Promise<unknown> {
    const chat = this.#chat;
    const pending = chat.approvals.pending.get(id);
    const isQuestion = pending?.approval.kind === "question";
    const words = input.text.trim();
    const isPlain = chat.draft.attachments.length === 0 && !input.mentions?.length && !words.startsWith("/");
    if (pending && !pending.review?.has("kept") && isPlain) {
      chat.approvals.answer(id, isQuestion ? { allow: true, answer: words } : { allow: false, reason: words });
      return true;
    }
    const verdict = isQuestion ? ({ allow: true, answer: words } as const) : ({ allow: false } as const);
    // The message is queued first, or the next request would leave without it.
    const watch = chat.onDidProgress(() => {
      if (chat.run?.queued.some(({ text }) => text === input.text)) chat.approvals.answer(id, verdict);
    });
    return chat.send(input).finally(() => watch.dispose());
  }

  async #resend(id: EventId, text: string): Promise<unknown> {
    const input = await resolveInput(text, this.#chat.draft);
    return input && (await this.#chat.services.ensureReady()) && this.#chat.session?.resend(id, input);
  }

  async #retry(id: EventId): Promise<unknown> {
    const { services, session } = this.#chat;
    return (await this.#mayDiscardAfter(id)) && (await services.ensureReady()) && session?.retry(id);
  }

  /** Ignores a repeat of an action that is still running, as from a double click. */
  async #runOnce(id: EventId, action: () => Promise<unknown>): Promise<void> {
    const key = `${this.#chat.currentId} ${id}`;
    if (this.#runningActions.has(key)) return;
    this.#runningActions.add(key);
    await action().finally(() => this.#runningActions.delete(key));
  }

  async #findFiles(names: string[]): Promise<void> {
    const files = await locateFiles(this.#chat.roots, this.#chat.conversation?.events ?? [], names);
    this.#post({ type: "files", names: names.filter((_, index) => files[index] !== undefined) });
  }

  async #mayDiscardAfter(id: EventId): Promise<boolean> {
    if ((this.#chat.view?.history.latestUser ?? id) <= id) return true;
    const question = vscode.l10n.t("Retry from here? Your later messages and their replies are taken back.");
    return confirm(question, vscode.l10n.t("Retry"));
  }
}
