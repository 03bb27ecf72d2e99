import * as vscode from "vscode";
import type { Session } from "../../agent/session/session.ts";
import { createPolicy, View } from "../../context/index.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { AdvisorFinding, DashboardAction, DashboardUpdate } from "../../protocol.ts";
import type { AdvisorSettings } from "../../usage/advisor/finding.ts";
import { sumGains } from "../../usage/all-gains.ts";
import { describeRun, groupSpending } from "../../usage/all-runs.ts";
import type { Chat } from "../chat.ts";
import { ComparePresenter } from "../compare/presenter.ts";
import { analyses, configure, exportConversation, foldNow, openRules, pinFile } from "./commands.ts";
import { openOriginal, openRequest, openText, openTrim } from "./documents.ts";
import { DashboardFeed } from "../../dashboard/feed.ts";
import { applyFix } from "./fixes.ts";
import { PreviewWatcher } from "./preview-watcher.ts";
import { formatView } from "./request-text.ts";

/** Events come in bursts, and one update serves a whole burst. */
const UPDATE_DELAY_MS = 100;

/** Keeps one webview's dashboard up to date, and carries out its actions. */
export class DashboardPresenter {
  readonly #chat: Chat;
  readonly #post: (update: DashboardUpdate) => void;
  readonly #compare: ComparePresenter;
  readonly #subscription: vscode.Disposable;
  #shown?: { conversation?: Conversation; feed: DashboardFeed; length?: number; isRunning?: boolean };
  #isOpen = false;
  /** It exists only while the Next request section is in view. */
  #previews?: PreviewWatcher;
  #isFixing = false;
  #timer?: NodeJS.Timeout;

  constructor(chat: Chat, post: (update: DashboardUpdate) => void) {
    this.#chat = chat;
    this.#post = post;
    this.#compare = new ComparePresenter(chat, post);
    this.#subscription = vscode.Disposable.from(
      this.#compare,
      chat.onDidProgress(() => this.#onProgress()),
      chat.services.onDidChangeSettings(() => this.#update()),
    );
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  /** Sends everything again, for a page that has reloaded. */
  resend(): void {
    this.#shown = undefined;
    this.#update();
    this.#compare.resend();
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#previews?.dispose();
    this.#subscription.dispose();
  }

  async handle(action: DashboardAction): Promise<void> {
    const chat = this.#chat;
    switch (action.type) {
      case "dashboard/watch":
        // The page asks for details when the dashboard opens, and stops asking when it closes.
        this.#isOpen = action.details;
        return this.#update();
      case "dashboard/watch-next":
        this.#previews?.dispose();
        this.#previews =
          action.draft === undefined ? undefined : new PreviewWatcher(chat, action.draft, () => this.#update());
        return this.#update();
      case "dashboard/compare-task":
        return this.#compare.handle(action);
      case "dashboard/mark":
        return (await this.#requireSession()).pipeline.mark(action.action, action.id);
      case "dashboard/fold":
        return foldNow(await this.#requireSession(), action.upTo);
      case "dashboard/set-folding":
        return void (await this.#requireSession()).conversation.append({ type: "folding", mode: action.mode });
      case "dashboard/edit-summary":
        return (await this.#requireSession()).pipeline.editSummary(action.fold, action.text);
      case "dashboard/pin-file":
        return action.path === undefined ? pinFile(chat) : (await this.#requireSession()).pinFile(action.path);
      case "dashboard/fix":
        return this.#fix(action.rule);
      case "dashboard/open-request":
        return chat.conversation && openRequest(chat.conversation, action.id);
      case "dashboard/open-next": {
        const view = this.#previews?.preview?.view ?? chat.view;
        return view && openText(`${vscode.l10n.t("Next request")}.txt`, formatView(view));
      }
      case "dashboard/open-trim":
        return chat.conversation && openTrim(chat.conversation, action.id);
      case "dashboard/open-original":
        return chat.conversation && openOriginal(chat.conversation, action.id);
      case "dashboard/export":
        return exportConversation(chat);
      case "dashboard/set-prices":
        return vscode.commands.executeCommand("tokenfold.configureModel");
      case "dashboard/load-spending": {
        const listings = await chat.services.store.list();
        const spending = groupSpending(listings, await chat.services.store.listDeletedSpend(listings));
        this.#post({ type: "dashboard/spending", spending });
        return this.#post({ type: "dashboard/all-gains", gains: await sumGains(chat.services.store, listings) });
      }
      case "dashboard/compare": {
        const runs = action.conversations.map(async (id) =>
          describeRun(id, (await chat.services.store.read(id)).events),
        );
        return this.#post({ type: "dashboard/comparison", runs: await Promise.all(runs) });
      }
    }
  }

  #onProgress(): void {
    const { conversation } = this.#chat;
    const shown = this.#shown;
    const isSame = shown?.conversation === conversation && shown?.length === conversation?.events.length;
    if (shown && isSame && shown.isRunning === this.#chat.session?.running) return;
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
    this.#shown.isRunning = this.#chat.session?.running;
    const previews = this.#previews;
    this.#shown.feed.update({
      details: this.#isOpen,
      next: previews && !previews.isPending ? { preview: previews.preview } : undefined,
      id: conversation?.header.id,
      isRunning: this.#shown.isRunning,
      readOnly: readOnly !== undefined,
      advisorSettings: this.#readAdvisorSettings(),
      analysis: conversation && analyses.get(conversation),
    });
  }

  /** Invalid settings are ignored here: the chat reports them, and the figures can be shown without them. */
  #readAdvisorSettings(): AdvisorSettings | undefined {
    try {
      const { preset, policy, model } = this.#chat.services.settings();
      const { maxOutput, tokensPerMinute, effort, provider, cacheLifetime } = model;
      const canKeepCacheLonger = (provider === "anthropic" || provider === "openai") && cacheLifetime !== "long";
      return { ...createPolicy(preset, policy), maxOutput, tokensPerMinute, effort, canKeepCacheLonger };
    } catch {
      return undefined;
    }
  }

  async #fix(rule: AdvisorFinding["rule"]): Promise<void> {
    const finding = this.#shown?.feed.findings.find((each) => each.rule === rule);
    if (!finding || this.#isFixing) return;
    this.#isFixing = true;
    await applyFix(finding.fix, {
      session: () => this.#requireSession(),
      configure: (change) => configure(this.#chat, change),
      openRules: () => openRules(this.#chat),
    }).finally(() => (this.#isFixing = false));
    this.#update();
  }

  async #requireSession(): Promise<Session> {
    if (this.#chat.readOnly) throw new Error(vscode.l10n.t("This conversation can only be read."));
    return this.#chat.ensureSession();
  }
}
