import * as l10n from "@vscode/l10n";
import type { View } from "../../context/index.ts";
import { listCurrentBranch } from "../../conversation/conversation.ts";
import type { Event } from "../../conversation/events.ts";
import { Ledger } from "../ledger.ts";
import { checkAgentReports, checkSummaryGoal, checkUnknownTools } from "./mistakes.ts";
import { checkEditsOnCutText, checkRereads, checkTokenLimits } from "./cuts.ts";
import {
  type AdviceFix,
  type AdvisorFinding,
  type AdvisorRule,
  type AdvisorSettings,
  findSettingChange,
} from "./finding.ts";
import { checkCacheMisses, checkLargestCost, checkRateLimit } from "./costs.ts";

/** The checks are in order of urgency: what harms the task comes before what only costs money. */
const RULES: [AdvisorFinding["rule"], AdvisorRule][] = [
  ["goal-missing", checkSummaryGoal],
  ["edit-on-cut-text", checkEditsOnCutText],
  ["reread-loop", checkRereads],
  ["token-limit", checkTokenLimits],
  ["wrong-tool", checkUnknownTools],
  ["bad-report", checkAgentReports],
  ["rate-limit", checkRateLimit],
  ["largest-share", checkLargestCost],
  ["cache-misses", checkCacheMisses],
];

/** Advice is about what happens now. Looking no further back also keeps its cost the same in a long conversation. */
const RECENT = { events: 600, calls: 200 };

export function advise(log: readonly Event[], view: View, choices: AdvisorSettings): AdvisorFinding[] {
  const branch = listCurrentBranch(log.slice(-RECENT.events));
  // A mark on a fold undoes it.
  const marked = new Set(branch.flatMap((event) => (event.type === "mark" ? event.target : [])));
  const recent = branch.filter((event) => event.type !== "fold" || !marked.has(event.id));
  const events = view.setup && !recent.includes(view.setup) ? [view.setup, ...recent] : recent;
  const rows = Ledger.of(log).rows.slice(-RECENT.calls);
  const pinnedPaths = new Set([...view.history.pinnedFiles.values()].flatMap(([first]) => first?.event.path ?? []));
  return RULES.flatMap(([rule, check]) => {
    const advice = check({ events, rows, choices, pinnedPaths });
    if (!advice) return [];
    const change = findSettingChange(advice.fix);
    return { rule, ...advice, fixLabel: labelFix(advice.fix), setting: change && `tokenfold.${change.name}` };
  });
}

function labelFix(fix: AdviceFix): string {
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
    case "stable-tools":
      return l10n.t("Keep the tool list stable");
    case "limit": {
      const tokens = fix.tokens.toLocaleString();
      if (fix.name === "tokensPerMinute") return l10n.t("Pace at {0} tokens a minute", tokens);
      return l10n.t("Raise the limit to {0} tokens", tokens);
    }
  }
}
