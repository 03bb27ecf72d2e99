import { labelFix } from "../../agent/stops.ts";
import * as l10n from "@vscode/l10n";
import stripAnsi from "strip-ansi";
import { listWritten } from "../../changes/spans.ts";
import { CHECKLIST_HEADING } from "../../agent/checklist.ts";
import { STOP_HOOK_HEADING } from "../../agent/stop-check.ts";
import { BRIEFING } from "../../agent/delegate/report.ts";
import { NOTES } from "../../agent/request/prompt.ts";
import { isWebAddress, type View } from "../../context/index.ts";
import { type Source, joinText } from "../../conversation/content.ts";
import type { Event, FoldEvent, FoldingEvent, MessageEvent, ResultEvent } from "../../conversation/events.ts";
import type { RowDetail, Row, RowByKind, SendState, SingleRow } from "../../protocol.ts";
import type { Ledger } from "../../usage/ledger.ts";
import { labelGuidance } from "../../dashboard/labels.ts";
import { countChangedLines } from "../../files/diff.ts";
import { listReportedAgents, describeArguments, labelCall } from "./calls.ts";
import { takeExcerpt } from "./excerpt.ts";
import type { RowIndex } from "./row-index.ts";

const LABEL_CHARS = 200;

export interface RowSources {
  /** Says which events get a row and how they relate. */
  rowIndex: RowIndex;
  view: View;
  ledger: Ledger;
}

export function makeRow(events: Event[], sources: RowSources): Row {
  const rows = events.map((event) => makeSingleRow(event, sources));
  const [first] = rows;
  if (!first) throw new RangeError("A row needs an event.");
  return rows.length > 1 ? { kind: "group", id: first.id, rows } : first;
}

function makeSingleRow(event: Event, sources: RowSources): SingleRow {
  const { id } = event;
  const { rowIndex, view } = sources;
  switch (event.type) {
    case "user":
      return {
        kind: "user",
        ...describeMessage(event, sources),
        body: takeExcerpt(event.readOnly ? (event.typed ?? event.text) : event.text),
      };
    case "reply": {
      const { parts, finish } = event;
      const hasReasoning = /\S/.test(joinText(parts, "reasoning"));
      const body = takeExcerpt(joinText(parts));
      return { kind: "reply", id, sending: describeSending(event, view), body, hasReasoning, finish };
    }

    case "attachment":
      return makeContextRow(event, event.image ? "image" : "mention", event.label, sources);
    case "file":
      return makeContextRow(event, "file", event.update ? l10n.t("{0} (changed)", event.path) : event.path, sources);
    case "note":
      return makeContextRow(
        event,
        "note",
        event.guidance ? labelGuidance(event.guidance) : labelNote(event.text),
        sources,
      );
    case "result":
      return makeToolRow(event, sources);
    case "fold":
      return makeFoldRow(event, sources);
    case "restore":
      return {
        kind: "restore",
        id,
        files: listWritten(event),
        deleted: event.deleted,
        isUndo: event.undoes !== undefined,
        canUndo: !rowIndex.undone.has(id),
      };
    case "rewind":
      return { kind: "branch", id };
    case "setup":
      return { kind: "notice", id, text: l10n.t("Switched to {0} at {1}", event.model.id, event.model.host) };
    case "folding":
      return { kind: "notice", id, text: describeFolding(event) };
    case "notice": {
      const { text } = takeExcerpt(event.text);
      return { kind: "notice", id, text, warning: event.kind !== "info", isAnswer: event.kind === "answer" };
    }
    case "stop": {
      const changedFiles = rowIndex.stopsWithChanges.has(id);
      const isLatest = rowIndex.latestStop === id;
      const label = event.fix && labelFix(event.fix);
      const mend = event.fix && label ? { fix: event.fix, label } : undefined;
      return {
        kind: "stop",
        id,
        reason: event.reason,
        text: takeExcerpt(event.text).text,
        changedFiles,
        isLatest,
        followsPlan: isLatest && rowIndex.wasPlanning(id),
        mend,
      };
    }
    default:
      throw new Error(`A ${event.type} event has no row.`);
  }
}

/** All of a message's text, as it arrived. */
export function readWholeText(event: Event | undefined): string {
  if (event?.type === "reply") return joinText(event.parts);
  return event && "text" in event ? event.text : "";
}

