import { findMarkers } from "../context/index.ts";
import { ToolError } from "../conversation/tool-error.ts";
import { LIMITS } from "../limits.ts";

export interface EditTarget {
  /** The path as the model writes it. */
  name: string;
  absolutePath: string;
}

/** A file while an edit is planned. An undefined text means that there is no such file. */
export interface FileDraft {
  place: EditTarget;
  /** The file in the workspace, before any call of the batch. */
  before: string | undefined;
  /** The file after the earlier calls of the batch. */
  text: string | undefined;
}

/**
 * Returns the new text of each file that a call changes, with remarks for its result, or throws to refuse. `open` throws
 * for a file that cannot be edited. A plan runs again where a file changed in the meantime.
 */
export type EditPlan = (
  open: (path: string) => Promise<FileDraft>,
) => Promise<{ draft: FileDraft; text: string; remarks?: string[] }[]>;

/** What a call, or a whole batch, does to one file. */
export interface FileOutcome {
  place: EditTarget;
  before: string | undefined;
  proposed: string;
  /** It differs from `proposed` where the user kept only a part. */
  after: string | undefined;
  remarks: string[];
  /** The user kept a part, and the result of a later call in the batch says which. */
  isReportedByLaterCall?: boolean;
  /** Only for the last call that changes the file: its text before the first one. */
  wholeChange?: { before: string | undefined };
}

/** One call in a batch of edits. A call that fails drops out, and the others go on. */
export class EditCall<Target extends EditTarget = EditTarget> {
  /** The files that it names, by the path that the model wrote. */
  readonly places = new Map<string, Target>();
  /** Why the other paths that it names lead to no file that may be edited. */
  readonly pathErrors = new Map<string, unknown>();
  /** What it does to each file, after the calls before it. */
  steps: FileOutcome[] = [];
  failure?: { error: unknown };
  readonly paths: string[];
  readonly plan: EditPlan;

  constructor(paths: string[], plan: EditPlan) {
    this.paths = [...new Set(paths)];
    this.plan = plan;
  }

  async attempt(work: () => Promise<unknown>): Promise<void> {
    if (!this.failure) await work().catch((error: unknown) => (this.failure = { error }));
  }

  /** Marks a file as not editable, so that opening it throws `error` when the call is planned again. */
  closeFile({ absolutePath }: EditTarget, error: unknown): void {
    for (const [path, place] of this.places) {
      if (place.absolutePath !== absolutePath) continue;
      this.places.delete(path);
      this.pathErrors.set(path, error);
    }
  }

  changes({ absolutePath }: EditTarget): boolean {
    const step = this.steps.find(({ place }) => place.absolutePath === absolutePath);
    return !this.failure && step !== undefined && step.before !== step.proposed;
  }
}

/** Plans each call on top of those before it. Returns what they do to each file, taken together. */
export async function planBatch(
  calls: EditCall[],
  read: (absolutePath: string) => Promise<string | undefined>,
): Promise<FileOutcome[]> {
  const files = new Map<string, FileOutcome>();
  for (const call of calls) {
    await call.attempt(async () => {
      const drafts = new Map<string, FileDraft>();
      const changes = await call.plan(async (path) => {
        const place = call.places.get(path);
        if (!place) throw call.pathErrors.get(path);
        let draft = drafts.get(place.absolutePath);
        if (draft) return draft;
        const earlier = files.get(place.absolutePath);
        const before = earlier ? earlier.before : await read(place.absolutePath);
        drafts.set(place.absolutePath, (draft = { place, before, text: earlier?.proposed ?? before }));
        return draft;
      });
      for (const { draft, text } of changes) assertWritable(draft.text ?? "", text);
      call.steps = changes.map(({ draft: { place, ...draft }, text, remarks = [] }) => {
        const step = { place, before: draft.text, proposed: text, after: text, remarks };
        files.set(place.absolutePath, { ...step, before: draft.before });
        return step;
      });
    });
  }
  return [...files.values()];
}

/**
 * Returns what came of one call. The user accepts or rejects hunks of the whole batch, and one hunk may mix several
 * calls. So where a part was kept, only the last call on that file reports it.
 */
export function selectOutcomes(call: EditCall, calls: EditCall[], files: FileOutcome[]): FileOutcome[] {
  return call.steps.map((step) => {
    const file = files.find(({ place }) => place.absolutePath === step.place.absolutePath);
    if (!file || !call.changes(step.place)) return step;
    const isLast = calls.findLast((each) => each.changes(step.place)) === call;
    const wholeChange = isLast ? { before: file.before } : undefined;
    if (file.after === file.proposed) return { ...step, wholeChange };
    if (file.after === file.before) return { ...step, after: step.before };
    return isLast
      ? { ...file, remarks: step.remarks, wholeChange }
      : { ...step, after: step.before, isReportedByLaterCall: true };
  });
}

function assertWritable(before: string, after: string): void {
  if (Buffer.byteLength(after) > LIMITS.fileBytes) {
    throw new ToolError(`The file would pass the limit of ${LIMITS.fileBytes} bytes.`);
  }
  if (/\p{Surrogate}/u.test(after)) {
    throw new ToolError("The text has half of a surrogate pair, which no file can hold.", "bad-arguments");
  }
  const [had, has] = [findMarkers(before), findMarkers(after)];
  const known = new Set(had);
  const added = has.length > had.length ? has.at(-1) : undefined;
  const marker = has.find((each) => !known.has(each)) ?? added;
  if (marker) {
    throw new ToolError(`Refused: ${marker} is a marker for text left out of your view. Write the real text.`);
  }
}
