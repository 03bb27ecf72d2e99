import * as vscode from "vscode";
import type { Session } from "../../agent/session/session.ts";
import { View } from "../../context/index.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { DashboardAction, DashboardUpdate, Finding } from "../../protocol.ts";
import type { Choices } from "../../usage/advisor/finding.ts";
import { reportOf, spendingOf } from "../../usage/all-runs.ts";
import type { Chat } from "../chat.ts";
import { analyses } from "./analyze.ts";
import { configure, exportConversation, foldNow, pinFile } from "./commands.ts";
import { openOriginal, openRequest, openTrim } from "./documents.ts";
import { DashboardFeed } from "./feed.ts";
import { applyFix, choicesOf } from "./fixes.ts";

/** Events come in bursts, and one update serves a whole burst. */
const UPDATE_DELAY_MS = 100;

/** Keeps one webview's dashboard up to date, and carries out its actions. */
export class DashboardPresenter {
  readonly #chat: Chat;
  readonly #post: (update: DashboardUpdate) => void;
  readonly #subscription: vscode.Disposable;
  #shown?: { conversation?: Conversation; feed: DashboardFeed; length?: number };
  #details = false;
  #timer?: NodeJS.Timeout;

  constructor(chat: Chat, post: (update: DashboardUpdate) => void) {
    this.#chat = chat;
    this.#post = post;
    this.#subscription = vscode.Disposable.from(
      chat.onDidProgress(() => this.#onProgress()),
      chat.services.onDidChangeSettings(() => this.#update()),
    );
  }

  get isOpen(): boolean {
    return this.#details;
  }

  /** For a page that has loaded anew and holds nothing. */
  resend(): void {
    this.#shown = undefined;
    this.#update();
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#subscription.dispose();
  }

  async handle(action: DashboardAction): Promise<void> {
    const chat = this.#chat;
    switch (action.type) {
      case "dashboard/watch":
        this.#details = action.details;
        return this.#update();
      case "dashboard/mark":
        return (await this.#session()).pipeline.mark(action.action, action.id);
      case "dashboard/fold":
        return foldNow(await this.#session(), action.upTo);
      case "dashboard/set-folding":
        return void (await this.#session()).conversation.append({ type: "folding", mode: action.mode });
      case "dashboard/edit-summary":
        return (await this.#session()).pipeline.editSummary(action.fold, action.text);
      case "dashboard/pin-file":
        return action.path === undefined ? pinFile(chat) : (await this.#session()).pinFile(action.path);
      case "dashboard/fix":
        return this.#fix(action.rule);
      case "dashboard/open-request":
        return chat.conversation && openRequest(chat.conversation, action.id);
      case "dashboard/open-trim":
        return chat.conversation && openTrim(chat.conversation, action.id);
      case "dashboard/open-original":
        return chat.conversation && openOriginal(chat.conversation, action.id);
      case "dashboard/export":
        return exportConversation(chat);
      case "dashboard/set-prices":
        return vscode.commands.executeCommand("tokenfold.configureModel");
      case "dashboard/load-spending":
        return this.#post({ type: "dashboard/spending", spending: spendingOf(await chat.services.store.list()) });
      case "dashboard/compare": {
        const runs = action.conversations.map(async (id) => reportOf(id, (await chat.services.store.read(id)).events));
        return this.#post({ type: "dashboard/comparison", runs: await Promise.all(runs) });
      }
    }
  }

  #onProgress(): void {
    const { conversation } = this.#chat;
    const shown = this.#shown;
    if (shown && shown.conversation === conversation && shown.length === conversation?.events.length) return;
    this.#timer ??= setTimeout(() => this.#update(), UPDATE_DELAY_MS);
  }

  #update(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const { conversation, view = new View([]), readOnly } = this.#chat;
    if (!this.#shown || this.#shown.conversation !== conversation) {
      this.#shown = { conversation, feed: new DashboardFeed(conversation?.events ?? [], view, this.#post) };
    }
    this.#shown.length = conversation?.events.length;
    this.#shown.feed.update({
      details: this.#details,
      readOnly: readOnly !== undefined,
      choices: this.#choices(),
      analysis: conversation && analyses.get(conversation),
    });
  }

  /** The chat says what is wrong with the settings. The figures do not need them. */
  #choices(): Choices | undefined {
    try {
      return choicesOf(this.#chat.services.settings());
    } catch {
      return undefined;
    }
  }

  async #fix(rule: Finding["rule"]): Promise<void> {
    const finding = this.#shown?.feed.findings.find((each) => each.rule === rule);
    if (finding)
      await applyFix(finding.fix, {
        session: () => this.#session(),
        configure: (name, value) => configure(this.#chat, name, value),
      });
  }

  async #session(): Promise<Session> {
    if (this.#chat.readOnly) throw new Error(vscode.l10n.t("This conversation can only be read."));
    return this.#chat.ensureSession();
  }
}
