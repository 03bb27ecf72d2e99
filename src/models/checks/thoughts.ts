import { type CallProgress, type Model, ModelError, type ModelOutput } from "../../agent/model/model.ts";
import type { ReplyPart } from "../../conversation/content.ts";
import { isQuoted } from "./text-calls.ts";

/** Marks reasoning that arrived inside the reply's text, so that it is sent back there. */
export const IN_CONTENT = "content";

const NAMES = ["think", "thinking", "thought", "seed:think", "mm:think"];
const OPENERS = [...NAMES.map((name) => `<${name}>`), "◁think▷", "[THINK]"];
const CLOSERS = [...NAMES.map((name) => `</${name}>`), "◁/think▷", "[/THINK]"];
const TAG_OR_FENCE = new RegExp(
  `^ {0,3}\`\`\`|${[...OPENERS, ...CLOSERS].join("|").replaceAll(/[[\]]/g, "\\$&")}`,
  "gm",
);
const SENTENCE_END = /(^|[\n.!?。!?])[ \t]*$/;
const LOOKBACK_CHARS = 20;
const MAX_MENTION_CHARS = 50;

/** Turns `<think>` passages in a reply's text into reasoning, so that they never count as an answer or a call. */
export function withReasoningSeparated(model: Model): Model {
  const separate = <Result extends ModelOutput>(output: Result): Result => ({
    ...output,
    parts: separateReasoning(output.parts),
  });
  return {
    ...model,
    async complete(request, options) {
      const onProgress = createProgressSplitter((progress) => options.onProgress(progress));
      try {
        return separate(await model.complete(request, { ...options, onProgress }));
      } catch (error) {
        if (error instanceof ModelError && error.details.partial)
          error.details.partial = separate(error.details.partial);
        throw error;
      }
    },
  };
}

function separateReasoning(parts: ReplyPart[]): ReplyPart[] {
  const hasOwnReasoning = parts.some((part) => part.type === "reasoning" && part.text !== "");
  return parts.flatMap((part): ReplyPart[] => {
    if (part.type !== "text") return [part];
    const split = splitThoughts(part.text, !hasOwnReasoning);
    if (!split) return [part];
    const reasoning: ReplyPart = { type: "reasoning", text: split.thoughts, opaque: { chat: { field: IN_CONTENT } } };
    return [...(split.thoughts ? [reasoning] : []), ...(split.answer ? [{ ...part, text: split.answer }] : [])];
  });
}

/**
 * Splits `text` into reasoning and answer, or returns undefined if it has no reasoning. With `mayLackOpener`, a lone
 * `</think>` ends reasoning too, because some chat templates put the opening tag in the prompt.
 */
export function splitThoughts(text: string, mayLackOpener = true): { thoughts: string; answer: string } | undefined {
  const thoughts: string[] = [];
  let answer = "";
  let from = 0;
  let isFenced = false;
  let hasSeenTag = false;
  const missing = new Set<string>();
  const pattern = new RegExp(TAG_OR_FENCE);
  for (let match; (match = pattern.exec(text));) {
    const { 0: tag, index } = match;
    if (tag.endsWith("```")) isFenced = !isFenced;
    if (tag.endsWith("```") || isFenced || isQuoted(text, index)) continue;
    const closer = CLOSERS[OPENERS.indexOf(tag)];
    // Looking for the same missing tag again and again would take quadratic time.
    const end = closer && !missing.has(closer) ? findClosingTag(text, closer, pattern.lastIndex) : text.length;
    if (closer && end === text.length) missing.add(closer);
    if (closer && opensThought(text, match, from, end)) {
      answer += text.slice(from, index);
      thoughts.push(text.slice(pattern.lastIndex, end));
      from = pattern.lastIndex = Math.min(text.length, end + closer.length);
    } else if (
      !closer &&
      !hasSeenTag &&
      (mayLackOpener || text.slice(0, index).trim() === "") &&
      endsThought(text, match)
    ) {
      thoughts.push(text.slice(0, index));
      from = pattern.lastIndex;
    }
    hasSeenTag = true;
  }
  return from === 0 ? undefined : { thoughts: thoughts.join("\n").trim(), answer: (answer + text.slice(from)).trim() };
}

/** A thought that is never closed runs to the end. */
function findClosingTag(text: string, closer: string, from: number): number {
  let at = text.indexOf(closer, from);
  while (at > 0 && text[at - 1] === "`" && text[at + closer.length] === "`") at = text.indexOf(closer, at + 1);
  return at < 0 ? text.length : at;
}

/** Tells a real opening tag from a mention of it, which stands mid-sentence and is closed soon or never. */
function opensThought(text: string, { 0: tag, index }: RegExpExecArray, from: number, end: number): boolean {
  const before = text.slice(Math.max(from, index - LOOKBACK_CHARS), index);
  if (index - from <= LOOKBACK_CHARS && before.trim() === "") return true;
  if (end < text.length) return SENTENCE_END.test(before) || end - index > MAX_MENTION_CHARS;
  return SENTENCE_END.test(before) && text[index + tag.length] !== " ";
}

/** Tells a real closing tag from a mention of it, which follows a space or quote and does not end its line. */
function endsThought(text: string, { 0: tag, index }: RegExpExecArray): boolean {
  return (
    !/^[ "'(]$/.test(text[index - 1] ?? "") || /^(\n|$)/.test(text.slice(index + tag.length, index + tag.length + 1))
  );
}

/** Shows a leading thought as reasoning while it streams. The finished reply replaces whatever was shown. */
function createProgressSplitter(show: (progress: CallProgress) => void): (progress: CallProgress) => void {
  let buffer = "";
  let closer: string | undefined;
  let isAnswering = false;
  return (progress) => {
    if (progress.type !== "text" || isAnswering) return show(progress);
    buffer += progress.delta;
    if (!closer) {
      const start = buffer.trimStart();
      if (start.length < LOOKBACK_CHARS && OPENERS.some((opener) => opener.startsWith(start))) return;
      const opener = OPENERS.find((candidate) => start.startsWith(candidate));
      isAnswering = !opener;
      if (!opener) return show({ type: "text", delta: buffer });
      closer = CLOSERS[OPENERS.indexOf(opener)] ?? "";
      buffer = start.slice(opener.length);
    }
    const end = buffer.indexOf(closer);
    // The end of the buffer is held back, because it may be the start of the closing tag.
    const safeLength = end < 0 ? Math.max(0, buffer.length - closer.length) : end;
    if (safeLength > 0) show({ type: "reasoning", delta: buffer.slice(0, safeLength) });
    buffer = buffer.slice(end < 0 ? safeLength : end + closer.length);
    isAnswering = end >= 0;
    if (isAnswering && buffer.trim()) show({ type: "text", delta: buffer.trimStart() });
  };
}
