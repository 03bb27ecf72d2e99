import * as l10n from "@vscode/l10n";
import type { Mode } from "../agent/agent.ts";
import type { UserInput } from "../agent/session/input.ts";
import type { Session } from "../agent/session/session.ts";
import { type RequestPreview, View } from "../context/index.ts";
import { Conversation, createHeader } from "../conversation/conversation.ts";
import type { StopEvent } from "../conversation/events.ts";
import type { BackgroundCommand } from "../protocol.ts";
import { type OpenConversation, OpenConversations } from "./open-conversations.ts";
import type { ShownApprovals } from "./panel/approvals.ts";
import type { LiveRun } from "./panel/live-run.ts";
import { PanelRights } from "./panel/rights.ts";
import { Signal, type Subscription } from "../signal.ts";
import type { RunReview } from "../changes/run-review.ts";
import type { WorkspaceMemory, Services } from "./services.ts";
import { MessageDraft } from "./message-draft.ts";

const CURRENT_KEY = "tokenfold.conversation";
export const REMEMBERED_PROMPTS = 50;

interface ReadOnlyConversation {
  conversation: Conversation;
  view: View;
  title: string;
  /** It is the user's own conversation, which could not be opened for writing. */
  canResume: boolean;
}

/** Tracks which conversation one page shows, and sends its messages. The side panel's chat outlives the panel. */
export class Chat {
  readonly services: Services;
  readonly conversations: OpenConversations;
  readonly approvals: ShownApprovals;
  readonly rights: PanelRights;
  readonly draft: MessageDraft;
  /** What was sent from this page, the latest first. */
  prompts: readonly string[] = [];
  /** Shown in front of the page's own conversation, whose run goes on meanwhile. */
  readOnly?: ReadOnlyConversation;
  #current?: OpenConversation;
  /** Resolves once the conversation that the page starts with is open. */
  readonly ready: Promise<void>;
  /** A new conversation keeps the mode, since a user who was planning does not expect it to edit files. */
  #lastMode: Mode = "act";
  readonly #memory: WorkspaceMemory;
  readonly #activity: Subscription;
  readonly #changed = new Signal();
  readonly #progressed = new Signal();

  /** Fires when another conversation is shown, and when a run starts or ends. */
  readonly onDidChange = this.#changed.on;
  /** Fires on those changes and on every smaller one: an event, a streamed word, an approval, an attachment. */
  readonly onDidProgress = this.#progressed.on;

