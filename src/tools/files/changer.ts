import type { Approval, ProposedFile, Remember } from "../../agent/calls/approval.ts";
import { type ToolContext, ToolError, type ToolOutput } from "../../agent/calls/tool.ts";
import { markersIn } from "../../context/index.ts";
import { LIMITS } from "../../limits.ts";
import { refusal } from "../refusal.ts";
import { type Outcome, reportOf } from "./change-report.ts";
import { changedLines } from "./diff.ts";
import { assertDecodedIntact } from "./disk.ts";
import { rightToEdit } from "./edit-rights.ts";
import { Versions } from "./versions.ts";
import type { Place, Workspace } from "./workspace.ts";
import { writeTogether } from "./write-together.ts";

const ATTEMPTS = 5;

/** A file while a change is planned. Undefined: there is no such file. */
export interface Draft {
  readonly place: Place;
  readonly before: string | undefined;
  text: string | undefined;
  /** For the model. */
  readonly remarks: Set<string>;
}

/** Sets the text of drafts, or throws to refuse. It runs again where a file changed in the meantime. */
export type Plan = (draftOf: (path: string) => Draft) => Promise<void> | void;

/** The one way in which the model changes files: planned, approved, and written together if nothing has moved. */
export class Changer {
  readonly versions = new Versions();
  readonly #workspace: Workspace;
  readonly #remember: Remember;
  readonly #queues = new Map<string, Promise<unknown>>();

  constructor(workspace: Workspace, remember: Remember) {
    this.#workspace = workspace;
    this.#remember = remember;
  }

  async change(paths: string[], plan: Plan, context: ToolContext): Promise<ToolOutput> {
    const places = new Map<string, Place>();
    for (const path of new Set(paths)) places.set(path, await this.#workspace.locateToWrite(path));
    const keys = [...places.values()].map(({ absolutePath }) => absolutePath);
    const earlier = Promise.allSettled(keys.flatMap((key) => this.#queues.get(key) ?? []));
    const turn = earlier.then(() => this.#apply(places, plan, context));
    for (const key of keys) this.#queues.set(key, turn);
    const outcomes = await turn.finally(() => {
      for (const key of keys) if (this.#queues.get(key) === turn) this.#queues.delete(key);
    });
    return reportOf(outcomes, this.#workspace.files);
  }

  async #apply(places: Map<string, Place>, plan: Plan, context: ToolContext): Promise<Outcome[]> {
    context.signal.throwIfAborted();
    for (const place of places.values()) await this.#workspace.unlock(place, (approval) => context.ask(approval));
    let approved: string | undefined;
    // The user may type in a file meanwhile. Their text stays, and the change is planned anew on top of it.
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const planned = await this.#plan(places, plan);
      const lines = JSON.stringify(planned.map(({ before, after }) => changedLines(before, after)));
      const outcomes = lines === approved ? planned : await this.#approve(planned, [...places.values()], context);
      approved = outcomes.every(({ after, proposed }) => after === proposed) ? lines : undefined;
      context.signal.throwIfAborted();
      const writes = outcomes.flatMap(({ place, before, after }) =>
        after === undefined || after === before ? [] : [{ path: place.absolutePath, before, after }],
      );
      if (!(await writeTogether(this.#workspace.files, writes))) continue;
      for (const { path, before, after } of writes) this.versions.noteWrite(context.conversation, path, before, after);
      return outcomes;
    }
    throw new ToolError(`${[...places.keys()].join(", ")} keeps changing, so nothing was written. Try again.`);
  }

  async #plan(places: Map<string, Place>, plan: Plan): Promise<Outcome[]> {
    const drafts = new Map<string | undefined, Draft>();
    for (const place of places.values()) {
      const before = await this.#workspace.files.read(place.absolutePath);
      if (before !== undefined) await assertDecodedIntact(place.absolutePath, before);
      drafts.set(place.absolutePath, { place, before, text: before, remarks: new Set() });
    }
    await plan((path) => drafts.get(places.get(path)?.absolutePath) as Draft);
    return [...drafts.values()].map(({ place, before, text = "", remarks }) => {
      assertWritable(before ?? "", text);
      return { place, before, proposed: text, after: text, remarks: [...remarks] };
    });
  }

  /** `asked` has every name that the files were given, since a rule may cover only one of them. */
  async #approve(planned: Outcome[], asked: Place[], context: ToolContext): Promise<Outcome[]> {
    const changing = planned.filter(({ before, proposed }) => before !== proposed);
    const { isGranted, isOnceOnly } = rightToEdit(asked, this.#workspace.rights());
    if (changing.length === 0 || isGranted) return planned;

    const files = changing.map(({ place, before, proposed }): ProposedFile => {
      return { path: place.name, absolutePath: place.absolutePath, before, after: proposed };
    });
    const approval: Approval = { kind: "edit", files, ...(isOnceOnly && { isOnceOnly }) };
    const verdict = await context.ask(approval);
    if (!verdict.allow) throw refusal(`the change to ${files.map(({ path }) => path).join(", ")}`, verdict.reason);
    if (verdict.always && !isOnceOnly) await this.#remember(approval);
    for (const { path, absolutePath } of files) {
      const now = await this.#workspace.locate(absolutePath);
      if (now.absolutePath !== absolutePath) throw new ToolError(`${path} became a link, so nothing was written.`);
    }
    const { kept } = verdict;
    return planned.map((each) =>
      kept && changing.includes(each) ? { ...each, after: kept[changing.indexOf(each)] ?? each.before } : each,
    );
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
