import type { Session } from "../agent/session/session.ts";
import type { Conversation } from "../conversation/conversation.ts";
import type { Activity } from "../protocol.ts";
import { Signal } from "../signal.ts";
import { Approvals } from "./panel/approvals.ts";
import { BackgroundList } from "./panel/background-list.ts";
import { LiveRun } from "./panel/live-run.ts";
import { RunReview } from "../changes/run-review.ts";
import type { Services } from "./services.ts";

/** A conversation that this window holds open, with the state that is not stored in its log. */
export interface OpenConversation {
  session: Session;
  afterRun: RunReview;
  run?: LiveRun;
  background: BackgroundList;
}

/** A page that shows a conversation, and so keeps it open. */
export interface ConversationViewer {
  readonly currentId: string | undefined;
  /** Tells the page to update. `isChange` is true when a run has started or ended. */
  notify(isChange: boolean): void;
  startNew(): Promise<void>;
}

/** The window's conversations. One stays open while a page shows it, or while its run or a command of it goes on. */
export class OpenConversations {
  readonly viewers = new Set<ConversationViewer>();
  /** The questions of every conversation. */
  readonly approvals: Approvals;
  readonly #services: Services;
  readonly #open = new Map<string, OpenConversation>();
  readonly #closing = new Map<string, Promise<void>>();
  /** The conversations whose run ended while no page showed them. */
  readonly #unseen = new Set<string>();
  readonly #activityChanged = new Signal();

  /** Fires when a run starts, waits, goes on, pays for a reply or ends. */
  readonly onDidChangeActivity = this.#activityChanged.on;

  constructor(services: Services) {
    this.#services = services;
    this.approvals = new Approvals(services, this.#activityChanged.fire, (id) => this.#isShown(id));
  }

  get ids(): string[] {
    return [...this.#open.keys()];
  }

  get(id: string): OpenConversation | undefined {
    return this.#open.get(id);
  }

  /** Each conversation that runs, waits or has ended unseen. */
  listActivity(): Map<string, Activity> {
    const activity = new Map<string, Activity>([...this.#unseen].map((id) => [id, "ended"]));
    for (const [id, { run }] of this.#open) if (run) activity.set(id, "running");
    for (const { owner } of this.approvals.pending.values()) if (owner !== undefined) activity.set(owner, "waiting");
    return activity;
  }

  /** Rejects where the store cannot open it for writing. */
  async open(id: string): Promise<OpenConversation> {
    await this.#closing.get(id);
    const conversation = this.#open.get(id)?.session.conversation ?? (await this.#services.store.open(id));
    return this.#open.get(id) ?? this.adopt(conversation);
  }

  adopt(conversation: Conversation): OpenConversation {
    const { id } = conversation.header;
    const notify = (isChange = false): void => {
      for (const viewer of this.viewers) if (viewer.currentId === id) viewer.notify(isChange);
    };
    const session = this.#services.openSession(conversation, this.approvals.createAsk(id), (running) => {
      opened.background.update(running);
      if (running.length === 0) this.#closeLater();
    });
    const afterRun = new RunReview((review) => this.#services.reviews.close(review), notify);
    const opened: OpenConversation = { session, afterRun, background: new BackgroundList(session, notify) };
    this.#open.set(id, opened);
    afterRun.follow(session);
    conversation.subscribe((event) => {
      opened.run?.logged(event);
      afterRun.logged(event);
      notify();
      if (event.type === "reply") this.#activityChanged.fire();
    });
    session.subscribe((live) => {
      if (live.type !== "running") {
        opened.run?.update(live);
        return notify();
      }
      opened.run = live.running ? new LiveRun() : undefined;
      afterRun.refresh();
      if (!live.running && !this.#isShown(id)) this.#unseen.add(id);
      notify(true);
      this.#activityChanged.fire();
      if (!live.running) this.#closeLater();
    });
    return opened;
  }

  /** Call it when a page shows another conversation. It closes those that nothing needs any more. */
  async closeUnused(): Promise<void> {
    for (const id of this.#unseen) if (this.#isShown(id)) this.#unseen.delete(id);
    this.#activityChanged.fire();
    const idle = [...this.#open].filter(
      ([id, each]) => !this.#isShown(id) && !each.run && !each.background.commands.length,
    );
    await Promise.all(idle.map(([id]) => this.close(id)));
  }

  /** Stops its run and its commands, and lets other windows open it. */
  async close(id: string): Promise<void> {
    const opened = this.#open.get(id);
    if (opened) {
      this.#open.delete(id);
      const closing = opened.session.dispose().finally(() => {
        this.#services.store.close(id);
        opened.afterRun.follow(undefined);
        this.#closing.delete(id);
      });
      this.#closing.set(id, closing);
    }
    await this.#closing.get(id);
  }

  /** Closes a conversation that is about to be deleted. */
  async forget(id: string): Promise<void> {
    await this.close(id);
    this.#unseen.delete(id);
    this.#activityChanged.fire();
  }

  async dispose(): Promise<void> {
    await Promise.all([...this.ids, ...this.#closing.keys()].map((id) => this.close(id)));
  }

  /** A run that is stopped in order to be retried starts again at once, and must find its session open. */
  #closeLater(): void {
    setTimeout(() => void this.closeUnused().catch(() => undefined), 1000).unref();
  }

  #isShown(id: string): boolean {
    return [...this.viewers].some(({ currentId }) => currentId === id);
  }
}