  constructor(services: Services, memory: WorkspaceMemory, conversations = new OpenConversations(services)) {
    this.services = services;
    this.conversations = conversations;
    this.approvals = conversations.approvals.filterForPage(() => this.currentId);
    this.rights = new PanelRights(services, () => this.#session?.conversation.header, this.#progressed.fire);
    conversations.viewers.add(this);
    this.#activity = conversations.onDidChangeActivity(this.#progressed.fire);
    this.#memory = memory;
    this.draft = new MessageDraft({
      services,
      memory,
      header: () => this.#session?.conversation.header,
      onChange: this.#progressed.fire,
    });
    this.onDidChange(this.#progressed.fire);
    const id = memory.get(CURRENT_KEY);
    // A conversation that is gone leaves an empty panel. The history says what is wrong with any other.
    this.ready = typeof id === "string" ? this.#open(id).catch(() => undefined) : Promise.resolve();
  }

  /** Another page on the same conversations, which starts with `id`. */
  openPage(id: string | undefined): Chat {
    const memory: WorkspaceMemory = { get: (key) => (key === CURRENT_KEY ? id : undefined), update: async () => {} };
    return new Chat(this.services, memory, this.conversations);
  }

  get run(): LiveRun | undefined {
    return this.#current?.run;
  }

  get afterRun(): RunReview | undefined {
    return this.#current?.afterRun;
  }

  get background(): BackgroundCommand[] {
    return this.#current?.background.commands ?? [];
  }

  /** The folders that the shown conversation works in. */
  get roots(): string[] {
    const worktree = this.conversation?.header.worktree;
    return worktree ? [worktree.folder] : this.services.roots();
  }

  get #session(): Session | undefined {
    return this.#current?.session;
  }

  /** The conversation that is shown, which is undefined until the first message. */
  get conversation(): Conversation | undefined {
    return this.readOnly?.conversation ?? this.#session?.conversation;
  }

  get view(): View | undefined {
    return this.readOnly?.view ?? this.#session?.pipeline.view;
  }

  /** There is no session before the first message, or while a read-only conversation is shown. */
  get session(): Session | undefined {
    return this.readOnly ? undefined : this.#session;
  }

  get mode(): Mode {
    return this.#session?.mode ?? this.#lastMode;
  }

  /** True if the demo's conversation is shown but a real model is set, so the next message starts a new one. */
  get isLeavingDemo(): boolean {
    const wasScripted = this.#session?.pipeline.view.setup?.model.provider === "demo";
    return wasScripted && !this.run && this.services.destination()?.scripted === false;
  }

  /** The id of the page's own conversation, whichever is shown. */
  get currentId(): string | undefined {
    return this.#session?.conversation.header.id;
  }

  /** Shows the page's own conversation, and starts one if there is none. */
  async ensureSession(): Promise<Session> {
    await this.ready;
    this.leaveReadOnly();
    if (this.#session) return this.#session;
    const [project] = this.services.roots();
    if (project === undefined) throw new Error(l10n.t("Open a folder first: Tokenfold works on the files in it."));
    return this.begin(this.services.store.create(project));
  }

  /** Shows a conversation that was just made. */
  async begin(conversation: Conversation, mode = this.mode): Promise<Session> {
    const opened = this.conversations.adopt(conversation);
    opened.session.setMode(mode);
    this.rights.carryOver(conversation.header);
    await this.#show(opened);
    return opened.session;
  }

  /** Resolves when the run ends, or with undefined where the user has been told why it cannot start. */
  async send(input: UserInput): Promise<StopEvent | undefined> {
    if (!(await this.services.ensureReady())) return undefined;
    if (this.isLeavingDemo) await this.startNew();
    const session = await this.ensureSession();
    const attached = this.draft.attachments;
    this.draft.setAttachments([]);
    this.prompts = [input.text, ...this.prompts].slice(0, REMEMBERED_PROMPTS);
    try {
      return await session.send(await this.draft.complete(input, attached));
    } catch (error) {
      this.draft.setAttachments([...attached, ...this.draft.attachments]);
      throw error;
    }
  }

  /** Previews the request that `input` would make. Before the first message, it uses a temporary session. */
  async preview(input: UserInput): Promise<RequestPreview> {
    const message = await this.draft.complete(input, this.draft.attachments);
    if (this.#session) return this.#session.preview(message);
    const unstored = new Conversation(createHeader(this.services.roots()[0] ?? ""));
    const session = this.services.openSession(
      unstored,
      async () => ({ allow: false }),
      () => {},
    );
    session.setMode(this.mode);
    return session.preview(message).finally(() => session.dispose());
  }

  /** Does not start a conversation, because that would leave an empty one in the history. */
  setMode(mode: Mode): void {
    this.#lastMode = mode;
    this.#session?.setMode(mode);
    this.#progressed.fire();
  }

  async stop(): Promise<void> {
    await this.#session?.stop();
  }

  /** Leaves the conversation, whose run goes on. The next message starts another. */
  async startNew(): Promise<void> {
    await this.ready;
    await this.#show(undefined);
  }

  async open(id: string): Promise<void> {
    await this.ready;
    if (id === this.currentId) this.leaveReadOnly();
    else await this.#open(id);
  }

  showReadOnly(conversation: Conversation, title: string, canResume = false): void {
    this.readOnly = { conversation, view: new View(conversation.events), title, canResume };
    this.#changed.fire();
  }

  async showStored(id: string, title: string, canResume = false): Promise<void> {
    const { header, events } = await this.services.store.read(id);
    this.showReadOnly(new Conversation(header, events), title, canResume);
  }

  /** Shows a sub-agent's conversation, with live updates while it is still working. */
  async showAgent(id: string, title: string): Promise<void> {
    const conversation = this.run?.agents.get(id)?.conversation;
    if (!conversation) return this.showStored(id, title);
    conversation.subscribe(this.#progressed.fire);
    this.showReadOnly(conversation, title);
  }

  leaveReadOnly(): void {
    if (!this.readOnly) return;
    this.readOnly = undefined;
    this.#changed.fire();
  }

  notify(isChange: boolean): void {
    (isChange ? this.#changed : this.#progressed).fire();
  }

  /** Call it when the page closes. A run that the page showed goes on. */
  async leave(): Promise<void> {
    this.#activity.dispose();
    this.conversations.viewers.delete(this);
    await this.conversations.closeUnused();
  }

  /** Stops every conversation of the window. */
  dispose(): Promise<void> {
    return this.conversations.dispose();
  }

  async #open(id: string): Promise<void> {
    let opened: OpenConversation;
    try {
      opened = await this.conversations.open(id);
    } catch (error) {
      // Another window may hold it, or the store may be read-only. It can still be read.
      return this.showStored(id, (error as Error).message, true);
    }
    await this.#show(opened);
  }

  async #show(opened: OpenConversation | undefined): Promise<void> {
    this.#lastMode = this.mode;
    this.#current = opened;
    this.readOnly = undefined;
    this.#changed.fire();
    await Promise.all([this.#memory.update(CURRENT_KEY, this.currentId), this.conversations.closeUnused()]);
  }
}
