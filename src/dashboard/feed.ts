import { isDeepStrictEqual } from "node:util";
import type { RequestPreview, View } from "../context/index.ts";
import type { Event } from "../conversation/events.ts";
import type { AdvisorFinding, AnalyzedLogFacts, DashboardUpdate, WindowBlock } from "../protocol.ts";
import { LATEST_POINTS } from "../protocol/dashboard.ts";
import { advise } from "../usage/advisor/advisor.ts";
import type { AdvisorSettings } from "../usage/advisor/finding.ts";
import { computeFigures } from "../usage/figures.ts";
import { Ledger } from "../usage/ledger.ts";
import { listPoints } from "../usage/timeline.ts";
import { HeaviestResults } from "./heaviest.ts";
import { describeNextRequest, listBlocks } from "./next-request.ts";

export interface FeedOptions {
  /** Whether the dashboard is open. */
  details: boolean;
  /** It is absent while the Next request section is hidden or waits for a preview. */
  next?: { preview?: RequestPreview };
  /** The conversation's id. */
  id?: string;
  isRunning?: boolean;
  readOnly: boolean;
  /** The user's settings. They are absent if they cannot be read. */
  advisorSettings?: AdvisorSettings;
  analysis?: AnalyzedLogFacts;
}

/** Sends one panel the changes to one conversation's figures since the last update. */
export class DashboardFeed {
  findings: AdvisorFinding[] = [];
  readonly #events: readonly Event[];
  readonly #view: View;
  readonly #heaviest: HeaviestResults;
  readonly #post: (update: DashboardUpdate) => void;
  readonly #latest = new Map<DashboardUpdate["type"], DashboardUpdate>();
  /** The range of ledger rows that the panel already has as timeline points. */
  #points?: { from: number; to: number };
  #blocks?: WindowBlock[];

  constructor(events: readonly Event[], view: View, post: (update: DashboardUpdate) => void) {
    this.#events = events;
    this.#view = view;
    this.#heaviest = new HeaviestResults(events);
    this.#post = post;
  }

  update({ details, next, id, isRunning, readOnly, advisorSettings, analysis }: FeedOptions): void {
    const view = this.#view;
    // An imported log of another agent does not say how large its model's context window was.
    const size = analysis ? undefined : view.setup?.model.contextWindow;
    const window = size === undefined ? undefined : { used: view.measure().estimate, size };
    const figures = computeFigures(this.#events);
    const scripted = view.setup?.model.provider === "demo";
    const hasPrices = view.setup?.model.prices !== undefined;
    const overview = {
      id,
      figures,
      window,
      readOnly,
      scripted,
      hasPrices,
      analysis,
      tokensPerMinute: advisorSettings?.tokensPerMinute,
      preset: advisorSettings?.preset,
    };
    this.#postIfChanged({ type: "dashboard/overview", overview });
    this.#postPoints(details);
    // While the dashboard is closed, advice is computed only once the run has ended.
    if (details || !isRunning) {
      // An imported log gets no advice, because its model never saw the requests that Tokenfold would have sent.
      this.findings = advisorSettings && !analysis ? advise(this.#events, view, advisorSettings) : [];
      this.#postIfChanged({ type: "dashboard/findings", findings: this.findings });
    }
    if (details) this.#postIfChanged({ type: "dashboard/heaviest", heaviest: this.#heaviest.rank() });
    if (!next) return;

    const previewed = { events: this.#events, view, ...next };
    const { summary } = view.history;
    this.#postIfChanged({ type: "dashboard/next", next: describeNextRequest(previewed) });
    this.#postIfChanged({
      type: "dashboard/summary",
      summary: summary && { fold: summary.fold.id, text: summary.text },
    });
    this.#postBlocks(listBlocks(previewed));
  }

  #postPoints(all: boolean): void {
    const { rows } = Ledger.of(this.#events);
    const first = all ? 0 : Math.max(0, rows.length - LATEST_POINTS);
    const sent = this.#points && this.#points.from <= first ? this.#points : undefined;
    if (sent?.to === rows.length) return;
    const items = listPoints(this.#events, rows, sent?.to ?? first);
    this.#post({ type: "dashboard/points", keep: sent ? sent.to - sent.from : 0, items });
    this.#points = { from: sent?.from ?? first, to: rows.length };
  }

  #postBlocks(blocks: WindowBlock[]): void {
    const sent = this.#blocks;
    const changed = blocks.findIndex((block, index) => !isDeepStrictEqual(block, sent?.[index]));
    if (changed < 0 && blocks.length === sent?.length) return;
    const keep = changed < 0 ? blocks.length : changed;
    this.#post({ type: "dashboard/blocks", keep, items: blocks.slice(keep) });
    this.#blocks = blocks;
  }

  #postIfChanged(update: DashboardUpdate): void {
    if (isDeepStrictEqual(update, this.#latest.get(update.type))) return;
    this.#latest.set(update.type, update);
    this.#post(update);
  }
}
