import { z } from "zod";
import { type Tool, type ToolContext, ToolError } from "../agent/calls/tool.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { toToolError } from "../conversation/tool-error.ts";
import { TOOL } from "../conversation/tool-names.ts";
import { LIMITS } from "../limits.ts";
import { type Edit, editSchema, RenumberedError, type Revision, type RevisionResult } from "./edit/edit.ts";
import { requoteFormatted } from "./edit/quoted.ts";
import { ResentEdits, type WrittenEdit } from "./edit/resent.ts";
import { TextRevision } from "./edit/revision.ts";
import type { FileChanger } from "./files/changer.ts";
import { countUnseenLosses } from "./files/unseen-lines.ts";
import type { FileDraft, EditPlan } from "../changes/plan.ts";
import { isNotebook } from "./notebook/cells.ts";
import { NotebookRevision } from "./notebook/edit.ts";
import type { Outlines } from "./symbols/outlines.ts";

const SHOWN_FAILURES = 5;

const edits = z.array(editSchema).max(LIMITS.editsPerCall).describe("Each means the text as it was read.");
/** Calls are normalised before they get here, so even a single edit arrives in `edits`. */
const schema = z.object({ path: z.string().optional(), edits });
type Args = z.infer<typeof schema>;

/** The state that is kept between a conversation's edit calls. */
interface EditState {
  reply?: number;
  /** Each file after that reply's edits, by absolute path. Later calls of the reply continue from it. */
  revisions: Map<string, Revision>;
  resent: ResentEdits;
}

/** The outcome of planning one call. Edits are numbered from 1. */
interface CallPlan {
  written: WrittenEdit[];
  skipped: number[];
  failures: { number: number; path: string; error: ToolError }[];
}

