// Carries out a plan: writes and counts the text that it needs, and logs the fold.
import * as l10n from "@vscode/l10n";
import { joinBilledText } from "../../conversation/content.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { EventDraft, FoldEvent, Stub } from "../../conversation/events.ts";
import type { Policy } from "../policy.ts";
import type { Shaper } from "../trim/arrival.ts";
import { MESSAGE_TOKENS } from "../view/block.ts";
import { type HistoryUnit, readHeadId } from "../view/history.ts";
import type { View } from "../view/view.ts";
import { shortenArguments } from "./calls.ts";
import type { FoldPlan } from "./depths.ts";
import { LEAST_ROOM, measureEntries } from "./space.ts";
import type { StubDraft } from "./stubs.ts";
import { askForSummary, type Summariser, appendFileLists, stripFileLists } from "./summary.ts";

/** How far back a summary's lists of files look, so that a fold's work does not grow with the log. */
const LISTED_UNITS = 400;

export interface FoldDependencies {
  conversation: Conversation;
  view: View;
  shaper: Shaper;
  policy: Policy;
  summarise?: Summariser;
}

type Changes = Pick<EventDraft<FoldEvent>, "depth" | "stubs" | "removed" | "summary">;
type PlanTo<Action> = Extract<FoldPlan, { action: Action }>;

/**
 * Returns the logged fold, if anything changed. A failed summary is logged as a notice, and `onError` gets its error.
 */
export async function applyPlan(
  plan: FoldPlan,
  dependencies: FoldDependencies,
  onError?: (error: Error) => void,
): Promise<FoldEvent | undefined> {
  const changes = await prepareChanges(plan, dependencies, onError);
  if (!changes || changes.stubs.length + changes.removed.length === 0) return undefined;
  const { history, layout } = dependencies.view;
  const before = dependencies.view.measure().tokens;
  const removedEntries = changes.removed
    .flatMap((id) => history.entries.get(id)?.unit.entries ?? [])
    .filter((e) => !e.pinned);
  let after = before - measureEntries(removedEntries, dependencies.view);
  for (const { target, tokens } of changes.stubs) {
    after += tokens + MESSAGE_TOKENS - (changes.removed.includes(target) ? 0 : (layout.byId.get(target)?.tokens ?? 0));
  }
  if (changes.summary) after += changes.summary.tokens - (history.summary?.tokens ?? -MESSAGE_TOKENS);
  return dependencies.conversation.append({ type: "fold", reason: plan.reason, ...changes, before, after });
}

async function prepareChanges(
  plan: FoldPlan,
  dependencies: FoldDependencies,
  onError?: (error: Error) => void,
): Promise<Changes | undefined> {
  switch (plan.action) {
    case "stub":
      return { depth: "stubs", stubs: await countStubs(plan.stubs, dependencies), removed: [] };
    case "squeeze":
      return { depth: "stubs", stubs: await squeezeResults(plan, dependencies), removed: [] };
    case "summarise":
      return summariseUnits(plan, dependencies, onError);
    case "slide": {
      // A slide removes turns without asking a model for a summary. The earlier summary stays if there is room for it.
      const summary = await writeReplacement(readEarlierSummary(dependencies), plan, dependencies);
      return removeUnits(
        "window",
        plan.units,
        summary.tokens > plan.most ? await writeReplacement("", plan, dependencies) : summary,
        dependencies,
      );
    }
  }
}

async function countStubs(drafts: StubDraft[], { shaper }: FoldDependencies): Promise<Stub[]> {
  const counts = await shaper.count(
    drafts.map((draft) => ("parts" in draft ? joinBilledText(draft.parts) : draft.text)),
  );
  return drafts.map((draft, at) => ({ ...draft, tokens: counts[at] ?? 0 }));
}

/** Trims unsent results to share `tokens`. The smallest go first, so that the room they leave goes to larger ones. */
async function squeezeResults(
  { entries, tokens }: PlanTo<"squeeze">,
  { view, shaper, policy }: FoldDependencies,
): Promise<Stub[]> {
  const stubs: Stub[] = [];
  let left = tokens;
  const bySize = entries.toSorted((a, b) => measureEntries([a], view) - measureEntries([b], view));
  for (const [at, entry] of bySize.entries()) {
    const room = Math.max(LEAST_ROOM, Math.floor(left / (bySize.length - at)) - MESSAGE_TOKENS);
    const size = measureEntries([entry], view);
    const { trim } = size > room + MESSAGE_TOKENS ? await shaper.shape({ ...entry.event, policy, room }) : {};
    if (trim) stubs.push({ target: entry.event.id, text: trim.text, tokens: trim.tokens });
    left -= trim ? trim.tokens + MESSAGE_TOKENS : size;
  }
  return stubs;
}

async function summariseUnits(
  plan: PlanTo<"summarise">,
  dependencies: FoldDependencies,
  onError?: (error: Error) => void,
): Promise<Changes | undefined> {
  if (!dependencies.summarise) return undefined;
  const written = await askForSummary(dependencies.summarise, plan.summaryRequest, readEarlierSummary(dependencies));
  const summary = written.flaw ? undefined : await writeReplacement(written.text, plan, dependencies);
  if (summary && summary.tokens <= plan.most) return removeUnits("summary", plan.units, summary, dependencies);
  const text = l10n.t("The summary was not used: {0}. It replaced nothing.", written.flaw ?? l10n.t("it was too long"));
  dependencies.conversation.append({ type: "notice", kind: "summary-failed", text });
  if (written.error) onError?.(written.error);
  return undefined;
}

function readEarlierSummary({ view }: FoldDependencies): string {
  return stripFileLists(view.history.summary?.text ?? "");
}

/** Writes the text that replaces the removed turns: `body`, and if there is room, the files read and changed. */
async function writeReplacement(
  body: string,
  { units, most }: { units: HistoryUnit[]; most: number },
  { view, shaper }: FoldDependencies,
): Promise<{ text: string; tokens: number }> {
  const removed = [...view.history.units.slice(-LISTED_UNITS).filter((unit) => unit.removedBy), ...units];
  const [long, short] = [appendFileLists(body, removed), appendFileLists(body, [])];
  const [longTokens = 0, shortTokens = 0] = await shaper.count([long, short]);
  return longTokens <= most ? { text: long, tokens: longTokens } : { text: short, tokens: shortTokens };
}

async function removeUnits(
  depth: Changes["depth"],
  units: HistoryUnit[],
  summary: Changes["summary"],
  dependencies: FoldDependencies,
): Promise<Changes> {
  // A pinned result keeps its call in the request, but the call's long arguments are shortened.
  const drafts = units.flatMap(({ entries: [head, ...results] }): StubDraft[] => {
    if (head?.event.type !== "reply" || head.pinned || !results.some(({ pinned }) => pinned)) return [];
    const parts = head.event.parts.map((part) =>
      part.type === "call" ? { ...part, arguments: shortenArguments("all", part) } : part,
    );
    return [{ target: head.event.id, parts }];
  });
  return { depth, stubs: await countStubs(drafts, dependencies), removed: units.map(readHeadId), summary };
}
