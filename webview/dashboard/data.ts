import type { Finding, HeavyResult, NextRequest, Overview, Point, WindowBlock } from "../../src/protocol.ts";
import { onUpdate, recall, remember } from "../host.ts";
import { showTab } from "../navigation.ts";
import { Store } from "../store.ts";

export type Section = "timeline" | "next" | "spending";

export const section = new Store(recall<Section>("dashboard.section", "timeline"));
export const overview = new Store<Overview | undefined>(undefined);
export const points = new Store<Point[]>([]);
export const blocks = new Store<WindowBlock[]>([]);
export const heaviest = new Store<HeavyResult[]>([]);
export const findings = new Store<Finding[]>([]);
export const nextRequest = new Store<NextRequest | undefined>(undefined);
export const summary = new Store<{ fold: number; text: string } | undefined>(undefined);

export function showDashboard(which: Section): void {
  section.value = which;
  remember("dashboard.section", which);
  showTab("tokens");
}

onUpdate((update) => {
  if (update.type === "dashboard/overview") overview.value = update.overview;
  else if (update.type === "dashboard/points") points.value = points.value.slice(0, update.keep).concat(update.items);
  else if (update.type === "dashboard/blocks") blocks.value = blocks.value.slice(0, update.keep).concat(update.items);
  else if (update.type === "dashboard/heaviest") heaviest.value = update.heaviest;
  else if (update.type === "dashboard/findings") findings.value = update.findings;
  else if (update.type === "dashboard/next") nextRequest.value = update.next;
  else if (update.type === "dashboard/summary") summary.value = update.summary;
});