export function editFileTool(changer: FileChanger, outlines: Outlines): Tool<Args> {
  const states = new WeakMap<Conversation, EditState>();

  function getReplyState({ conversation }: ToolContext): EditState {
    const reply = conversation.events.findLast(({ type }) => type === "reply")?.id ?? -1;
    const state: EditState = states.get(conversation) ?? { revisions: new Map(), resent: new ResentEdits() };
    states.set(conversation, state);
    if (state.reply === reply) return state;
    state.resent.startReply(conversation.events.slice(Math.max(0, state.reply ?? 0)));
    return Object.assign(state, { reply, revisions: new Map() });
  }

  function openRevision({ place: { name, absolutePath }, text }: FileDraft, { conversation }: ToolContext): Revision {
    const lastRead = changer.versions.lastRead(conversation, absolutePath);
    const file = { name, absolutePath, lastRead, outline: (now: string) => outlines.read(absolutePath, now) };
    return (text && isNotebook(name) && NotebookRevision.open(file, text)) || new TextRevision(file, text);
  }

  async function unmask(edit: Edit, { before }: FileDraft): Promise<Edit> {
    const unmasked = { ...edit };
    for (const field of ["old_string", "before", "after", "new_string"] as const) {
      const text = edit[field];
      if (text !== undefined) unmasked[field] = await changer.unmask(text, before);
    }
    return unmasked;
  }

  async function applyEdit(
    revision: Revision,
    edit: Edit,
    draft: FileDraft,
    context: ToolContext,
  ): Promise<RevisionResult> {
    const { conversation, view } = context;
    const isStale = (): boolean => changer.versions.isStale(conversation, draft.place.absolutePath, draft.before ?? "");
    const revised = await revision.apply(edit).catch((error: unknown) => {
      const mayBeLayout = error instanceof ToolError && error.failure === "no-match";
      const isFormatted = mayBeLayout && changer.versions.reformatted.has(draft.place.absolutePath);
      const requoted = isFormatted && requoteFormatted(edit, draft.text ?? "");
      if (requoted) return revision.apply(requoted);
      if (!(error instanceof ToolError) || error.failure !== "no-match" || !isStale()) throw error;
      throw new ToolError(`The file has changed since you read it. ${error.message}`, error.failure);
    });
    // An edit by name replaces text without quoting it, and that text could hold lines that the user wrote since.
    if (revised.unquoted && isStale() && countUnseenLosses(view, revised.unquoted, edit.new_string) > 0) {
      throw new ToolError("That part has changes that you have not seen. Read it again, or use old_string.");
    }
    return revised;
  }

  async function planCall(all: Edit[], open: Parameters<EditPlan>[0], context: ToolContext): Promise<CallPlan> {
    const { revisions, resent } = getReplyState(context);
    const plan: CallPlan = { written: [], skipped: [], failures: [] };
    for (const [index, given] of all.entries()) {
      try {
        const draft = await open(given.path);
        const edit = await unmask(given, draft);
        if (resent.wasApplied(edit, draft)) {
          plan.skipped.push(index + 1);
          continue;
        }
        const earlier = revisions.get(draft.place.absolutePath);
        const revision =
          plan.written.findLast((each) => each.draft === draft)?.revision ??
          (earlier && earlier.text === draft.text ? earlier : openRevision(draft, context));
        const revised = await applyEdit(revision, edit, draft, context);
        await resent.refuseRepeat(edit, draft, revised.revision, (text) => openRevision({ ...draft, text }, context));
        plan.written.push({ ...revised, edit, draft });
      } catch (error) {
        plan.failures.push({ number: index + 1, path: given.path, error: toToolError(error) });
      }
    }
    return plan;
  }

  return {
    name: TOOL.edit,
    description: "Replace exact, unique text in a file.",
    schema,
    shown: editSchema
      .pick({ path: true, old_string: true, new_string: true, replace_all: true })
      .required({ path: true, old_string: true }),
    economical: {
      description:
        "Edit files; places mean the text as you read it. Each edit puts new_string in one place: for old_string (unique in the file, " +
        "or in symbol); for the definition symbol; before or after a definition or a unique line " +
        '("$" is the end; blank lines are seen to); or, with none, in a new file. path defaults to the previous edit\'s.',
      shown: z.object({ edits }),
    },
    readOnly: false,
    stages: ["edit", "test"],
    async run(args, context) {
      const state = getReplyState(context);
      const all = requirePaths(args);
      let planned: CallPlan = { written: [], skipped: [], failures: [] };
      const plan: EditPlan = async (open) => {
        planned = await planCall(all, open, context);
        // With a top-level `path`, edits apply all or none, as models expect from other agents.
        const isPartlyApplied = args.path === undefined && planned.written.length > 0;
        const [first] = planned.failures;
        if (first && !isPartlyApplied) {
          if (all.length === 1) throw first.error;
          throw new ToolError(describeLeftOut(planned).join("\n"), first.error.failure, first.error.forUser);
        }
        const latest = new Map(planned.written.map(({ draft, revision }) => [draft, revision]));
        return [...latest].map(([draft, revision]) => {
          state.revisions.set(draft.place.absolutePath, revision);
          const remarks = planned.written.flatMap((each) => (each.draft === draft && each.remark) || []);
          return { draft, text: revision.text ?? "", remarks: [...new Set(remarks)] };
        });
      };
      const paths = all.map(({ path }) => path);
      const output = await changer
        .change(paths, plan, context)
        .catch((error: unknown) => {
          // An error that names one file would otherwise leave the model believing that the other edits went in.
          if (all.length === 1 || !(error instanceof ToolError) || error.forUser?.rejected) throw error;
          throw new ToolError(`No file was changed.\n${error.message}`, error.failure, error.forUser);
        })
        .finally(() => {
          for (const { error } of planned.failures) {
            if (error instanceof RenumberedError)
              changer.versions.noteNumbering(context.conversation, error.absolutePath, error.text);
          }
        });
      const { written, failures } = planned;
      state.resent.noteWritten(
        written.filter(({ draft }) => output.changes?.some(({ path }) => path === draft.place.name)),
      );
      const failure = output.failure ?? failures[0]?.error.failure;
      const advice = failures.length > 0 && `${failures.length} of ${all.length} edits failed. Send only those again.`;
      const text = [output.text, advice, ...describeLeftOut(planned)].filter(Boolean).join("\n");
      return { ...output, text, ...(failure && { failure }) };
    },
  };
}

function requirePaths({ edits: all }: Args): Edit[] {
  return all.map(({ path, ...edit }) => {
    if (path === undefined) throw new ToolError("Not run: the first edit needs a path.", "bad-arguments");
    return { ...edit, path };
  });
}

function describeLeftOut({ skipped, failures }: CallPlan): string[] {
  const lines = failures.map(({ number, path, error: { message } }, index) => {
    return `Edit ${number}, ${path}: ${index < SHOWN_FAILURES ? message : message.split("\n", 1)[0]}`;
  });
  return skipped.length > 0
    ? [...lines, `Already in from your earlier call, so skipped: edit ${skipped.join(", ")}.`]
    : lines;
}
