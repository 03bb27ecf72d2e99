import * as z from "zod";
import { FORMAT_VERSION, type Header } from "../events.ts";
import { EARLIER_BODIES, type StoredEvent } from "./migrate.ts";

// These schemas check only the shape that readers rely on. Unknown fields and new enum values are accepted.
const text = z.string();
const count = z.number();
const id = z.int().nonnegative();
const usage = z.object({ input: count, cacheRead: count, cacheWrite: count, output: count });
const prices = usage.extend({ currency: text });
const sized = { text, tokens: count };

export const chargeSchema = z.object({
  model: text,
  usage,
  estimated: z.boolean(),
  reasoning: count.optional(),
  reasoningEstimated: z.boolean().optional(),
  prices: prices.optional(),
  billed: count.optional(),
});

const trim = z.object({ ...sized, strategy: text });

const content = {
  ...sized,
  source: z.object({ kind: text }),
  baselineTokens: count,
  trim: trim.extend({ basis: z.array(id).optional(), standalone: trim.optional() }).optional(),
};

const parts = z.array(
  z.discriminatedUnion("type", [
    z.object({ type: z.literal("call"), id: text, name: text, arguments: text }),
    z.object({ type: z.enum(["text", "reasoning"]), text }),
  ]),
);

const measure = z.object({
  parts: z.record(text, count),
  tokens: count,
  reused: count,
  estimate: count,
  baseline: count.optional(),
  baselineReused: count.optional(),
  saved: z.record(text, count.optional()).optional(),
});

const stub = z.union([z.object({ target: id, ...sized }), z.object({ target: id, tokens: count, parts })]);

const BODIES: { [E in StoredEvent as E["type"]]: z.ZodType } = {
  ...EARLIER_BODIES,
  format: z.object({ version: z.int().max(FORMAT_VERSION) }),
  setup: z.object({
    model: z.object({ provider: text, id: text, host: text, contextWindow: count, maxOutput: count }),
    preset: text,
    system: text,
    tools: z.array(z.object({ name: text, description: text, parameters: z.object({}) })),
    tokens: z.object({ system: count, rules: count, tools: count }),
    ruleFiles: z.array(z.object({ name: text, tokens: count })).optional(),
  }),
  user: z.object({ ...sized, typed: text.optional(), readOnly: z.boolean().optional() }),
  note: z.object({ ...sized, guidance: z.object({ kind: text, name: text }).optional() }),
  attachment: z.object({
    ...content,
    label: text,
    inText: z.boolean().optional(),
    image: z.object({ mediaType: text, base64: text }).optional(),
  }),
  file: z.object({ ...sized, path: text, update: z.object({ of: id, diff: text, tokens: count }).optional() }),
  request: z.object({ measure }),
  reply: z.object({
    request: id,
    origin: z.object({ provider: text, model: text }),
    parts,
    finish: text,
    stage: text,
    tokens: count,
    charge: chargeSchema,
  }),
  result: z.object({
    ...content,
    callId: text,
    afterword: z.object(sized).optional(),
    opened: z.array(z.object({ path: text, tokens: count })).optional(),
    tool: text,
    changes: z.array(z.object({ path: text, diff: text })).optional(),
  }),
  spend: z.object({
    source: text,
    charge: chargeSchema,
    measure: measure.optional(),
    tools: z.array(text).optional(),
  }),
  fold: z.object({
    reason: text,
    depth: text,
    stubs: z.array(stub),
    removed: z.array(id),
    summary: z.object(sized).optional(),
    before: count,
    after: count,
  }),
  mark: z.object({ action: text, target: id }),
  "summary-edit": z.object({ ...sized, fold: id }),
  folding: z.object({ mode: text }),
  rewind: z.object({ to: id }),
  start: z.object({ cause: text, subject: text.optional(), snapshot: text.optional() }),
  keep: z.object({ base: text.optional(), snapshot: text.optional() }),
  change: z.object({
    start: id,
    base: text.optional(),
    snapshot: text.optional(),
    certain: z.boolean(),
    uncovered: z.array(text).optional(),
  }),
  restore: z.object({
    to: id,
    undoes: id.optional(),
    rewind: id.optional(),
    start: id.optional(),
    snapshot: text.optional(),
    files: z.array(text),
    deleted: z.array(text).optional(),
    partly: z.array(text),
  }),
  mode: z.object({ mode: text }),
  checklist: z.object({ items: z.array(z.object({ text, done: z.boolean() })) }),
  title: z.object({ text }),
  notice: z.object({ kind: text, text }),
  stop: z.object({ reason: text, text, fix: text.optional() }),
};

const stamp = z.object({ id, at: count, type: text });
const laterFormat = stamp.extend({ type: z.literal("format"), version: z.int().gt(FORMAT_VERSION) });
const format = z.object({ format: z.literal("tokenfold"), version: z.int().positive() });
const header = format.extend({
  id: text,
  createdAt: count,
  project: text,
  parent: text.optional(),
  fork: z.object({ of: text, events: id }).optional(),
  worktree: z.object({ top: text, folder: text }).optional(),
});

/** Reads the one part of a header that every version will keep. It returns undefined if the record is no header. */
export function readFormatVersion(record: unknown): number | undefined {
  return format.safeParse(record).data?.version;
}

export function isHeader(record: unknown): record is Header {
  return header.safeParse(record).success;
}

export function isEvent(record: unknown): record is StoredEvent {
  const type = stamp.safeParse(record).data?.type;
  return (
    type !== undefined && Object.hasOwn(BODIES, type) && BODIES[type as StoredEvent["type"]].safeParse(record).success
  );
}

/** Whether a well-formed record is from a later release: its type is unknown, or it announces a higher format. */
export function isUnknownEvent(record: unknown): boolean {
  if (laterFormat.safeParse(record).success) return true;
  const type = stamp.safeParse(record).data?.type;
  return type !== undefined && /^[a-z-]+$/.test(type) && !Object.hasOwn(BODIES, type);
}
