import * as l10n from "@vscode/l10n";
import { type Content, listCalls } from "../../conversation/content.ts";
import { sumBy } from "../../sum.ts";
import { hasContent, MESSAGE_TOKENS } from "../view/block.ts";
import type { HistoryEntry, HistoryUnit } from "../view/history.ts";
import type { View } from "../view/view.ts";
import type { ResultEvent } from "../../conversation/events.ts";
import type { Policy } from "../policy.ts";
import { ROOM } from "../tuning.ts";
import { classifyContent } from "./subject.ts";

/** One result may take only this share of the free space, which leaves room for the others of its turn. */
const RESULT_SHARE = 0.6;
export const LEAST_ROOM = 80;
/** The model's previous answer is spared by folds only while it takes less than this share of the window. */
const ANSWER_SHARE = 0.15;

const TOKENS_PER_LINE = 11;
/** The note on the room that is left takes at most this many tokens, so it need not be counted. */
const ROOM_NOTE_TOKENS = 40;

/** The largest request that the model takes, in our counts. */
export function measureLimit(view: View): number {
  const model = view.setup?.model;
  if (!model) return Number.MAX_SAFE_INTEGER;
  return Math.min(view.ceiling, view.calibration.counted(model.contextWindow - model.maxOutput));
}

/** No fold removes the user's first and latest messages, pinned files, or what the model has not seen yet. */
export function isProtected(unit: HistoryUnit, view: View): boolean {
  const { history } = view;
  const event = unit.entries[0]?.event;
  if (!event || history.isAlwaysSent(event.id) || event.type === "file") return true;
  return unit.turn >= history.turns - (event.type === "reply" ? 1 : 0);
}

/** Lists the units that an ordinary fold may take. User messages and a shared prefix are never among them. */
export function listFoldableUnits(view: View): HistoryUnit[] {
  return view.layout.units.filter((unit) => {
    const event = unit.entries[0]?.event;
    if (!event || event.type === "user" || event.id <= view.history.sharedUntil) return false;
    return !isProtected(unit, view) && (!unit.removedBy || unit.entries.some((entry) => entry.restored));
  });
}

/** Lists the foldable units except the model's previous answer, which is often the plan being carried out. */
export function listExpendableUnits(view: View): HistoryUnit[] {
  const units = listFoldableUnits(view);
  const { latestUser = -1 } = view.history;
  const answer = units.findLast(({ entries: [head] }) => head?.event.type === "reply" && head.event.id < latestUser);
  const event = answer?.entries[0]?.event;
  if (!answer || event?.type !== "reply" || listCalls(event.parts).length > 0) return units;
  return measureEntries(answer.entries, view) > measureLimit(view) * ANSWER_SHARE
    ? units
    : units.filter((unit) => unit !== answer);
}

/** Takes items from the start until their sizes add up to `tokens`, or none is left. */
export function takeOldest<Item>(tokens: number, items: readonly Item[], size: (item: Item) => number): Item[] {
  const taken: Item[] = [];
  let left = tokens;
  for (const item of items) {
    if (left <= 0) break;
    taken.push(item);
    left -= size(item);
  }
  return taken;
}

/** The size of the request if all that may be folded were gone. */
export function measureFloor(view: View): number {
  const { system = 0, tools = 0 } = view.setup?.tokens ?? {};
  const kept = view.layout.units.flatMap((unit) =>
    isProtected(unit, view) ? unit.entries : unit.entries.filter((entry) => entry.pinned),
  );
  return system + tools + measureEntries(kept, view);
}

/** Returns the most tokens that a new result may take. */
export function measureRoom(view: View): number {
  return Math.max(LEAST_ROOM, Math.floor((measureLimit(view) - measureFloor(view) - MESSAGE_TOKENS) * RESULT_SHARE));
}

export function measureEntries(entries: readonly HistoryEntry[], view: View): number {
  const { byId } = view.layout;
  return sumBy(entries, ({ event }) => byId.get(event.id)?.tokens ?? 0);
}

/** Names what does not fit, largest first, and what to do about it. */
export function describeExcess(view: View, limit: number): string {
  const { system = 0, tools = 0, rules = 0 } = view.setup?.tokens ?? {};
  const entries = view.layout.units.flatMap((unit) =>
    unit.entries.filter((entry) => entry.pinned || isProtected(unit, view)),
  );
  const items: [string, number][] = [
    [l10n.t("system prompt and tools"), system - rules + tools],
    [l10n.t("rules files, such as AGENTS.md"), rules],
    ...entries.map((entry): [string, number] => [nameEntry(entry), measureEntries([entry], view)]),
  ];
  const largest = items.filter(([, tokens]) => tokens > 0).sort(([, a], [, b]) => b - a);
  const listed = largest.slice(0, 8).map(([name, tokens]) => `${name}: ${tokens}`);
  return l10n.t(
    "The request does not fit: what cannot be folded takes {0} tokens, and the model has room for {1} beside its reply. The largest parts are {2}. Unpin or shorten something, or choose a model with a larger window.",
    measureFloor(view),
    Math.max(0, limit),
    listed.join("; "),
  );
}

function nameEntry({ event, pinned }: HistoryEntry): string {
  let name = event.type === "reply" ? l10n.t("reply #{0}", event.id) : `"${event.text.slice(0, 40).toWellFormed()}"`;
  if (event.type === "file") name = event.path;
  else if (event.type === "attachment") name = event.label;
  else if (hasContent(event)) {
    const { source } = event;
    const detail = source.kind === "read" ? source.path : source.kind === "command" ? source.command : `#${event.id}`;
    name = `${event.tool} ${detail.slice(0, 60).toWellFormed()}`;
  }
  return pinned ? l10n.t("pinned {0}", name) : name;
}

/** When the window is nearly full, writes a note for a turn's last result on how much more the model may read. */
export function describeRoomLeft(content: Content, view: View, policy: Policy): ResultEvent["afterword"] {
  const tokens = content.trim?.tokens ?? content.tokens;
  const free = measureLimit(view) - view.measure().tokens - tokens;
  if (free >= ROOM.warnBelowTokens || !policy.strategies.has("stubs") || view.history.listOpenCalls().length !== 1)
    return undefined;
  const { kind } = classifyContent(content);
  const added = tokens + measureEntries(view.history.lastReply?.entries ?? [], view);
  if (added < ROOM.warnAfterTokens || (kind !== "file" && kind !== "search" && kind !== "outline")) return undefined;
  const lines = Math.floor(free / TOKENS_PER_LINE / 50) * 50;
  const room = lines > 0 ? `has room for about ${lines} more lines before older text is folded` : "is full";
  return { text: `[Your context ${room}. Use what you have read before you read on.]`, tokens: ROOM_NOTE_TOKENS };
}
