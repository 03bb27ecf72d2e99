import { MESSAGE_TOKENS } from "../context/index.ts";
import { listCalls } from "../conversation/content.ts";
import type { Event, ReplyEvent, ResultEvent, SetupEvent, SpendEvent } from "../conversation/events.ts";
import type { Charge, ComparedMeasure, EventId, Saving, Stage } from "../conversation/measures.ts";
import { sumBy } from "../sum.ts";
import {
  BaselinePricing,
  type CacheOutcome,
  chargeAsOverhead,
  measureScale,
  type SavedAmount,
} from "./baseline/pricing.ts";
import { BaselineRun } from "./baseline/run.ts";
import {
  addCall,
  addMoney,
  type Amounts,
  createEmptySpend,
  priceCharge,
  type PricedCall,
  type Spend,
  sumUsedTokens,
} from "./cost.ts";
import {
  BILLING_KINDS,
  type BillingKind,
  type BillingSplit,
  groupInput,
  type InputByTopic,
  type Portion,
  splitByBilling,
  splitByTopic,
  type Topic,
  TOPICS,
} from "./split.ts";

const MINUTE_MS = 60_000;

export type CallSource = "reply" | SpendEvent["source"];

/** `plan` is the main agent in plan mode. */
export type ModelRole = CallSource | "plan";

/** What the main agent read of the files that it opened. A passage that it read twice counts twice. */
export interface FileReading {
  files: number;
  fileTokens: number;
  readTokens: number;
}

/** One model call. */
export interface LedgerRow extends PricedCall {
  /** Its reply or spend event. */
  id: EventId;
  /** When the request left, or where that is not logged, when the call ended. */
  at: number;
  source: CallSource;
  model: string;
  /** For a reply: its request event. */
  request?: EventId;
  /** For a sub-agent: its conversation. */
  agent?: string;
  stage?: Stage;
  measure?: ComparedMeasure;
  cache?: CacheOutcome;
  /** The tools that the reply called, and the characters that they returned before any trimming. */
  tools: string[];
  resultLength: number;
  saved: SavedAmount[];
  split: BillingSplit;
  /** The share of its output that was reasoning, where that is known. */
  reasoning?: number;
  /** The tokens of this call and of those in the minute before it. */
  tokensPerMinute: number;
}

export interface Tally {
  tokens: number;
  money: Amounts;
}

export interface Totals extends Spend {
  bySource: Partial<Record<CallSource, Spend>>;
  /** The spend since the user's last message that started a run. */
  latestTask: Spend;
  byAgent: Record<string, Spend>;
  /** An entry for each model that served in a role. */
  byRole: (Spend & { role: ModelRole; model: string })[];
  /** Net of summaries, recalls and re-reads, so it may be negative. `savedBy` adds up to it. */
  saved: Tally;
  savedBy: Partial<Record<Saving, Tally>>;
  split: Record<BillingKind, Tally>;
  byTopic: Record<Topic, Tally>;
  reading: FileReading;
  /** The output tokens that were reasoning. It is absent if no call reported any. */
  reasoning?: { tokens: number; estimated: boolean };
  toolCalls: number;
  failedToolCalls: number;
}

