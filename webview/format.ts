import * as l10n from "@vscode/l10n";
import { type RowDetail, formatAmounts, type SendState } from "../src/protocol.ts";
import { boot } from "./host.ts";

const whole = new Intl.NumberFormat(boot.language, { maximumFractionDigits: 0 });
// Token counts go by thousands in every language, as on providers' price lists.
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const percent = new Intl.NumberFormat(boot.language, { style: "percent" });

/** Formats a count as in "12,345". */
export function formatCount(count: number): string {
  return whole.format(count);
}

/** Formats a count as in "12.3K". */
export function formatTokens(tokens: number): string {
  return compact.format(Math.round(tokens));
}

export function formatPercent(share: number): string {
  return percent.format(share);
}

export function formatCurrency(amount: number, currency: string): string {
  return formatAmounts({ [currency]: amount }, boot.language);
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  return seconds < 60 ? l10n.t("{0}s", seconds) : l10n.t("{0}m {1}s", Math.floor(seconds / 60), seconds % 60);
}

/** Formats a time without the year, so that it leaves room in a narrow list. */
export function formatShortTime(time: number): string {
  return new Date(time).toLocaleString(boot.language, {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  });
}

export function nameState(state: SendState["state"]): string {
  return {
    whole: l10n.t("whole"),
    trimmed: l10n.t("trimmed"),
    folded: l10n.t("folded"),
    pinned: l10n.t("pinned"),
    excluded: l10n.t("excluded"),
  }[state];
}

export function toDataUrl({ mediaType, base64 }: NonNullable<RowDetail["image"]>): string {
  return `data:${mediaType};base64,${base64}`;
}
