import * as l10n from "@vscode/l10n";
import {
  priceInputTokens,
  isMessage,
  findPriceStep,
  type RequestPreview,
  sumTokens,
  type View,
} from "../context/index.ts";
import type { Event } from "../conversation/events.ts";
import type { ModelInfo } from "../conversation/measures.ts";
import type { Money, NextRequestInfo, CarriedItem, WindowBlock } from "../protocol.ts";
import { priceCharge } from "../usage/cost.ts";
import { labelGuidance, labelMessage } from "./labels.ts";

/** A conversation as it is now, with a preview of its next request where there is one. */
export interface PreviewedLog {
  events: readonly Event[];
  view: View;
  preview?: RequestPreview;
}

export function listBlocks({ events, view, preview }: PreviewedLog): WindowBlock[] {
  const { blocks, history } = preview?.view ?? view;
  return blocks.map(({ id, state, tokens }) => {
    const event = history.entries.get(id)?.event;
    const block = { id, state, tokens, canExclude: false, isDue: preview?.folding.has(id) ?? false };
    if (id >= events.length) {
      const label = !event
        ? l10n.t("A new summary")
        : event.type === "user"
          ? l10n.t("Your next message")
          : labelMessage(event);
      return { ...block, kind: "coming", label };
    }
    if (!event) return { ...block, kind: "summary", label: l10n.t("Summary") };
    const kind = event.type === "file" ? "file" : "message";
    const canExclude =
      kind === "message" && !view.history.isAlwaysSent(id) && state !== "pinned" && state !== "excluded";
    return { ...block, kind, label: labelMessage(event), canExclude };
  });
}

export function describeNextRequest(log: PreviewedLog): NextRequestInfo {
  const { preview } = log;
  const view = preview?.view ?? log.view;
  const { tokens, reused, estimate, parts } = view.measure();
  const { model } = view;
  const ruleFiles = view.setup?.ruleFiles ?? [];
  // This converts our own token counts into the provider's.
  const scale = estimate / Math.max(1, tokens);
  const warm = priceInput(model, reused * scale, estimate);
  const cold = priceInput(model, 0, estimate);
  const describeCarried = (label: string, size: number): CarriedItem => ({
    label,
    tokens: Math.round(size * scale),
    cost: priceInput(model, size * scale, size * scale),
  });
  return {
    estimate,
    scale,
    prefixTokens: Math.round((parts.system + parts.tools) * scale),
    cache: model?.cache && {
      warmUntil: view.cacheExpiresAt < Infinity ? Math.max(0, view.cacheExpiresAt) : undefined,
      share: reused / tokens,
    },
    cost: warm && cold && { warm, cold },
    isPreview: preview !== undefined,
    due: describeDueFold(log, scale),
    problem: preview?.problem,
    rules: [
      ...ruleFiles.map((file) => describeCarried(labelGuidance({ kind: "rules", ...file }), file.tokens)),
      ...view.blocks.flatMap(({ id, state, tokens: size }) => {
        const event = state === "pinned" ? undefined : view.history.entries.get(id)?.event;
        return event?.type === "note" && event.guidance ? describeCarried(labelGuidance(event.guidance), size) : [];
      }),
    ],
    pins: listPins(view).map(({ id, label, size }) => ({ id, ...describeCarried(label, size) })),
    excluded: [...view.history.excluded]
      .filter(({ event }) => !view.layout.byId.has(event.id))
      .map(({ event }) => ({ id: event.id, label: labelMessage(event) })),
    folding: view.folding,
    lastFold: describeLastFold(log.view, scale),
  };
}

function describeDueFold({ events, view, preview }: PreviewedLog, scale: number): NextRequestInfo["due"] {
  const [first] = preview?.folds ?? [];
  if (!preview || !first) return undefined;
  const messages = view.blocks.flatMap(({ id, tokens }) => {
    const event = events[id];
    if (!preview.folding.has(id) || !event || !isMessage(event)) return [];
    return { id, label: labelMessage(event), tokens: Math.round(tokens * scale) };
  });
  return {
    before: view.calibration.estimate(first.before),
    hasSummary: preview.folds.some(({ depth }) => depth === "summary"),
    messages: messages.sort((a, b) => b.tokens - a.tokens),
  };
}

function priceInput(model: ModelInfo | undefined, cached: number, total: number): Money | undefined {
  const factor = findPriceStep(model, total)?.factor ?? 1;
  const usage = { input: priceInputTokens(model, total, cached) * factor, cacheRead: 0, cacheWrite: 0, output: 0 };
  return priceCharge({ usage, prices: model?.prices });
}

/** Lists what the user pinned. A pinned file and its later updates count as one item. */
function listPins({ blocks, history, layout }: View): { id: number; label: string; size: number }[] {
  return blocks.flatMap(({ id, state, tokens }) => {
    const event = history.entries.get(id)?.event;
    if (state !== "pinned" || !event || (event.type === "file" && event.update)) return [];
    const versions = history.pinnedFiles.get(id)?.flatMap((version) => layout.byId.get(version.event.id) ?? []);
    return { id, label: labelMessage(event), size: versions ? sumTokens(versions) : tokens };
  });
}

function describeLastFold({ history: { lastFold } }: View, scale: number): NextRequestInfo["lastFold"] {
  return (
    lastFold && {
      id: lastFold.id,
      before: Math.round(lastFold.before * scale),
      after: Math.round(lastFold.after * scale),
    }
  );
}
