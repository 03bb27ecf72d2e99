import type {
  AdvisorFinding,
  CompareAction,
  DashboardOverview,
  TimelinePoint,
  WindowBlock,
} from "../../src/protocol.ts";
import { onUpdate, post, recall, remember } from "../host.ts";
import { showTab } from "../navigation.ts";
import { mirror, Observable } from "../observable.ts";

export type DashboardSection = "timeline" | "next" | "spending" | "compare";

/** At most this many dismissed pieces of advice are remembered, over all conversations. */
const MAX_DISMISSED = 200;

export const section = new Observable(recall<DashboardSection>("dashboard.section", "timeline"));
export const overview = new Observable<DashboardOverview | undefined>(undefined);
export const points = new Observable<TimelinePoint[]>([]);
export const blocks = new Observable<WindowBlock[]>([]);
export const heaviest = mirror("dashboard/heaviest", (update) => update.heaviest, []);
/** The advisor's findings, without those that the user dismissed in this conversation. */
export const findings = new Observable<AdvisorFinding[]>([]);
export const nextRequest = mirror("dashboard/next", (update) => update.next, undefined);
export const summary = mirror("dashboard/summary", (update) => update.summary, undefined);
export const comparison = mirror("dashboard/compare-shown", (update) => update.comparison, undefined);
export const measured = mirror("dashboard/measured", (update) => update.comparisons, []);
/** What Compare itself asks before it spends, applies or deletes. */
export const compareQuestion = mirror("dashboard/compare-question", (update) => update.question, undefined);

export function showDashboard(which: DashboardSection): void {
  section.value = which;
  remember("dashboard.section", which);
  showTab("tokens");
}

export function dismiss(finding: AdvisorFinding): void {
  remember("dashboard.dismissed", [...listDismissed(), buildDismissalKey(finding)].slice(-MAX_DISMISSED));
  showFindings(findings.value);
}

function showFindings(all: AdvisorFinding[]): void {
  findings.value = all.filter((finding) => !listDismissed().includes(buildDismissalKey(finding)));
}

function listDismissed(): string[] {
  return recall<string[]>("dashboard.dismissed", []);
}

function buildDismissalKey({ rule }: AdvisorFinding): string {
  return `${overview.value?.id} ${rule}`;
}

onUpdate((update) => {
  if (update.type === "dashboard/overview") overview.value = update.overview;
  else if (update.type === "dashboard/points") points.value = points.value.slice(0, update.keep).concat(update.items);
  else if (update.type === "dashboard/blocks") blocks.value = blocks.value.slice(0, update.keep).concat(update.items);
  else if (update.type === "dashboard/findings") showFindings(update.findings);
  else if (update.type === "dashboard/show") showDashboard(update.section);
});

export function postCompareAction(action: CompareAction): void {
  post({ type: "dashboard/compare-task", ...action });
}
