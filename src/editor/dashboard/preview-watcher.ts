import { basename } from "node:path";
import * as vscode from "vscode";
import type { RequestPreview } from "../../context/index.ts";
import type { Chat } from "../chat.ts";
import { readDraft } from "../panel/mentions.ts";

/** Saves and keystrokes come in bursts. */
const DELAY_MS = 200;

/**
 * Keeps a preview of the next request while the user looks at it. That depends on more than the log: on the settings,
 * on what is typed and attached, on the files that it names, and on whether the cache has expired.
 */
export class PreviewWatcher {
  readonly #chat: Chat;
  readonly #draft: string;
  readonly #onChange: () => void;
  readonly #subscriptions: vscode.Disposable;
  #latest?: { state: unknown[]; preview?: RequestPreview };
  #timer?: NodeJS.Timeout;
  #expiry?: NodeJS.Timeout;
  #generation = 0;

  constructor(chat: Chat, draft: string, onChange: () => void) {
    this.#chat = chat;
    this.#draft = draft;
    this.#onChange = onChange;
    const onFile = ({ path }: vscode.Uri): void => {
      const name = basename(path);
      const isPinned = chat.session?.pipeline.listPinnedPaths().some((pinned) => basename(pinned) === name);
      const isNamed =
        draft.includes(name) || chat.draft.attachments.some((each) => "path" in each && each.path.endsWith(name));
      if (isPinned || isNamed || name.endsWith(".md")) this.#schedulePreview(DELAY_MS);
    };
    const files = vscode.workspace.createFileSystemWatcher("**/*");
    this.#subscriptions = vscode.Disposable.from(
      files,
      ...[files.onDidChange, files.onDidCreate, files.onDidDelete].map((on) => on(onFile)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => onFile(document.uri)),
      chat.services.onDidChangeSettings(() => this.#schedulePreview(0)),
      chat.onDidProgress(() => {
        if (this.isPending) this.#schedulePreview(0);
      }),
    );
    this.#schedulePreview(0);
  }

  /** There is no preview during a run, or where the settings allow no request. */
  get preview(): RequestPreview | undefined {
    return this.#isIdle && !this.isPending ? this.#latest?.preview : undefined;
  }

  /** A preview of the conversation as it is now is on its way. */
  get isPending(): boolean {
    return this.#isIdle && this.#state.some((value, at) => value !== this.#latest?.state[at]);
  }

  dispose(): void {
    this.#generation += 1;
    clearTimeout(this.#timer);
    clearTimeout(this.#expiry);
    this.#subscriptions.dispose();
  }

  get #isIdle(): boolean {
    return !this.#chat.readOnly && !this.#chat.session?.running;
  }

  /** The inputs of a preview. It is out of date once any of them changes. */
  get #state(): unknown[] {
    const { conversation, mode } = this.#chat;
    const { attachments, activeFile } = this.#chat.draft;
    return [conversation, conversation?.events.length, attachments, mode, JSON.stringify(activeFile)];
  }

  #schedulePreview(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.#updatePreview(), delayMs);
  }

  async #updatePreview(): Promise<void> {
    if (!this.#isIdle) return;
    const chat = this.#chat;
    const [generation, state] = [++this.#generation, this.#state];
    // The next request reports invalid settings. Until then, the dashboard shows the log without a preview.
    const preview = await readDraft(this.#draft, chat.draft)
      .then((draft) => (vscode.workspace.isTrusted ? chat.preview(draft) : undefined))
      .catch(() => undefined);
    if (generation !== this.#generation) return;
    this.#latest = { state, preview };
    const expiresIn = (chat.view?.cacheExpiresAt ?? 0) - Date.now();
    clearTimeout(this.#expiry);
    if (this.isPending) this.#schedulePreview(0);
    else if (expiresIn > 0 && expiresIn < Infinity)
      this.#expiry = setTimeout(() => this.#schedulePreview(0), expiresIn + 1);
    this.#onChange();
  }
}
