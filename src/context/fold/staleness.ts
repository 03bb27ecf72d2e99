import type { EventId } from "../../conversation/measures.ts";
import { hasContent } from "../view/block.ts";
import type { Entry } from "../view/history.ts";
import type { Policy } from "../policy.ts";
import type { View } from "../view/view.ts";
import { Activity } from "./activity.ts";
import { subjectOf } from "./subject.ts";

/** Nothing goes stale before the model has had it in front of it for so many more turns. */
export const FRESH_TURNS = 2;
/** A text below this size costs so little to carry that it stays longer. */
const SMALL_TOKENS = 600;
/** How much longer than `Policy.idleTurns` a file's text stays. In recorded runs these files get the later edits. */
const LONGER = { edited: 2, intended: 4 };

/** `spent` is for an edit whose new text is still in use: only the text that it replaced is dead. */
export type Staleness = "stale" | "spent";

/** The messages that the work has probably moved on from. */
export function staleEntries(view: View, policy: Policy): Map<Entry, Staleness> {
  const { units, byId } = view.layout;
  const { turns, sharedUntil } = view.history;
  const activity = new Activity(units);
  const stale = new Map<Entry, Staleness>();
  const pointedTo = new Set<EventId>();
  for (const entry of units.flatMap((unit) => unit.entries).reverse()) {
    const { event, unit } = entry;
    const isKept = entry.pinned || entry.restored || pointedTo.has(event.id) || event.id <= sharedUntil;
    const isOld = !isKept && turns - unit.turn > FRESH_TURNS;
    if (isOld && hasLapsed(entry, byId.get(event.id)?.tokens ?? 0, activity, policy)) stale.set(entry, "stale");
    else if (isOld && subjectOf(entry).kind === "written") stale.set(entry, "spent");
    else if (hasContent(event) && !entry.stub) for (const id of event.trim?.basis ?? []) pointedTo.add(id);
  }
  return stale;
}

function hasLapsed(entry: Entry, tokens: number, activity: Activity, { idleTurns }: Policy): boolean {
  const { kind, files } = subjectOf(entry);
  const idle = activity.idle(entry.unit, files);
  if (entry === activity.openFailure) return idle > idleTurns;
  if (kind === "narration") return true;
  if (kind === "output" || kind === "search") return idle >= FRESH_TURNS;
  // What the user attached to the current request, or is answering with it (a plan, say), is part of that request.
  if (kind === "answer" || entry.event.type === "attachment") {
    if (activity.asksSince(entry.unit) <= 1) return false;
    if (files.length === 0) return true;
  }
  const isIntended = kind === "written" || entry.refetched || files.some((file) => activity.namedByUser.has(file));
  const isEdited = files.some((file) => activity.edited.has(file));
  const byUse = isIntended ? LONGER.intended : isEdited ? LONGER.edited : 1;
  const bySize = Math.max(1, Math.sqrt(SMALL_TOKENS / tokens));
  return idle > idleTurns * byUse * bySize * (kind === "diff" ? 0.5 : 1);
}
