import * as l10n from "@vscode/l10n";
import { sep } from "node:path";
import { analyseCommand } from "../shell/analysis.ts";
import type { Conversation } from "../conversation/conversation.ts";
import type { ChangeEvent, StartEvent } from "../conversation/events.ts";
import type { EventId } from "../conversation/measures.ts";
import { refuseIfStopped } from "../conversation/tool-error.ts";
import type { Files } from "../files/files.ts";
import type { EarlierState, WorkedFile } from "./change-set.ts";
import { listSpans } from "./spans.ts";
import type { Checkpoints, ProgramChanges } from "./store/checkpoints.ts";
import { isExecutable, LEFT_OUT } from "./store/versions.ts";
import { listChanges } from "./timeline.ts";

/** Follows one call, which may run programs. */
export interface ProgramWatch {
  /**
   * Takes a checkpoint before the program `subject` runs. `alsoCover` lists ignored files to copy too, by absolute
   * path. `hasFailed` is true if a checkpoint was needed and could not be taken.
   */
  begin: (subject: string, alsoCover?: readonly string[]) => Promise<{ hasFailed: boolean }>;
  end(): Promise<void>;
}

export interface RecorderOptions {
  checkpoints?: Checkpoints;
  /** Files in this scratch folder need no copy. */
  scratch: string;
  /** Whether edits are made without asking at present, so that changes await the user's review. */
  isUnasked(): boolean;
}

/** Logs each thing that may change files before it starts, and afterwards what it changed. */
export class Recorder {
  readonly #conversation: Conversation;
  readonly #options: RecorderOptions;
  readonly #checkpoints?: Checkpoints;
  /** The kinds of checkpoint that failed in this run. A workspace too large to copy can still have its edits copied. */
  readonly #failed = new Set<StartEvent["cause"]>();

  constructor(conversation: Conversation, options: RecorderOptions) {
    this.#conversation = conversation;
    this.#options = options;
    this.#checkpoints = options.checkpoints;
    let run: AbortController | undefined;
    conversation.subscribe(({ type }) => {
      if (type === "request" && !run) this.#checkpoints?.readAhead((run = new AbortController()).signal);
      if (type !== "stop") return;
      this.#failed.clear();
      run?.abort();
      run = undefined;
    });
  }

  /** The same files, with every write recorded as the agent's. `before` is what the user saw, unsaved text included. */
  recordWrites(files: Files): Files {
    return {
      read: (path) => files.read(path),
      symbols: files.symbols,
      references: files.references,
      planRename: files.planRename,
      newProblems: files.newProblems?.bind(files),
      replace: (path, before, after) => this.#edit(files, path, before, after),
      format: async (path, text) => {
        const formatted = (await files.format?.(path, text)) ?? text;
        // The editor has written the file itself, so only the record is left to make.
        if (formatted !== text) await this.#edit({ ...files, replace: async () => true }, path, text, formatted);
        return formatted;
      },
    };
  }

