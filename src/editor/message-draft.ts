import { isDeepStrictEqual } from "node:util";
import type { ActiveFile, UserInput, Mention } from "../agent/session/input.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { findPathWithin } from "../files/real-path.ts";
import { type Attachment, addAttachments } from "./panel/attachments.ts";
import type { WorkspaceMemory, Services } from "./services.ts";

const ATTACHMENTS_KEY = "tokenfold.attachments";

interface DraftDependencies {
  services: Pick<Services, "activeFile">;
  memory: WorkspaceMemory;
  /** Whether the shown conversation works in a git worktree, where the editor's active file means nothing. */
  isInWorktree: () => boolean;
  onChange: () => void;
}

/** What goes with the next message beside its text: the attachments and the file that the user is looking at. */
export class MessageDraft {
  attachments: readonly Attachment[];
  readonly #dependencies: DraftDependencies;
  #dismissed?: string;

  constructor(dependencies: DraftDependencies) {
    this.#dependencies = dependencies;
    this.attachments = (dependencies.memory.get(ATTACHMENTS_KEY) as Attachment[] | undefined) ?? [];
  }

  /** The file that the user is looking at, unless they took it off the next message. */
  get activeFile(): ActiveFile | undefined {
    return this.#findActiveFile(this.attachments);
  }

  addMention(mention: Mention): void {
    this.setAttachments([...this.attachments, mention]);
  }

  setAttachments(attachments: readonly Attachment[]): void {
    this.attachments = attachments;
    void this.#dependencies.memory.update(ATTACHMENTS_KEY, attachments);
    this.#dependencies.onChange();
  }

  /** Leaves the active file out of the next message. It comes back with another file or selection. */
  dismissActiveFile(): void {
    this.#dismissed = JSON.stringify(this.#dependencies.services.activeFile());
    this.#dependencies.onChange();
  }

  /** Adds the active file and the attachments to a message for `conversation`. */
  complete(input: UserInput, attached: readonly Attachment[], conversation: Conversation | undefined): UserInput {
    // A file that was picked in the editor means the same file in the conversation's worktree.
    const { project = "", worktree } = conversation?.header ?? {};
    const located = attached.map((item) =>
      worktree && item.kind === "path" ? { ...item, path: findPathWithin(project, item.path) ?? item.path } : item,
    );
    return { activeFile: this.#findActiveFile(attached), ...addAttachments(input, located) };
  }

  /** What the user has also attached by hand is shown and sent only once. */
  #findActiveFile(attached: readonly Attachment[]): ActiveFile | undefined {
    const { services, isInWorktree } = this.#dependencies;
    const file = isInWorktree() ? undefined : services.activeFile();
    const isAttached = attached.some(
      (item) => item.kind === "path" && item.path === file?.path && isDeepStrictEqual(item.range, file.range),
    );
    return isAttached || JSON.stringify(file) === this.#dismissed ? undefined : file;
  }
}
