import * as l10n from "@vscode/l10n";
import { currentBranch } from "../../conversation/conversation.ts";
import type { Event } from "../../conversation/events.ts";
import type { Ledger } from "../ledger.ts";
import { badReport, wrongTool } from "./calls.ts";
import { editOnCutText, failuresAfterTrimming, rereadLoop, tokenLimit } from "./cuts.ts";
import { type Choices, type Finding, type Fix, type Rule, settingOf } from "./finding.ts";
import { cacheMisses, rateLimit } from "./provider.ts";
import { largestShare } from "./shares.ts";
import { costlySummaries, goalMissing } from "./summaries.ts";

/** What harms the task comes before what only costs money. */
const RULES: [Finding["rule"], Rule][] = [
  ["goal-missing", goalMissing],
  ["edit-on-cut-text", editOnCutText],
  ["reread-loop", rereadLoop],
  ["failures-after-trimming", failuresAfterTrimming],
  ["token-limit", tokenLimit],
  ["wrong-tool", wrongTool],
  ["bad-report", badReport],
  ["rate-limit", rateLimit],
  ["largest-share", largestShare],
  ["cache-misses", cacheMisses],
  ["costly-summaries", costlySummaries],
];

export function advise(log: readonly Event[], ledger: Ledger, choices: Choices): Finding[] {
  const branch = currentBranch(log);
  // A mark on a fold undoes it, and a mark on a file unpins it.
  const marked = new Set(branch.flatMap((event) => (event.type === "mark" ? event.target : [])));
  const events = branch.filter((event) => event.type !== "fold" || !marked.has(event.id));
  const files = events.filter((event) => event.type === "file");
  const unpinned = new Set(files.filter((file) => marked.has(file.id)).map((file) => file.update?.of ?? file.id));
  const pinnedPaths = new Set(files.filter((file) => !file.update && !unpinned.has(file.id)).map((file) => file.path));
  return RULES.flatMap(([rule, check]) => {
    const advice = check({ events, ledger, choices, pinnedPaths });
    if (!advice) return [];
    const change = settingOf(advice.fix);
    return { rule, ...advice, fixLabel: labelOf(advice.fix), setting: change && `tokenfold.${change.name}` };
  });
}

function labelOf(fix: Fix): string {
  switch (fix.kind) {
    case "edit-summary":
      return l10n.t("Add the goal to the summary");
    case "pin-file":
      return l10n.t("Pin the file ({0} tokens a request)", fix.tokens.toLocaleString());
    case "note":
      return l10n.t("Remind the model");
    case "fold":
      return l10n.t("Fold now to make room");
    case "open-rules":
      return l10n.t("Open the rules");
    case "longer-cache":
      return l10n.t("Keep the cache longer");
    case "effort":
      return fix.level === "low" ? l10n.t("Use low effort") : l10n.t("Use medium effort");
    case "preset":
      return l10n.t("Use the {0} preset", fix.preset);
    case "switch-off":
      if (fix.strategy === "summary") return l10n.t("Turn summaries off");
      return fix.strategy === "stages" ? l10n.t("Keep the tool list stable") : l10n.t("Send full tool descriptions");
    case "limit": {
      const tokens = fix.tokens.toLocaleString();
      if (fix.name === "tokensPerMinute") return l10n.t("Pace at {0} tokens a minute", tokens);
      return l10n.t("Raise the limit to {0} tokens", tokens);
    }
  }
}
