import type { Approval } from "../../agent/calls/approval.ts";
import { type ToolContext, ToolError, type ToolOutput } from "../../agent/calls/tool.ts";
import { markersIn } from "../../context/index.ts";
import { LIMITS } from "../../limits.ts";
import { refusal } from "../refusal.ts";
import { diffOf } from "./diff.ts";
import { assertDecodedIntact } from "./disk.ts";
import { holdsRights, launchesPrograms } from "./special-files.ts";
import { clip } from "./text.ts";
import { Versions } from "./versions.ts";
import type { Place, Workspace } from "./workspace.ts";

const ATTEMPTS = 5;
const SHOWN_PROBLEMS = 8;
const PROBLEM_WIDTH = 240;

/** The file's new text, given what it holds now (undefined: no file). It throws to refuse. */
export type Rewrite = (before: string | undefined, place: Place) => string;

interface Change {
  before: string | undefined;
  after: string;
}

/** The one way in which the model changes a file: one change to a file at a time, checked, approved, rechecked. */
export class Changer {
  readonly versions = new Versions();
  readonly #workspace: Workspace;
  readonly #remember: (approval: Approval) => void;
  readonly #queues = new Map<string, Promise<unknown>>();

  constructor(workspace: Workspace, remember: (approval: Approval) => void) {
    this.#workspace = workspace;
    this.#remember = remember;
  }

  async change(path: string, rewrite: Rewrite, context: ToolContext): Promise<ToolOutput> {
    const place = await this.#workspace.locate(path);
    if (place.kind === "folder") throw new ToolError(`${place.name} is a directory.`);
    const key = place.absolutePath;
    const turn = Promise.allSettled([this.#queues.get(key)]).then(() => this.#apply(place, rewrite, context));
    this.#queues.set(key, turn);
    let change: Change;
    try {
      change = await turn;
    } finally {
      if (this.#queues.get(key) === turn) this.#queues.delete(key);
    }
    return this.#report(place, change);
  }

  async #apply(place: Place, rewrite: Rewrite, context: ToolContext): Promise<Change> {
    const { absolutePath } = place;
    context.signal.throwIfAborted();
    await this.#workspace.unlock(place, (approval) => context.ask(approval));
    let change = await this.#plan(place, rewrite);
    if (change.before === change.after) return change;
    await this.#approve(place, change, context);
    // The user may have typed in the file meanwhile. Their text stays, and the change is made anew on top of it.
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      context.signal.throwIfAborted();
      if (await this.#workspace.files.replace(absolutePath, change.before, change.after)) {
        this.versions.noteWrite(context.conversation, absolutePath, change.before, change.after);
        return change;
      }
      change = await this.#plan(place, rewrite);
    }
    throw new ToolError(`${place.name} keeps changing, so nothing was written. Try again.`);
  }

  async #plan(place: Place, rewrite: Rewrite): Promise<Change> {
    const before = await this.#workspace.files.read(place.absolutePath);
    if (before !== undefined) await assertDecodedIntact(place.absolutePath, before);
    const after = rewrite(before, place);
    assertWritable(before ?? "", after);
    return { before, after };
  }

  async #approve(place: Place, change: Change, context: ToolContext): Promise<void> {
    const { name, absolutePath, aliases } = place;
    const { approvals } = this.#workspace.rights();
    const isGranted = approvals === "all" || (approvals === "edits" && !aliases.some(launchesPrograms));
    if (isGranted && !aliases.some(holdsRights)) return;
    const approval: Approval = { kind: "edit", path: name, absolutePath, ...change };
    const verdict = await context.ask(approval);
    if (!verdict.allow) throw refusal(`the change to ${name}`, verdict.reason);
    if (verdict.always && approvals === "ask") this.#remember(approval);
    const now = await this.#workspace.locate(absolutePath);
    if (now.absolutePath !== absolutePath) throw new ToolError(`${name} became a link, so nothing was written.`);
  }

  async #report({ name, absolutePath }: Place, { before, after }: Change): Promise<ToolOutput> {
    const source = { kind: "edit" as const, paths: [name] };
    if (before === after) return { text: `${name} already has this text.`, source };
    const { added, removed, short, unified } = diffOf(name, before, after);
    const lines =
      before === undefined ? [`Created ${name} (+${added})`] : [`Edited ${name} (+${added} -${removed})`, short];
    const problems = (await this.#workspace.files.newProblems?.(absolutePath)) ?? [];
    if (problems.length > 0) {
      const shown = problems.slice(0, SHOWN_PROBLEMS).map((problem) => clip(problem, PROBLEM_WIDTH));
      lines.push(`New problems (${problems.length}):`, ...shown);
    }
    return { text: lines.join("\n").trimEnd(), source, changes: [{ path: name, diff: unified }] };
  }
}

function assertWritable(before: string, after: string): void {
  if (Buffer.byteLength(after) > LIMITS.fileBytes) {
    throw new ToolError(`The file would pass the limit of ${LIMITS.fileBytes} bytes.`);
  }
  if (/\p{Surrogate}/u.test(after)) {
    throw new ToolError("The text has half of a surrogate pair, which no file can hold.", "bad-arguments");
  }
  const [had, has] = [markersIn(before), markersIn(after)];
  const known = new Set(had);
  const added = has.length > had.length ? has.at(-1) : undefined;
  const marker = has.find((each) => !known.has(each)) ?? added;
  if (marker) {
    throw new ToolError(`Refused: ${marker} is a marker for text left out of your view. Write the real text.`);
  }
}
