import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { ActiveFile, UserInput, Mention } from "../agent/session/input.ts";
import { followLines } from "../changes/merge.ts";
import type { Header } from "../conversation/events.ts";
import { findPathWithin } from "../files/real-path.ts";
import { type Attachment, addAttachments } from "./panel/attachments.ts";
import type { WorkspaceMemory, Services } from "./services.ts";

const ATTACHMENTS_KEY = "tokenfold.attachments";
const NOT_IN_WORKTREE = "[Only the user's own copy has these lines, not your worktree.]";

interface DraftDependencies {
  services: Pick<Services, "activeFile" | "readFile" | "isShareable" | "roots">;
  memory: WorkspaceMemory;
  /** The header of the conversation that the next message goes to. */
  header: () => Header | undefined;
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

  /** The folder of the worktree that the next message goes to, if there is one. */
  get worktree(): string | undefined {
    return this.#dependencies.header()?.worktree?.folder;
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
    this.#dismissed = JSON.stringify(this.#readActiveFile());
    this.#dependencies.onChange();
  }

  /** Adds the active file and the attachments to a message. */
  async complete(input: UserInput, attached: readonly Attachment[]): Promise<UserInput> {
    const active = this.#findActiveFile(attached);
    const located = await Promise.all(
      attached.map(async (item) => (item.kind === "image" ? item : this.locateMention(item))),
    );
    return { activeFile: active && (await this.#locate(active)), ...addAttachments(input, located) };
  }

  /** Makes what was picked in the editor refer to the conversation's worktree. */
  async locateMention(mention: Mention): Promise<Mention> {
    if (mention.kind !== "path") return mention;
    const { path, range, text } = await this.#locate(mention);
    return text === undefined ? { ...mention, path, range } : { kind: "text", label: path, text };
  }

  /** Maps the path of a file that was picked in the editor to the same file in the conversation's worktree. */
  locatePath(path: string): string {
    const { project = "", worktree } = this.#dependencies.header() ?? {};
    return (worktree && (findPathWithin(worktree.folder, path) ?? findPathWithin(project, path))) ?? path;
  }

  /** What the user has also attached by hand is shown and sent only once. */
  #findActiveFile(attached: readonly Attachment[]): ActiveFile | undefined {
    const file = this.#readActiveFile();
    const isAttached = attached.some(
      (item) => item.kind === "path" && item.path === file?.path && isDeepStrictEqual(item.range, file.range),
    );
    return isAttached || JSON.stringify(file) === this.#dismissed ? undefined : file;
  }

  #readActiveFile(): ActiveFile | undefined {
    return this.#dependencies.services.activeFile(this.worktree);
  }

  /** The two copies of a file may differ, so the same lines can have other numbers in the worktree, or be missing. */
  async #locate(file: ActiveFile): Promise<ActiveFile> {
    const { services } = this.#dependencies;
    const path = this.locatePath(file.path);
    if (path === file.path || !file.range) return { path, range: file.range };
    const [editorText = "", worktreeText] = await Promise.all(
      [file.path, join(this.worktree ?? "", path)].map((each) => services.readFile(each)),
    );
    const range = worktreeText === undefined ? undefined : followLines(editorText, worktreeText, file.range);
    if (range || !(await services.isShareable(file.path, services.roots()))) return { path, range };
    const lines = editorText.split(/\r?\n/).slice(file.range.first - 1, file.range.last);
    return { path, text: [NOT_IN_WORKTREE, ...lines].join("\n") };
  }
}
