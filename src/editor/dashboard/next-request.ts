import * as l10n from "@vscode/l10n";
import { tokensOf, type View } from "../../context/index.ts";
import { currentBranch } from "../../conversation/conversation.ts";
import type { Event } from "../../conversation/events.ts";
import type { ModelInfo } from "../../conversation/measures.ts";
import type { Money, NextRequest, Standing, WindowBlock } from "../../protocol.ts";
import { costOf } from "../../usage/cost.ts";
import { labelOf } from "./labels.ts";

export function blocksOf({ blocks, history }: View): WindowBlock[] {
  return blocks.map(({ id, state, tokens }) => {
    const event = history.entries.get(id)?.event;
    if (!event) return { id, state, tokens, kind: "summary", label: l10n.t("Summary"), canExclude: false };
    const kind = event.type === "file" ? "file" : "message";
    const canExclude = kind === "message" && !history.isAlwaysSent(id) && state !== "pinned" && state !== "excluded";
    return { id, state, tokens, kind, label: labelOf(event), canExclude };
  });
}

export function nextRequestOf(view: View, events: readonly Event[]): NextRequest {
  const { tokens, reused, estimate, parts } = view.measure();
  const { model } = view;
  const prefix = view.setup?.tokens;
  const scale = estimate / Math.max(1, tokens);
  const sentAt = events.findLast((event) => event.type === "request")?.at ?? 0;
  const warm = inputCost(model, reused * scale, estimate);
  const cold = inputCost(model, 0, estimate);
  const standing = (label: string, size: number): Standing => ({
    label,
    tokens: Math.round(size * scale),
    cost: inputCost(model, size * scale, size * scale),
  });
  return {
    estimate,
    scale,
    prefixTokens: Math.round((parts.system + parts.tools) * scale),
    cache: model?.cache && { warmUntil: reused > 0 ? sentAt + model.cache.lifetimeMs : 0, share: reused / tokens },
    cost: warm && cold && { warm, cold },
    rules: prefix?.rules ? standing(l10n.t("Rules from AGENTS.md"), prefix.rules) : undefined,
    pins: pinsOf(view).map(({ id, label, size }) => ({ id, ...standing(label, size) })),
    excluded: [...view.history.entries.values()]
      .filter(({ excluded, event }) => excluded && !view.layout.byId.has(event.id))
      .map(({ event }) => ({ id: event.id, label: labelOf(event) })),
    folding: view.folding,
    lastFold: lastFoldOf(events, scale),
  };
}

function inputCost(model: ModelInfo | undefined, cached: number, total: number): Money | undefined {
  const cacheRead = model?.cache ? cached : 0;
  const fresh = model?.cache ? "cacheWrite" : "input";
  const usage = { input: 0, cacheWrite: 0, output: 0, cacheRead, [fresh]: total - cacheRead };
  return costOf({ usage, prices: model?.prices });
}

/** A pinned file is one pin, however many changes follow it. */
function pinsOf({ blocks, history, layout }: View): { id: number; label: string; size: number }[] {
  return blocks.flatMap(({ id, state, tokens }) => {
    const event = history.entries.get(id)?.event;
    if (state !== "pinned" || !event || (event.type === "file" && event.update)) return [];
    const versions = history.pinnedFiles.get(id)?.flatMap((version) => layout.byId.get(version.event.id) ?? []);
    return { id, label: labelOf(event), size: versions ? tokensOf(versions) : tokens };
  });
}

function lastFoldOf(events: readonly Event[], scale: number): NextRequest["lastFold"] {
  const undone = new Set(events.filter((event) => event.type === "mark").map((mark) => mark.target));
  const folds = currentBranch(events).filter((event) => event.type === "fold");
  const fold = folds.findLast(({ id }) => !undone.has(id));
  return fold && { id: fold.id, before: Math.round(fold.before * scale), after: Math.round(fold.after * scale) };
}