/** Lists and adds up the model calls of a conversation and its sub-agents. It follows the log as that grows. */
export class Ledger {
  static readonly #shared = new WeakMap<readonly Event[], Ledger>();
  readonly #events: readonly Event[];
  #applied = 0;
  readonly #rows: LedgerRow[] = [];
  readonly #totals: Totals = {
    ...createEmptySpend(),
    bySource: {},
    latestTask: createEmptySpend(),
    byAgent: {},
    byRole: [],
    saved: { tokens: 0, money: {} },
    savedBy: {},
    split: startTallies(BILLING_KINDS),
    byTopic: startTallies(TOPICS),
    reading: { files: 0, fileTokens: 0, readTokens: 0 },
    toolCalls: 0,
    failedToolCalls: 0,
  };
  readonly #baseline = new BaselineRun();
  /** The state of each agent by its id. The main agent's key is `undefined`. */
  readonly #agents = new Map<
    string | undefined,
    { pricing: BaselinePricing; input?: InputByTopic; calledAt?: number }
  >();
  readonly #fileTokens = new Map<string, number>();
  /** The first row of the latest minute, and the tokens from there on. */
  readonly #minute = { from: 0, tokens: 0 };
  #setup?: SetupEvent;
  #lastReply?: LedgerRow;
  #briefTokens = 0;
  #isPlanning = false;
  #isStopped = false;

  /** Returns one shared ledger for each log, so that a long log is added up only once. */
  static of(events: readonly Event[]): Ledger {
    const ledger = Ledger.#shared.get(events) ?? new Ledger(events);
    Ledger.#shared.set(events, ledger);
    return ledger;
  }

  constructor(events: readonly Event[]) {
    this.#events = events;
  }

  /** A rewind takes no row away: what was spent stays spent. */
  get rows(): readonly LedgerRow[] {
    this.#catchUp();
    return this.#rows;
  }

  /** Returns the same object each time, brought up to date. */
  get totals(): Readonly<Totals> {
    this.#catchUp();
    return this.#totals;
  }

  #catchUp(): void {
    for (const event of this.#events.slice(this.#applied)) {
      this.#baseline.follow(event);
      if (event.type === "setup") this.#setup = event;
      else if (event.type === "stop") this.#isStopped = true;
      else if (event.type === "user" && this.#isStopped) this.#totals.latestTask = createEmptySpend();
      else if (event.type === "request") this.#isStopped = false;
      else if (event.type === "mode") this.#isPlanning = event.mode === "plan";
      else if (event.type === "note" && event.shared) this.#briefTokens = event.tokens + MESSAGE_TOKENS;
      else if (event.type === "reply") this.#addReply(event);
      else if (event.type === "spend") this.#addSpend(event);
      else if (event.type === "result") this.#addResult(event);
    }
    this.#applied = this.#events.length;
  }

  #addReply({ id, at, request, parts, stage, charge }: ReplyEvent): void {
    const { measure, unseen = 0 } = this.#baseline.latest ?? {};
    const tools = listCalls(parts).map((call) => call.name);
    const row = startRow(id, this.#events[request]?.at ?? at, "reply", charge, measure, unseen);
    this.#totals.toolCalls += tools.length;
    this.#lastReply = { ...row, request, stage, tools };
    this.#add(this.#lastReply, charge);
  }

  #addSpend({ id, at, source, purpose = source, charge, agent, measure, stage, tools = [] }: SpendEvent): void {
    const row = startRow(id, at, source, charge, measure, measure ? measure.tokens - measure.reused : 0);
    this.#add(
      { ...row, agent, stage, tools, saved: purpose === "summary" ? chargeAsOverhead("summary", charge) : [] },
      charge,
    );
  }

  #addResult({ text, failure, opened = [], trim, tokens }: ResultEvent): void {
    const { reading } = this.#totals;
    for (const file of opened) {
      reading.fileTokens += file.tokens - (this.#fileTokens.get(file.path) ?? 0);
      reading.files = this.#fileTokens.set(file.path, file.tokens).size;
    }
    if (opened.length > 0) reading.readTokens += trim?.tokens ?? tokens;
    if (this.#lastReply) this.#lastReply.resultLength += text.length;
    if (isFailedCall(failure)) this.#totals.failedToolCalls += 1;
  }

  #add(row: LedgerRow, charge: Charge): void {
    this.#addInput(row, charge);
    this.#rows.push(row);
    row.tokensPerMinute = this.#moveMinuteTo(row);
    const totals = this.#totals;
    addCall(totals, row);
    addCall(totals.latestTask, row);
    addCall((totals.bySource[row.source] ??= createEmptySpend()), row);
    if (row.agent !== undefined) addCall((totals.byAgent[row.agent] ??= createEmptySpend()), row);
    for (const saved of row.saved) {
      addTo(totals.saved, saved, row);
      addTo((totals.savedBy[saved.saving] ??= { tokens: 0, money: {} }), saved, row);
    }
    for (const kind of BILLING_KINDS) addTo(totals.split[kind], row.split[kind], row);
    this.#addToRole(row);
    if (charge.reasoning !== undefined) {
      const estimated = Boolean(totals.reasoning?.estimated || charge.reasoningEstimated);
      totals.reasoning = { tokens: totals.split.reasoning.tokens, estimated };
    }
    // Adding 0 creates the entry for the currency, so that no saving shows as zero and not as unknown.
    if (row.cost && charge.prices) addMoney(totals.saved.money, { ...row.cost, amount: 0 });
  }

  #moveMinuteTo({ at, usage }: LedgerRow): number {
    const minute = this.#minute;
    minute.tokens += sumUsedTokens(usage);
    for (let old = this.#rows[minute.from]; old && old.at <= at - MINUTE_MS; old = this.#rows[++minute.from]) {
      minute.tokens -= sumUsedTokens(old.usage);
    }
    return minute.tokens;
  }

  /** Compares a request with the baseline's, and adds its cost to the totals by topic. */
  #addInput(row: LedgerRow, charge: Charge): void {
    const { measure, at } = row;
    const agent = this.#agents.get(row.agent) ?? { pricing: new BaselinePricing() };
    const cache = this.#setup?.model.cache;
    const isExpired = at - (agent.calledAt ?? at) >= (cache?.lifetimeMs ?? Infinity);
    this.#agents.set(row.agent, agent);
    // The baseline makes no summary, whose request would have renewed its cache.
    if (row.source !== "summary") agent.calledAt = this.#events[row.id]?.at;
    if (!measure)
      return addTo(this.#totals.byTopic.upkeep, { tokens: sumUsedTokens(row.usage), money: row.cost?.amount }, row);

    Object.assign(row, agent.pricing.compare({ measure, charge, hasCache: cache !== undefined, isExpired }));
    const input = groupInput(measure, this.#setup?.tokens.rules ?? 0, row.agent ? 0 : this.#briefTokens);
    for (const [topic, portion] of splitByTopic(charge, input, agent.input))
      addTo(this.#totals.byTopic[topic], portion, row);
    agent.input = input;
  }

  #addToRole(row: LedgerRow): void {
    const { byRole } = this.#totals;
    const role = row.source === "reply" && this.#isPlanning ? "plan" : row.source;
    const known = byRole.find((each) => each.role === role && each.model === row.model);
    const spend = known ?? { role, model: row.model, ...createEmptySpend() };
    if (!known) byRole.push(spend);
    addCall(spend, row);
  }
}

