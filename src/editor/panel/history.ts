import * as vscode from "vscode";
import { deleteConversation } from "../../changes/delete.ts";
import { removeWorktree } from "../../changes/worktree.ts";
import type { ChatUpdate } from "../../protocol.ts";
import type { Subscription } from "../../signal.ts";
import { describeConversations } from "../../usage/conversation-list.ts";
import type { Chat } from "../chat.ts";
import { confirm, escapeLinks, reportError } from "../report.ts";
import { isSampleCopy } from "../setup/sample-copy.ts";
import { listWorkspaceRoots } from "../workspace.ts";

const REFRESH_MS = 300;

/** The stored conversations, as one page lists them. */
export class HistoryPresenter {
  readonly #chat: Chat;
  readonly #post: (update: ChatUpdate) => void;
  #query = "";
  #subscription?: Subscription;
  #timer?: NodeJS.Timeout;

  constructor(chat: Chat, post: (update: ChatUpdate) => void) {
    this.#chat = chat;
    this.#post = post;
  }

  async list(query = this.#query): Promise<void> {
    this.#query = query;
    const { services, conversations } = this.#chat;
    this.#subscription ??= conversations.onDidChangeActivity(() => {
      this.#timer ??= setTimeout(() => {
        this.#timer = undefined;
        this.list().catch(() => undefined);
      }, REFRESH_MS);
    });
    const all = await services.store.list();
    const listings = query === "" ? all : await services.store.list(query);
    const items = describeConversations(listings, all, conversations.listActivity());
    const current = this.#chat.currentId;
    this.#post({
      type: "conversations",
      query,
      items: items.map((item) => ({ ...item, current: item.id === current })),
    });
  }

  /** Stops following the runs until the list is asked for again. */
  dispose(): void {
    clearTimeout(this.#timer);
    this.#subscription?.dispose();
    this.#timer = this.#subscription = undefined;
  }

  async open(id: string): Promise<void> {
    if (!(await this.confirmOpen(id))) return;
    await this.#chat.open(id);
    this.#post({ type: "showTab", tab: "chat" });
  }

  async rename(id: string, title: string): Promise<void> {
    await this.#chat.services.store.rename(id, title);
    await this.list();
  }

  async delete(id: string): Promise<void> {
    const chat = this.#chat;
    const listings = await chat.services.store.list();
    const { title, project = "", worktree } = listings.find((listing) => listing.id === id) ?? {};
    // A fork works in the same worktree.
    const isLastInWorktree =
      worktree && !listings.some((other) => other.id !== id && other.worktree?.top === worktree.top);
    const question = vscode.l10n.t(
      'Delete "{0}"? This cannot be undone. Your files stay as they are.',
      title || vscode.l10n.t("Untitled"),
    );
    const warning = isLastInWorktree
      ? ` ${vscode.l10n.t("Its worktree goes too, with all that you have not merged.")}`
      : "";
    if (!(await confirm(question + warning, vscode.l10n.t("Delete")))) return;
    for (const viewer of chat.conversations.viewers) if (viewer.currentId === id) await viewer.startNew();
    await chat.conversations.forget(id);
    if (id === chat.conversation?.header.id) chat.leaveReadOnly();
    await deleteConversation(chat.services.store, id);
    if (isLastInWorktree) await removeWorktree(project, worktree).catch(reportError);
    await this.list();
  }

  /** Asks before resuming another project's conversation, since it would edit this window's files. */
  async confirmOpen(id: string): Promise<boolean> {
    const { services, conversations } = this.#chat;
    const project = (await services.store.list()).find((listing) => listing.id === id)?.project;
    if (conversations.get(id) || !project || listWorkspaceRoots().includes(project) || isSampleCopy(project))
      return true;
    const [read, goOn] = [vscode.l10n.t("Only Read It"), vscode.l10n.t("Go On in This Folder")];
    const belongs = vscode.l10n.t("This conversation belongs to {0}.", project);
    const choice = await vscode.window.showWarningMessage(escapeLinks(belongs), { modal: true }, read, goOn);
    if (choice === read) {
      await this.#chat.showStored(id, belongs);
      this.#post({ type: "showTab", tab: "chat" });
    }
    return choice === goOn;
  }
}
