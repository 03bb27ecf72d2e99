import { LIMITS } from "../../limits.ts";
import { asFields, asText, type Json, parseObject } from "../../json.ts";
import { createEndlessReplyError, type PlacedCall } from "./wire.ts";

interface CallDelta {
  index?: number;
  id: string;
  name: string;
  arguments: string;
  signature?: Json;
}

interface PartialCall extends CallDelta {
  place?: number;
  /** The newest piece of its arguments. */
  latest: string;
  /** Each piece so far began with the one before it: some servers resend all the arguments each time. */
  isCumulative: boolean;
}

/**
 * Joins the pieces of streamed calls. Servers omit, reuse and shift `index`, change or repeat ids, repeat or split
 * names, and send arguments twice, so no one field can be trusted to say which call a piece belongs to.
 */
export class CallAssembler {
  readonly #drafts: PartialCall[] = [];

  get size(): number {
    return this.#drafts.length;
  }

  /** Adds one streamed piece and returns its text. `place` is the position in the reply of a call that it starts. */
  add(raw: unknown, place?: number): string {
    const piece = readPiece(raw);
    const draft = this.#findOwner(piece);
    if (draft && !startsNewCall(draft, piece)) {
      draft.id ||= piece.id;
      draft.name = piece.name.startsWith(draft.name) ? piece.name : draft.name + piece.name;
      draft.arguments += piece.arguments;
      draft.isCumulative &&= piece.arguments === "" || piece.arguments.startsWith(draft.latest);
      draft.latest = piece.arguments || draft.latest;
      draft.signature ??= piece.signature;
    } else {
      const inherited = draft && draft.index === piece.index && !piece.id && !piece.name ? draft.name : "";
      this.#drafts.push({
        ...piece,
        place,
        name: piece.name || inherited,
        latest: piece.arguments,
        isCumulative: true,
      });
      if (this.#drafts.length > LIMITS.streamedCalls) throw createEndlessReplyError();
    }
    return piece.name + piece.arguments;
  }

  listCalls(): PlacedCall[] {
    const calls = this.#drafts.filter((draft) => draft.name || draft.arguments).map(finishCall);
    const distinct: typeof calls = [];
    for (const call of calls) {
      const duplicate = distinct.find(
        ({ id, name, arguments: written }) =>
          name === call.name && (id === call.id || !call.id) && (written === "" || isSameJson(written, call.arguments)),
      );
      if (!duplicate || (!call.id && duplicate.arguments === "")) distinct.push(call);
      else duplicate.arguments ||= call.arguments;
    }
    return distinct;
  }

  #findOwner({ index, id, name }: CallDelta): PartialCall | undefined {
    const atIndex = index === undefined ? undefined : this.#drafts.findLast((draft) => draft.index === index);
    const withId = id && atIndex?.id !== id ? this.#drafts.findLast((draft) => draft.id === id) : undefined;
    const mayStartCall = index !== undefined && (name !== "" || id !== "");
    return withId ?? atIndex ?? (mayStartCall ? undefined : this.#drafts.at(-1));
  }
}

function startsNewCall(draft: PartialCall, piece: CallDelta): boolean {
  const opensObject = piece.arguments.trimStart().startsWith("{");
  const hasNewIndex = piece.index !== undefined && piece.index !== draft.index;
  if (piece.name && draft.name) {
    const hasNewId = piece.id !== "" && draft.id !== "" && piece.id !== draft.id;
    if (piece.name !== draft.name) return hasNewId || hasNewIndex || draft.arguments !== "";
    const isContinuation = piece.id !== "" && piece.id === draft.id && piece.arguments !== "" && !opensObject;
    if ((hasNewIndex && !isContinuation) || (hasNewId && (piece.arguments === "" || isCompleteObject(draft.arguments))))
      return true;
  }
  // An empty object is a placeholder, before the real arguments or after them.
  if (!hasNewIndex && (draft.arguments === "{}" || (piece.arguments === "{}" && !piece.name))) return false;
  return opensObject && isCompleteObject(draft.arguments);
}

function readPiece(raw: unknown): CallDelta {
  const { index, id, function: nested, extra_content: extra, ...flat } = asFields(raw);
  const { name, arguments: written } = nested ? asFields(nested) : flat;
  return {
    index: typeof index === "number" || /^\d+$/.test(asText(index)) ? Number(index) : undefined,
    id: typeof id === "string" || typeof id === "number" ? String(id) : "",
    name: typeof name === "string" ? name : "",
    arguments: typeof written === "string" ? written : written ? JSON.stringify(written) : "",
    signature: asFields(asFields(extra).google).thought_signature,
  };
}

function finishCall({ id, name, arguments: joined, latest, isCumulative, signature, place }: PartialCall): PlacedCall {
  const candidates = [joined, joined.replace(/^\{\}/, ""), joined.replace(/\{\}$/, ""), isCumulative ? latest : ""];
  const written = candidates.find(isCompleteObject) ?? joined;
  return {
    id,
    name,
    arguments: written,
    place,
    opaque: signature ? { chat: { thoughtSignature: signature } } : undefined,
  };
}

function isCompleteObject(written: string): boolean {
  return written.trimEnd().endsWith("}") && parseObject(written) !== undefined;
}

function isSameJson(one: string, other: string): boolean {
  return JSON.stringify(parseObject(one) ?? one) === JSON.stringify(parseObject(other) ?? other);
}
