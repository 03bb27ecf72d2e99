import * as l10n from "@vscode/l10n";
import { listPathsRead } from "../../context/index.ts";
import { describeCall } from "../../conversation/calls.ts";
import { listCalls } from "../../conversation/content.ts";
import type { Event, ReplyEvent, ResultEvent } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";
import { normalizeSlashes } from "../../text.ts";
import { nameTool } from "../tool-names.ts";
import type { Advice, AdviceFix, AdvisorFacts } from "./finding.ts";

/** How many of a file's latest reads an edit may draw on. */
const RECENT_READS = 4;
const LEAST_READS_OF_A_LOOP = 3;
/** A pinned file is sent in every request, so pinning is suggested only up to this share of the window. */
const MOST_PINNED_SHARE = 0.25;
/** A reply that was cut off below this share of our limit hit the server's own limit instead. */
const NEAR_LIMIT = 0.9;

export function checkTokenLimits(facts: AdvisorFacts): Advice | undefined {
  return checkCappedResult(facts) ?? checkCutReply(facts);
}

function checkCappedResult({ events, choices }: AdvisorFacts): Advice | undefined {
  const result = events.findLast((event) => event.type === "result" && event.trim?.strategy === "cap");
  if (result?.type !== "result" || !result.trim) return undefined;
  const lackedRoom = result.trim.tokens < result.baselineTokens;
  const isSolved = lackedRoom
    ? events.some((event) => event.type === "fold" && event.id > result.id)
    : choices.preset !== "off";
  if (isSolved) return undefined;
  return {
    title: l10n.t("A result hit the token limit"),
    evidence: l10n.t(
      "{0} returned {1} tokens, and only {2} were sent.",
      nameTool(result.tool),
      result.tokens.toLocaleString(),
      result.trim.tokens.toLocaleString(),
    ),
    message: result.id,
    fix: lackedRoom ? { kind: "fold" } : { kind: "preset", preset: "balanced" },
  };
}

function checkCutReply({ events, choices }: AdvisorFacts): Advice | undefined {
  const reply = events.findLast((event) => event.type === "reply" && event.finish === "length");
  const setup = events.findLast((event) => event.type === "setup" && reply && event.id < reply.id);
  if (reply?.type !== "reply" || setup?.type !== "setup") return undefined;
  const { maxOutput, contextWindow, provider } = setup.model;
  const tokens = Math.min(2 * maxOutput, Math.floor(contextWindow / 2));
  if (tokens <= Math.max(maxOutput, choices.maxOutput ?? 0)) return undefined;
  // Most APIs take no limit unless the user sets one. The server then uses its own, which we do not know.
  const wasOurs =
    reply.charge.usage.output >= maxOutput * NEAR_LIMIT &&
    (choices.maxOutput !== undefined || provider === "anthropic");
  return {
    title: l10n.t("A reply hit the token limit"),
    evidence: wasOurs
      ? l10n.t("It was cut off at the output limit of {0} tokens.", maxOutput.toLocaleString())
      : l10n.t(
          "The server cut it off after {0} tokens, at a limit of its own. Asking for more may help.",
          reply.charge.usage.output.toLocaleString(),
        ),
    message: reply.id,
    fix: { kind: "limit", name: "maxOutput", tokens },
  };
}

export function checkEditsOnCutText({ events, pinnedPaths }: AdvisorFacts): Advice | undefined {
  const reads = new Map<string, { result: ResultEvent; reply: EventId }[]>();
  const folded = new Set<EventId>();
  let reply: ReplyEvent | undefined;
  let advice: Advice | undefined;
  for (const event of events) {
    if (event.type === "fold") {
      for (const id of [...event.removed, ...event.stubs.flatMap((stub) => ("text" in stub ? stub.target : []))]) {
        folded.add(id);
      }
    } else if (event.type === "reply") {
      reply = event;
    } else if (event.type === "result" && listPathsRead(event.source).length > 0) {
      for (const path of new Set(listPathsRead(event.source).map(normalizeSlashes))) {
        reads.set(path, [
          ...(reads.get(path) ?? []).slice(1 - RECENT_READS),
          { result: event, reply: reply?.id ?? -1 },
        ]);
      }
    } else if (event.type === "result" && event.failure === "no-match") {
      const isCut = (read: { result: ResultEvent; reply: EventId }): boolean =>
        read.result.trim?.partial === true || folded.has(read.result.id) || folded.has(read.reply);
      const path = findFailedPaths(event, reply).find(
        (each) => !pinnedPaths.has(each) && reads.get(each)?.every(isCut),
      );
      const last = reads.get(path ?? "")?.at(-1)?.result;
      const fix = path && last && keepInView(path, last, events);
      if (!fix) continue;
      advice = {
        title: l10n.t("An edit failed on text that was cut"),
        evidence: l10n.t("The edit did not match {0}, which the model saw only trimmed or folded.", path),
        message: event.id,
        fix,
      };
    }
  }
  return advice;
}

export function checkRereads({ events, pinnedPaths }: AdvisorFacts): Advice | undefined {
  const reads = new Map<string, { text: string; count: number }>();
  let advice: Advice | undefined;
  for (const event of events) {
    if (event.type !== "result" || event.source.kind !== "read" || event.failure) continue;
    const path = normalizeSlashes(event.source.path);
    const place = `${event.source.firstLine}:${path}`;
    const earlier = reads.get(place);
    const count = earlier?.text === event.text ? earlier.count + 1 : 1;
    reads.set(place, { text: event.text, count });
    const fix = count >= LEAST_READS_OF_A_LOOP && !pinnedPaths.has(path) && keepInView(path, event, events);
    if (!fix) continue;
    advice = {
      title: l10n.t("The same text is read again and again"),
      evidence: l10n.t("{0} was read {1} times without having changed.", path, count),
      message: event.id,
      fix,
    };
  }
  return advice;
}

/** Suggests pinning the file. For one that is too large it suggests a note to the model, but only once. */
function keepInView(path: string, read: ResultEvent, events: readonly Event[]): AdviceFix | undefined {
  const { tokens } = read.opened?.find((file) => normalizeSlashes(file.path) === path) ?? read;
  const window = events.findLast((event) => event.type === "setup")?.model.contextWindow ?? Infinity;
  if (tokens <= window * MOST_PINNED_SHARE) return { kind: "pin-file", path, tokens };
  const text = `${path} is too large to keep in view. Search it, and read only the lines that you are about to use.`;
  return events.some((event) => event.type === "note" && event.text === text) ? undefined : { kind: "note", text };
}

/** The result of a call with several edits names the file of each that failed. */
function findFailedPaths({ callId, text }: ResultEvent, reply: ReplyEvent | undefined): string[] {
  const call = listCalls(reply?.parts ?? []).find(({ id }) => id === callId);
  const paths = call ? describeCall(call).paths : [];
  return paths.filter((path) => paths.length === 1 || text.includes(`, ${path}: `)).map(normalizeSlashes);
}