export function makeDetail(event: Event, rowIndex: RowIndex): RowDetail {
  const { id } = event;
  if (event.type === "reply") return { id, body: takeExcerpt(joinText(event.parts, "reasoning")) };
  // A user's message is loaded only to be edited, so it must not be cut.
  if (event.type === "user") return { id, body: { text: event.text, cut: false } };
  const { text, cut } = takeExcerpt(readWholeText(event));
  const body = { text: stripAnsi(text), cut };
  if (event.type === "attachment") return { id, body, image: event.image };
  if (event.type !== "result") return { id, body };
  const { call } = rowIndex.findCall(event);
  const changes = event.changes?.map(({ path, diff }) => ({ path, diff: takeExcerpt(diff) }));
  return { id, body, arguments: call && takeExcerpt(describeArguments(call)), changes };
}

function describeSending({ id, tokens }: MessageEvent, view: View): SendState {
  const state = view.findState(id) ?? "excluded";
  const isWhole = state === "whole" || state === "pinned";
  const canExclude = state !== "excluded" && !view.history.isAlwaysSent(id);
  return {
    id,
    state,
    canExclude,
    tokens: isWhole ? tokens : (view.layout.byId.get(id)?.tokens ?? 0),
    fullTokens: tokens,
  };
}

function describeMessage(
  event: MessageEvent,
  { rowIndex, view }: RowSources,
): Pick<RowByKind<"user">, "id" | "sending" | "restorePoint"> {
  return { id: event.id, sending: describeSending(event, view), restorePoint: rowIndex.findRestorePoint(event) };
}

function makeContextRow(
  event: MessageEvent,
  origin: RowByKind<"context">["origin"],
  label: string,
  sources: RowSources,
): SingleRow {
  return { kind: "context", ...describeMessage(event, sources), origin, label: takeExcerpt(label, LABEL_CHARS).text };
}

function makeToolRow(event: ResultEvent, { rowIndex, view, ledger }: RowSources): SingleRow {
  const { id, source, failure, forUser, changes } = event;
  const { reply, call } = rowIndex.findCall(event);
  return {
    kind: "tool",
    id,
    sending: describeSending(event, view),
    ...(call ? labelCall(call) : { tool: event.tool, subject: "", places: 0 }),
    call: reply && describeSending(reply, view),
    failure,
    forUser: forUser && { ...forUser, text: forUser.text && takeExcerpt(forUser.text).text },
    exitCode: source.kind === "command" ? source.exitCode : undefined,
    read: failure ? undefined : findReadFile(source),
    edited: changes?.map(({ path }) => path) ?? [],
    lines: changes?.length ? countChangedLines(changes.map(({ diff }) => diff)) : undefined,
    agents: listReportedAgents(event, ledger),
  };
}

function findReadFile(source: Source): RowByKind<"tool">["read"] {
  const read = findReadPart(source);
  return read && !isWebAddress(read.path) ? read : undefined;
}

function findReadPart(source: Source): RowByKind<"tool">["read"] {
  if (source.kind === "read") return { path: source.path, lines: source.ranged ? `${source.firstLine}` : undefined };
  const [first, ...others] = source.kind === "excerpts" ? source.parts : [];
  if (!first || others.some(({ path }) => path !== first.path)) return undefined;
  return { path: first.path, lines: `${first.firstLine}-${first.lastLine}` };
}

function makeFoldRow(event: FoldEvent, { rowIndex, view }: RowSources): SingleRow {
  const { id, reason, depth, before, after } = event;
  const inUse = view.history.summary?.fold.id === id ? view.history.summary : undefined;
  return {
    kind: "fold",
    id,
    reason,
    depth,
    before,
    after,
    undone: rowIndex.undone.has(id),
    summary: (inUse ?? event.summary)?.text,
    editable: inUse !== undefined,
  };
}

/** The notes themselves are for the model, and in English. */
function labelNote(text: string): string {
  const labels = new Map([
    [NOTES.act, l10n.t("Act mode: the agent may edit and run")],
    [NOTES.resume, l10n.t("Asked the model to go on")],
    [NOTES.empty, l10n.t("Told the model that its reply was empty")],
    [BRIEFING, l10n.t("The sub-agent's instructions")],
  ]);
  if (text.startsWith(STOP_HOOK_HEADING)) return l10n.t("Told the model that a hook failed");
  if (text.startsWith(CHECKLIST_HEADING)) return l10n.t("Reminded the model of its checklist");
  if (text.startsWith("[Plan mode:")) return l10n.t("Plan mode: the agent only reads");
  if (text.startsWith("[Workspace on")) return l10n.t("Overview of the workspace");
  return labels.get(text) ?? l10n.t("Note to the model");
}

function describeFolding({ mode }: FoldingEvent): string {
  return {
    auto: l10n.t("History is folded when it pays."),
    postponed: l10n.t("Folding is postponed for ten turns."),
    off: l10n.t("Folding is off until the window is full."),
  }[mode];
}
