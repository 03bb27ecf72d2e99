import type { Event } from "../conversation/events.ts";
import { sumInputTokens } from "../conversation/measures.ts";
import { Ledger, type LedgerRow, sumSavedMoney, sumSavedTokens } from "./ledger.ts";

export const EXPORT_FORMATS = ["jsonl", "csv"] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

/** Null where a value is unknown or does not apply. */
type Cell = string | number | boolean | null;

const COLUMNS: Record<string, (row: LedgerRow) => Cell | undefined> = {
  timestamp: (row) => new Date(row.at).toISOString(),
  stage: (row) => row.stage,
  tool: (row) => row.tools.join(" "),
  prompt_tokens: (row) => sumInputTokens(row.usage),
  completion_tokens: (row) => row.usage.output,
  tool_result_length: (row) => (row.source === "reply" ? row.resultLength : undefined),
  cache_read_tokens: (row) => row.usage.cacheRead,
  cache_write_tokens: (row) => row.usage.cacheWrite,
  estimated: (row) => row.estimated,
  cost: (row) => roundAmount(row.cost?.amount),
  currency: (row) => row.cost?.currency,
  saved_tokens: sumSavedTokens,
  saved_cost: (row) => roundAmount(sumSavedMoney(row)),
  source: (row) => row.source,
  model: (row) => row.model,
  agent: (row) => row.agent,
  event: (row) => row.id,
  reasoning_tokens: (row) => row.reasoning,
};

/** Exports one row for each model call. */
export function exportUsage(events: readonly Event[], format: ExportFormat): string {
  const records = new Ledger(events).rows.map((row) =>
    Object.fromEntries(Object.entries(COLUMNS).map(([name, getCell]) => [name, getCell(row) ?? null])),
  );
  if (format === "jsonl") return records.map((record) => `${JSON.stringify(record)}\n`).join("");
  const lines = [Object.keys(COLUMNS), ...records.map((record) => Object.values(record))];
  return lines.map((cells) => `${cells.map(formatCsvCell).join(",")}\r\n`).join("");
}

function formatCsvCell(cell: Cell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  // A model chooses tool names, and a spreadsheet runs what starts like a formula.
  const text = /^[\s=+\-@＝＋－＠]/.test(cell) ? `'${cell}` : cell;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function roundAmount(amount: number | undefined): number | undefined {
  return amount === undefined ? undefined : Number(amount.toFixed(10));
}
