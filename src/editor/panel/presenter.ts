import { View } from "../../context/index.ts";
import type { ChatUpdate, RunProgress, ChatStatus, TranscriptAction } from "../../protocol.ts";
import { type Chat, REMEMBERED_PROMPTS } from "../chat.ts";
import { makeReviewCard } from "../review/card.ts";
import { describeAgent, labelCall } from "./calls.ts";
import { type Attachment, makeChip } from "./attachments.ts";
import type { LiveRun } from "./live-run.ts";
import type { Subscription } from "../../signal.ts";
import { TranscriptPresenter } from "./transcript.ts";

/** Changes that come faster than this go out together. */
const BATCH_MS = 40;
const NO_STREAM = { text: "", reasoning: "" };
const NO_VIEW = new View([]);

/** Tells one loaded page what has changed in the chat. A page that loads again gets a new one. */
export class ChatPresenter {
  readonly #chat: Chat;
  readonly #post: (update: ChatUpdate) => void;
  readonly #findObstacle: () => ChatStatus["obstacle"];
  readonly #subscription: Subscription;
  readonly #sent = new Map<ChatUpdate["type"], string>();
  #transcript?: TranscriptPresenter;
  #streamed = { of: NO_STREAM, text: 0, reasoning: 0 };
  #attachments: readonly Attachment[] = [];
  #timer?: NodeJS.Timeout;

  constructor(chat: Chat, post: (update: ChatUpdate) => void, obstacle: () => ChatStatus["obstacle"]) {
    this.#chat = chat;
    this.#post = post;
    this.#findObstacle = obstacle;
    this.#subscription = chat.onDidProgress(() => (this.#timer ??= setTimeout(() => this.refresh(), BATCH_MS)));
    this.refresh();
  }

  refresh(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const { run, approvals, background } = this.#chat;
    const status = this.#describeStatus();
    if (this.#isNew("status", status)) this.#post({ type: "status", status });
    if (this.#isNew("background", background)) this.#post({ type: "background", commands: background });
    void this.#sendAttachments();
    void this.#sendActiveFile();
    void this.#sendSwitchCost(status);
    this.#ensureTranscript().refresh();
    const { checklist, prompts } = this.#ensureTranscript().rowIndex;
    if (this.#isNew("prompts", [status.conversation, prompts.length])) {
      const all = new Set([...prompts.toReversed(), ...this.#chat.prompts]);
      this.#post({ type: "prompts", prompts: [...all].slice(0, REMEMBERED_PROMPTS) });
    }
    if (this.#isNew("checklist", checklist)) this.#post({ type: "checklist", items: checklist });
    this.#sendStream(run?.stream ?? NO_STREAM);
    const progress = run && this.#describeProgress(run);
    if (this.#isNew("run", progress ?? null)) this.#post({ type: "run", run: progress });
    if (this.#isNew("approvals", approvals.version)) this.#post({ type: "approvals", approvals: approvals.cards() });
    const review = this.#chat.afterRun?.review;
    if (this.#isNew("runReview", [review?.id, review?.version])) {
      this.#post({ type: "runReview", review: review && makeReviewCard(review) });
    }
  }

  handle(action: TranscriptAction): void {
    this.#ensureTranscript().handle(action);
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#subscription.dispose();
  }

  #isNew(type: ChatUpdate["type"], value: unknown): boolean {
    const previous = this.#sent.get(type);
    this.#sent.set(type, JSON.stringify(value));
    return previous !== this.#sent.get(type);
  }

  #ensureTranscript(): TranscriptPresenter {
    const { conversation, view = NO_VIEW } = this.#chat;
    if (this.#transcript?.view !== view) {
      this.#transcript = new TranscriptPresenter(conversation?.events ?? [], view, this.#post);
    }
    return this.#transcript;
  }

  #describeStatus(): ChatStatus {
    const { conversation, services, mode, readOnly, conversations, currentId } = this.#chat;
    return {
      conversation: conversation?.header.id,
      obstacle: this.#findObstacle(),
      destination: services.destination(mode),
      worktree: conversation?.header.worktree?.folder,
      readOnly: readOnly && { title: readOnly.title, canResume: readOnly.canResume },
      mode,
      others: [...conversations.listActivity()].flatMap(([id, activity]) => (id === currentId ? [] : activity)),
      rights: this.#chat.rights.describe(),
    };
  }

  #describeProgress({ startedAt, wait, silence, summarising, hook, queued, outputs, agents }: LiveRun): RunProgress {
    const { ledger } = this.#ensureTranscript();
    const calls = this.#chat.session?.pipeline.view.history.listOpenCalls() ?? [];
    return {
      startedAt,
      wait,
      silence,
      summarising,
      hook,
      queued,
      calls: calls.map((call) => ({
        id: call.id,
        ...labelCall(call),
        started: outputs.has(call.id),
        output: outputs.get(call.id) ?? "",
      })),
      agents: [...agents.values()].map(({ id, task, calls, running }) =>
        describeAgent({ id, task, calls, status: running ? "running" : "ended" }, ledger),
      ),
    };
  }

  async #sendAttachments(): Promise<void> {
    const { draft, services } = this.#chat;
    const { attachments } = draft;
    if (
      attachments.length === this.#attachments.length &&
      attachments.every((each, at) => each === this.#attachments[at])
    )
      return;
    this.#attachments = attachments;
    const chips = await Promise.all(attachments.map((attachment) => makeChip(attachment, services.roots()[0])));
    if (attachments === this.#attachments) this.#post({ type: "attachments", chips });
  }

  async #sendActiveFile(): Promise<void> {
    const { draft, services, roots } = this.#chat;
    const { activeFile } = draft;
    // Whether a file may be sent is unknown until a model is set.
    const key = [activeFile, roots, this.#findObstacle()];
    if (!this.#isNew("activeFile", key)) return;
    const isShown = activeFile && (await services.isShareable(draft.locatePath(activeFile.path), roots));
    const chip = isShown ? await makeChip({ kind: "path", ...activeFile }) : undefined;
    if (this.#sent.get("activeFile") === JSON.stringify(key)) this.#post({ type: "activeFile", chip });
  }

  async #sendSwitchCost({ conversation, destination }: ChatStatus): Promise<void> {
    const { session, run } = this.#chat;
    const used = session?.pipeline.view.setup?.model;
    const isSwitching =
      !run && used && destination && (used.id !== destination.model || used.host !== destination.host);
    const key = isSwitching ? [conversation, destination] : null;
    if (!this.#isNew("switchCost", key)) return;
    // A problem with the model is reported when a message is sent.
    const cost = isSwitching ? await session.estimateSwitch().catch(() => undefined) : undefined;
    if (this.#sent.get("switchCost") === JSON.stringify(key)) this.#post({ type: "switchCost", cost });
  }

  #sendStream(stream: LiveRun["stream"]): void {
    for (const channel of ["reasoning", "text"] as const) {
      const from = stream === this.#streamed.of ? this.#streamed[channel] : 0;
      const text = stream[channel].slice(from);
      if (text !== "" || from < this.#streamed[channel]) this.#post({ type: "stream", channel, from, text });
    }
    this.#streamed = { of: stream, text: stream.text.length, reasoning: stream.reasoning.length };
  }
}
