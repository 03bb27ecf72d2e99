import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import type { RestorePlan, RestoreStep } from "../../changes/change-set.ts";
import { clip } from "../../text.ts";
import { escapeLinks, reportError } from "../report.ts";
import { showFiles } from "./changes.ts";

/** VS Code draws a group's heading on the line of its first file, so a long one would hide that file's description. */
const HEADING_CHARS = 36;

interface Item extends vscode.QuickPickItem {
  step?: RestoreStep;
}

const LINE_CHARACTERS = 120;
const LISTED_NAMES = 12;

/** Shows every file of a plan. A file that may hold the user's work starts unticked. Returns undefined on cancel. */
export function chooseSteps({ steps, uncovered }: RestorePlan): Promise<RestoreStep[] | undefined> {
  const preview = { iconPath: new vscode.ThemeIcon("diff"), tooltip: l10n.t("Show what would change") };
  const toItem = (step: RestoreStep): Item => ({
    step,
    label: escapeIcons(step.path),
    description: describeEffect(step),
    detail: describeRisk(step),
    buttons: [preview],
  });
  const group = (label: string, items: Item[]): Item[] =>
    items.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...items] : [];
  const safe = steps.filter(({ doubt }) => !doubt).map(toItem);
  const byCause = [...new Set([undefined, ...safe.map(({ step }) => step?.during)])].flatMap((command) =>
    group(
      command === undefined
        ? l10n.t("The agent's changes")
        : l10n.t("Changed by {0}", formatPickLabel(clip(command, HEADING_CHARS))),
      safe.filter(({ step }) => step?.during === command),
    ),
  );
  const risky = steps.filter(({ doubt }) => doubt).map(toItem);

  const list = vscode.window.createQuickPick<Item>();
  list.title = l10n.t("Restore these files?");
  list.placeholder = l10n.t("Files that you leave unticked stay as they are.");
  if (uncovered.length > 0)
    list.prompt = escapeLinks(l10n.t("Checkpoints hold no copy of: {0}", formatNames(uncovered)));
  list.canSelectMany = true;
  list.ignoreFocusOut = true;
  list.items = [...byCause, ...group(l10n.t("May be your work"), risky)];
  list.selectedItems = safe;
  list.onDidTriggerItemButton(({ item: { step } }) => {
    if (step) showFiles(l10n.t("Restoring {0}", step.path), [step]).catch(reportError);
  });
  return new Promise<RestoreStep[] | undefined>((resolve) => {
    list.onDidAccept(() => resolve(list.selectedItems.flatMap(({ step }) => step ?? [])));
    list.onDidHide(() => resolve(undefined));
    list.show();
  }).finally(() => list.dispose());
}

function describeEffect({ before, after, keepsOthers, isPartial, doubt }: RestoreStep): string {
  if (after === undefined) return l10n.t("delete");
  if (before === undefined) return l10n.t("bring back");
  if (isPartial) return l10n.t("revert only the agent's edits");
  return keepsOthers && !doubt ? l10n.t("revert, keeping your edits") : l10n.t("revert");
}

function describeRisk({ doubt, during: command }: RestoreStep): string | undefined {
  if (!doubt) return undefined;
  if (doubt === "overlap") return l10n.t("Changed again since. Restoring discards the changes that overlap.");
  return command === undefined
    ? l10n.t("It is not known whether you or the agent changed it.")
    : l10n.t("Changed by you or by this command: {0}", formatPickLabel(command));
}

export function formatPickLabel(text: string): string {
  return escapeIcons(text.slice(0, LINE_CHARACTERS).replaceAll(/\s+/g, " "));
}

/** A pick list draws `$(name)` as an icon, and commands are full of such text. */
function escapeIcons(text: string): string {
  return text.replaceAll(/\$\([\w~-]+\)/g, String.raw`\$&`);
}

export function formatNames(names: string[]): string {
  const shown = names
    .slice(0, LISTED_NAMES)
    .map((name) => name.slice(0, LINE_CHARACTERS))
    .join(", ");
  return names.length > LISTED_NAMES ? l10n.t("{0} and {1} more", shown, names.length - LISTED_NAMES) : shown;
}
