import type { BlockState } from "../context/index.ts";
import type { FoldEvent, FoldingEvent, MarkEvent } from "../conversation/events.ts";
import type { EventId, Part, Saving, Stage, Usage } from "../conversation/measures.ts";
import type { AdvisorFinding } from "../usage/advisor/finding.ts";
import type { Gains } from "../usage/all-gains.ts";
import type { RunReport, SpendingReport } from "../usage/all-runs.ts";
import type { Amounts, Money, Spend } from "../usage/cost.ts";
import type { Figures } from "../usage/figures.ts";
import type { ModelRole } from "../usage/ledger.ts";
import type { BillingKind, Topic } from "../usage/split.ts";
import type { TimelinePoint } from "../usage/timeline.ts";
import type {
  CompareAction,
  CompareForm,
  CompareQuestion,
  ComparisonView,
  MeasuredComparison,
  StoredComparison,
} from "./compare.ts";

export { sumBy } from "../sum.ts";
export { addMoney, formatAmounts } from "../usage/cost.ts";
export { describeFileReading, describeSaving, judgeSaving } from "../usage/headline.ts";
export { sumInputTokens } from "../conversation/measures.ts";
export { sumUsedTokens } from "../usage/cost.ts";
export { nameTool } from "../usage/tool-names.ts";
export type * from "./compare.ts";
export type {
  Amounts,
  Figures,
  AdvisorFinding,
  Money,
  Part,
  TimelinePoint,
  RunReport,
  Saving,
  BillingKind,
  Gains,
  ModelRole,
  Topic,
  Spend,
  SpendingReport,
  Stage,
};

/** The strip above the transcript draws this many points. */
export const LATEST_POINTS = 60;

/** Facts about another agent's log that was imported for analysis. */
export interface AnalyzedLogFacts {
  /** The usage that the log's own agent recorded, if any. */
  recorded?: Usage;
  skipped: Record<string, number>;
  /** The tokens that its agent spent on line numbers and wrappers. Our figures and baseline both leave them out. */
  formatTokens: number;
}

export interface DashboardOverview {
  /** The conversation's id. */
  id?: string;
  /** The preset in use. */
  preset?: string;
  figures: Figures;
  /** The next request against the model's window. Absent where that is unknown. */
  window?: { used: number; size: number };
  tokensPerMinute?: number;
  readOnly: boolean;
  /** The demo's script stands in for the model, so there is no price to set. */
  scripted: boolean;
  /** Whether the next request can be priced. */
  hasPrices: boolean;
  analysis?: AnalyzedLogFacts;
}

export interface HeavyResult {
  id: EventId;
  label: string;
  /** Its size in each request that carried it, added up. */
  carried: number;
  requests: number;
  /** Whether it has a short form to show beside the original. */
  isCut: boolean;
}

export interface WindowBlock {
  id: EventId;
  label: string;
  /** A `coming` block is not in the log yet, such as the user's draft or a summary that is still to be written. */
  kind: "message" | "file" | "summary" | "coming";
  /** It will be shortened by a fold before the next request. */
  isDue: boolean;
  state: BlockState;
  tokens: number;
  canExclude: boolean;
}

/** Something that every request carries. */
export interface CarriedItem {
  label: string;
  tokens: number;
  /** Per request, from the cache where the model has one. */
  cost?: Money;
}

export interface NextRequestInfo {
  /** The request's size in the provider's counts, like all sizes here. */
  estimate: number;
  /** Multiply a `WindowBlock`'s size by this to convert our token count into the provider's. */
  scale: number;
  prefixTokens: number;
  /**
   * Absent where the model is not known to have a cache. `share` is what a warm one would serve, and `warmUntil` is
   * absent where its lifetime is unknown.
   */
  cache?: { warmUntil?: number; share: number };
  /** The cost of its input, with and without the cache. */
  cost?: { warm: Money; cold: Money };
  /** Whether this is a preview. During a run it is not, and describes the conversation as it is now. */
  isPreview: boolean;
  /** The fold that will precede the request: the size before it, and the messages that it folds, largest first. */
  due?: { before: number; hasSummary: boolean; messages: { id: EventId; label: string; tokens: number }[] };
  /** Why it will not fit. */
  problem?: string;
  rules: CarriedItem[];
  pins: (CarriedItem & { id: EventId })[];
  /** Messages that the user excluded and that have no `WindowBlock`. */
  excluded: { id: EventId; label: string }[];
  folding: FoldingEvent["mode"];
  lastFold?: Pick<FoldEvent, "id" | "before" | "after">;
}

export type DashboardUpdate =
  | { type: "dashboard/overview"; overview: DashboardOverview }
  /** The panel keeps its first `keep` items and appends these. */
  | { type: "dashboard/points"; keep: number; items: TimelinePoint[] }
  | { type: "dashboard/blocks"; keep: number; items: WindowBlock[] }
  | { type: "dashboard/heaviest"; heaviest: HeavyResult[] }
  | { type: "dashboard/findings"; findings: AdvisorFinding[] }
  | { type: "dashboard/next"; next?: NextRequestInfo }
  | { type: "dashboard/summary"; summary?: { fold: EventId; text: string } }
  | { type: "dashboard/spending"; spending: SpendingReport }
  | { type: "dashboard/all-gains"; gains: Gains }
  | { type: "dashboard/comparison"; runs: RunReport[] }
  | { type: "dashboard/show"; section: "timeline" | "compare" }
  /** Shows the form. An empty task leaves the one that it holds. */
  | ({ type: "dashboard/compare-form"; check?: string } & Pick<CompareForm, "task" | "before">)
  | { type: "dashboard/compare-question"; question?: CompareQuestion }
  | { type: "dashboard/measured"; comparisons: MeasuredComparison[] }
  | { type: "dashboard/compare-shown"; comparison?: ComparisonView }
  | { type: "dashboard/compare-list"; stored: StoredComparison[] };

export type DashboardAction =
  /** While `details` is false the host sends only the overview and the latest points. */
  | { type: "dashboard/watch"; details: boolean }
  /** A `draft`, the text of the message box, means that Next request is visible. Without one, it is hidden. */
  | { type: "dashboard/watch-next"; draft?: string }
  | ({ type: "dashboard/compare-task" } & CompareAction)
  | { type: "dashboard/mark"; action: MarkEvent["action"]; id: EventId }
  | { type: "dashboard/fold"; upTo?: EventId }
  | { type: "dashboard/set-folding"; mode: FoldingEvent["mode"] }
  | { type: "dashboard/edit-summary"; fold: EventId; text: string }
  /** Without a path, the user picks the file. */
  | { type: "dashboard/pin-file"; path?: string }
  | { type: "dashboard/fix"; rule: AdvisorFinding["rule"] }
  /** The request that the reply `id` answered. */
  | { type: "dashboard/open-request"; id: EventId }
  | { type: "dashboard/open-next" }
  | { type: "dashboard/open-trim" | "dashboard/open-original"; id: EventId }
  | { type: "dashboard/export" }
  | { type: "dashboard/set-prices" }
  | { type: "dashboard/load-spending" }
  | { type: "dashboard/compare"; conversations: string[] };

/** All that a saved report shows. The page holds it as JSON, and has no host to ask for more. */
export interface SavedReport {
  title: string;
  /** The model, the date and how the last run ended. */
  facts: string[];
  updates: DashboardUpdate[];
  messages: ReportMessage[];
}

export interface ReportMessage {
  id: EventId;
  label: string;
  /** The text as it was first sent to the model, up to a limit. */
  text: string;
  tokens: number;
}