  watchProgram(signal: AbortSignal): ProgramWatch {
    let open: { start: StartEvent; finish: () => Promise<ProgramChanges> } | undefined;
    const end = async (): Promise<void> => {
      if (!open) return;
      const { start, finish } = open;
      open = undefined;
      // What a stopped command changed must be on record too, so Stop does not end this snapshot.
      const changes = await finish().catch((error: unknown) => this.#reportFailure("program", error));
      if (changes) this.#close(start, { ...changes, certain: true });
    };
    const begin: ProgramWatch["begin"] = async (subject, alsoCover) => {
      await end();
      const watch = analyseCommand(subject).onlyReads
        ? undefined
        : await this.#copy(
            "program",
            (checkpoints) => checkpoints.watchProgram({ subject, alsoCover, signal }),
            signal,
          );
      if (signal.aborted) watch?.cancel();
      refuseIfStopped(signal);
      const start = this.#start("program", subject, watch?.snapshot);
      open = watch && { start, finish: watch.finish };
      return { hasFailed: !watch && this.#failed.has("program") };
    };
    return { begin, end };
  }

  /** Records what `write` does to the files as work that awaits the user's review. */
  async recordIncoming<T>(subject: string, paths: string[], write: () => Promise<T>): Promise<T> {
    const copy = (): Promise<string | undefined> =>
      this.#copy("edit", (checkpoints) => checkpoints.snapshotFiles(paths));
    const start = this.#start("edit", subject, await copy(), true);
    try {
      return await write();
    } finally {
      this.#close(start, { snapshot: await copy(), certain: true });
    }
  }

  /** What the agent has changed from event `since` on. It leaves out what there is no copy of. */
  async listChangesSince(since: EventId): Promise<WorkedFile[]> {
    const spans = listSpans(this.#conversation.events.slice(since)).filter(({ to }) => to !== undefined);
    return this.#checkpoints ? listChanges(this.#checkpoints, spans) : [];
  }

  /** The workspace as it was before the agent's changes from event `since` on, by default the user's latest message. */
  async readEarlierState(
    since = this.#conversation.events.findLast(({ type }) => type === "user")?.id ?? 0,
  ): Promise<EarlierState> {
    const files: EarlierState["files"] = [];
    for (const { path, absolutePath, before } of await this.listChangesSince(since)) {
      const bytes = before ? await this.#checkpoints?.readBytes(before) : undefined;
      files.push({ path, absolutePath, before: bytes, isExecutable: isExecutable(before) });
    }
    const { events } = this.#conversation;
    const first = listSpans(events.slice(since)).find(({ from, to }) => to !== undefined && to !== from);
    return { files, endedAt: events[first?.id ?? -1]?.at ?? Infinity };
  }

  /** Logs the end of each edit or command that a crash left open, so that later changes are not attributed to it. */
  async closeInterrupted(): Promise<void> {
    const { events } = this.#conversation;
    for (const { id, from, to } of listSpans(events)) {
      const start = events[id];
      if (start?.type !== "start" || from === undefined || to !== undefined) continue;
      if (start.cause !== "program") await this.#checkpoints?.removeDrafts(from).catch(() => {});
      const changes = await this.#checkpoints?.findChangesSince(from).catch(() => undefined);
      // The user may have changed files since the crash, so these changes are not certainly the agent's.
      if (changes) this.#close(start, { ...changes, certain: false });
    }
  }

  async #edit(files: Files, path: string, before: string | undefined, after: string | undefined): Promise<boolean> {
    const copy = (text?: string): ReturnType<Checkpoints["snapshotText"]> =>
      this.#copy("edit", (checkpoints) => checkpoints.snapshotText(path, text));
    const subject = this.#checkpoints?.files.name(path) ?? path;
    const old = await copy(before);
    const start = this.#start("edit", subject, old?.snapshot);
    let isWritten = false;
    try {
      const checkpoints = this.#checkpoints;
      const write = (): Promise<boolean> => files.replace(path, before, after);
      const move = { absolutePath: path, before: old?.version };
      const storeAfter = async (): Promise<string | undefined> =>
        checkpoints?.files.store(path, after).catch(() => LEFT_OUT);
      return (isWritten = await (old && checkpoints ? checkpoints.announce(move, write, storeAfter) : write()));
    } catch (error) {
      // The editor may hold an edit that it then fails to save.
      isWritten = (await files.read(path).catch(() => undefined)) === after;
      throw error;
    } finally {
      const now = isWritten && old ? await copy(after) : undefined;
      const isMissed = isWritten && !now && !path.startsWith(this.#options.scratch + sep);
      if (this.#checkpoints)
        this.#close(start, { snapshot: now?.snapshot, certain: true, uncovered: isMissed ? [subject] : [] });
    }
  }

  #start(
    cause: StartEvent["cause"],
    subject: string,
    snapshot?: string,
    unasked = this.#options.isUnasked(),
  ): StartEvent {
    return this.#conversation.append({ type: "start", cause, subject, snapshot, ...(unasked && { unasked }) });
  }

  #close(start: StartEvent, change: Pick<ChangeEvent, "base" | "snapshot" | "certain" | "uncovered">): void {
    const { base, snapshot, certain, uncovered = [] } = change;
    this.#conversation.append({
      type: "change",
      start: start.id,
      certain,
      ...(snapshot && snapshot !== (base ?? start.snapshot) && { base, snapshot }),
      ...(uncovered.length > 0 && { uncovered }),
    });
  }

  async #copy<T>(
    cause: StartEvent["cause"],
    take: (checkpoints: Checkpoints) => Promise<T>,
    signal?: AbortSignal,
  ): Promise<T | undefined> {
    if (!this.#checkpoints || this.#failed.has(cause)) return undefined;
    return take(this.#checkpoints).catch((error) => (signal?.aborted ? undefined : this.#reportFailure(cause, error)));
  }

  /** Logs a notice. The run goes on, and does not try this kind of checkpoint again. */
  #reportFailure(cause: StartEvent["cause"], error: unknown): undefined {
    this.#failed.add(cause);
    const { message } = error as Error;
    const text =
      cause === "edit"
        ? l10n.t("No checkpoint was saved, so this run's changes cannot be restored: {0}", message)
        : l10n.t("No checkpoint was saved, so what commands change cannot be restored: {0}", message);
    this.#conversation.append({ type: "notice", kind: "other", text });
  }
}
