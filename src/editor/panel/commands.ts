import * as vscode from "vscode";
import type { EventId } from "../../conversation/measures.ts";
import type { ChatCommand, ChatUpdate } from "../../protocol.ts";
import type { Chat } from "../chat.ts";
import { confirm } from "../report.ts";
import { openSettings } from "../settings/configuration.ts";
import { findFile } from "../workspace.ts";
import { History } from "./history.ts";
import { inputFrom, Mentions } from "./mentions.ts";
import { wholeTextOf } from "./rows.ts";

const EDITOR_COMMANDS = {
  newConversation: "tokenfold.newConversation",
  tryDemo: "tokenfold.runDemo",
  openSettings: "tokenfold.openSettings",
  openFolder: "workbench.action.files.openFolder",
  manageTrust: "workbench.trust.manage",
};

/** Carries out what the user asks for on one page. A failure's message is for the user. */
export class ChatCommands {
  readonly #chat: Chat;
  readonly #post: (update: ChatUpdate) => void;
  readonly #history: History;
  readonly #mentions = new Mentions();

  constructor(chat: Chat, post: (update: ChatUpdate) => void) {
    this.#chat = chat;
    this.#post = post;
    this.#history = new History(chat, post);
  }

  async run(command: ChatCommand): Promise<unknown> {
    const chat = this.#chat;
    const { conversation, session, services } = chat;
    switch (command.type) {
      case "send":
        return this.#send(command.text);
      case "stop":
        return chat.stop();
      case "resume":
        return (await services.ensureReady()) && session?.resume();
      case "retry":
        return (
          (await this.#mayDiscardAfter(command.id)) && (await services.ensureReady()) && session?.retry(command.id)
        );
      case "resend":
        return (await services.ensureReady()) && session?.resend(command.id, await inputFrom(command.text));
      case "withdraw":
        return chat.withdraw(command.text) && this.#post({ type: "unsent", text: command.text });
      case "stopBackground":
        return session?.stopBackground();
      case "openFile":
        return openFile(services.roots(), command.path);
      case "setMode":
        return (await chat.ensureSession()).setMode(command.mode);
      case "restoreCheckpoint": {
        const text = session && (await services.restore(session, command.id));
        return text !== undefined && this.#post({ type: "unsent", text });
      }
      case "showChanges":
        return conversation && services.showRunChanges(conversation, command.id);
      case "answer":
        return chat.approvals.answer(command.id, command.verdict);
      case "reviewEdit":
        return chat.approvals.review(command.id);
      case "copy":
        return vscode.env.clipboard.writeText(command.text);
      case "copyMessage":
        return vscode.env.clipboard.writeText(wholeTextOf(conversation?.events[command.id]));
      case "suggest":
        return this.#post({
          ...command,
          type: "suggestions",
          suggestions: await this.#mentions.suggest(command.query),
        });
      case "attachImage":
        return chat.setAttachments([
          ...chat.attachments,
          { kind: "image", label: command.label, image: command.image },
        ]);
      case "detach":
        return chat.setAttachments(chat.attachments.toSpliced(command.index, 1));
      case "openAgent":
        return chat.showStored(command.id, vscode.l10n.t("Sub-agent: {0}", command.task));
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
      case "openApprovals":
        return openSettings("approvals");
      case "pickModel":
        return services.pickModel();
      default:
        return vscode.commands.executeCommand(EDITOR_COMMANDS[command.type]);
    }
  }

  async #send(text: string): Promise<void> {
    let isLogged = false;
    try {
      isLogged = (await this.#chat.send(await inputFrom(text))) !== undefined;
    } finally {
      if (!isLogged) this.#post({ type: "unsent", text });
    }
  }

  async #mayDiscardAfter(id: EventId): Promise<boolean> {
    if ((this.#chat.view?.history.latestUser ?? id) <= id) return true;
    const question = vscode.l10n.t("Retry from here? Your later messages and their replies are taken back.");
    return confirm(question, vscode.l10n.t("Retry"));
  }
}

async function openFile(roots: string[], name: string): Promise<void> {
  const path = await findFile(roots, name);
  if (path === undefined) throw new Error(vscode.l10n.t("{0} no longer exists.", name));
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(path));
}