function startTallies<Key extends string>(keys: readonly Key[]): Record<Key, Tally> {
  return Object.fromEntries(keys.map((key) => [key, { tokens: 0, money: {} }])) as Record<Key, Tally>;
}

function addTo(tally: Tally, { tokens, money }: Portion, { cost }: LedgerRow): void {
  tally.tokens += tokens;
  if (cost && money !== undefined) addMoney(tally.money, { ...cost, amount: money });
}

/** A call that the user refused or stopped is no failure of the model's. */
function isFailedCall(failure: ResultEvent["failure"]): boolean {
  return failure !== undefined && failure !== "denied" && failure !== "interrupted";
}

export function sumSavedTokens({ saved }: LedgerRow): number {
  return sumBy(saved, ({ tokens }) => tokens);
}

/** Returns undefined where prices are unknown. */
export function sumSavedMoney({ saved, cost }: LedgerRow): number | undefined {
  if (!cost || saved.some(({ money }) => money === undefined)) return undefined;
  return sumBy(saved, ({ money = 0 }) => money);
}

/** `unseen`: the tokens of `measure` that no earlier request held. */
function startRow(
  id: EventId,
  at: number,
  source: CallSource,
  charge: Charge,
  measure: ComparedMeasure | undefined,
  unseen: number,
): LedgerRow {
  const { model, usage, estimated, reasoning } = charge;
  const call = { model, usage, estimated, reasoning, cost: priceCharge(charge), measure };
  const split = splitByBilling(charge, measure ? unseen * measureScale({ charge, measure }) : 0);
  return { id, at, source, ...call, split, tools: [], resultLength: 0, saved: [], tokensPerMinute: 0 };
}
