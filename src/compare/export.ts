import * as l10n from "@vscode/l10n";
import { formatChanges } from "./changes.ts";
import { type Comparison, labelSide, nameTrial, SIDES } from "./comparison.ts";
import { reportComparison } from "./report.ts";

export type ComparisonFormat = "md" | "json";

/** Returns a masked copy to show or export, since a run may have copied a secret file. Apply needs the unmasked one. */
export async function maskComparison(
  comparison: Comparison,
  secrets: { mask(text: string): Promise<string>; areInside(bytes: Buffer): Promise<boolean> },
): Promise<Comparison> {
  const masked = structuredClone(comparison);
  for (const change of masked.trials.flatMap(({ changes }) => changes)) {
    change.diff &&= await secrets.mask(change.diff);
    if (change.base64 && (await secrets.areInside(Buffer.from(change.base64, "base64")))) delete change.base64;
  }
  return masked;
}

/** Leaves out the whole texts that merging needs, so that sharing a result shares only its diffs. */
export function formatAsJson(comparison: Comparison, indent?: number): string {
  return JSON.stringify(comparison, (key, value: unknown) => (key === "base" ? undefined : value), indent);
}

export function exportComparison(comparison: Comparison, format: ComparisonFormat, language?: string): string {
  if (format === "json") return `${formatAsJson(comparison, 2)}\n`;
  const { findings, rows } = reportComparison(comparison, language);
  const line = (cells: string[]): string => `| ${cells.map(escapeMarkdown).join(" | ")} |`;
  const heads = SIDES.map((side) => `${side}: ${labelSide(side, comparison)}`);
  const sections = [
    `# ${l10n.t("Comparison on a task")}`,
    new Date(comparison.startedAt).toISOString(),
    wrapInFence(comparison.task),
    findings.map(escapeMarkdown).join(" "),
    [line(["", ...heads]), "| --- | ---: | ---: |", ...rows.map(line)].join("\n"),
    ...comparison.trials.flatMap((trial) => [
      `## ${nameTrial(trial, comparison)}: ${escapeMarkdown(labelSide(trial.side, comparison))}`,
      trial.changes.length > 0
        ? wrapInFence(formatChanges(trial.changes, comparison.roots), "diff")
        : l10n.t("No file was changed."),
      ...(trial.check ? [wrapInFence(`$ ${comparison.check}\n${trial.check.output}`)] : []),
    ]),
  ];
  return `${sections.join("\n\n")}\n`;
}

/** Keeps models' names and servers' errors from being read as Markdown. */
function escapeMarkdown(text: string): string {
  return text.replaceAll(/\s+/g, " ").replaceAll(/[\\`*_[\]<>|~]/g, "\\$&");
}

/** Wraps the text in a Markdown fence that nothing in the text can close. */
function wrapInFence(text: string, language = "text"): string {
  const fence = "`".repeat((text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), 3));
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}
