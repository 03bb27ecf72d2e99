import * as l10n from "@vscode/l10n";
import type { Conversation } from "../../conversation/conversation.ts";
import type { Charge, ModelInfo } from "../../conversation/measures.ts";
import type { Store } from "../../conversation/store.ts";
import { sum } from "../../sum.ts";
import {
  formatAmounts,
  formatMoney,
  PRICE_UNIT,
  priceCharge,
  type Spend,
  sumCharges,
  sumSpend,
  sumUsedTokens,
} from "../../usage/cost.ts";
import { Ledger } from "../../usage/ledger.ts";
import type { Approval, Verdict } from "../calls/approval.ts";
import type { Caps, Settings } from "../settings.ts";
import { type Stop, stops } from "../stops.ts";
import { Mutex } from "../../waiting.ts";

type Cap = keyof Caps;
const CAPS: Cap[] = ["runCost", "runTokens", "dayCost", "dayTokens"];

/** The parts of a run that the spending caps depend on. */
export interface BudgetSources {
  environment: { settings: () => Settings; store: Store };
  conversation: Conversation;
  ask: (approval: Approval) => Promise<Verdict>;
}

interface PendingRequest {
  budget: Budget;
  model: ModelInfo;
  tokens: number;
}

/** One cap's figures, in tokens or in money. */
interface CapStatus {
  isDaily: boolean;
  limit: number;
  /** The limit, or what the user has raised it to. */
  ceiling: number;
  used: number;
  /** `used` as text, in the currencies that it was spent in. They may differ from the model's. */
  usedText?: string;
  /** The input of the requests that are in flight or about to be sent. */
  pendingInput: number;
  /** What a reply of the model's full length would add. */
  reply: number;
  format: (amount: number) => string;
}

/** The requests in flight in all of this process's runs. A daily cap has to count them all. */
const IN_FLIGHT = new WeakMap<Store, Set<PendingRequest>>();

/** Enforces the spending caps for one run, counting its replies, summaries, failed attempts and sub-agents. */
export class Budget {
  /** Set once the user has refused to pass a cap. It stops every agent of the run. */
  refusal?: Stop;
  readonly #run: BudgetSources;
  readonly #ledger: Ledger;
  readonly #firstRow: number;
  readonly #inFlight: Set<PendingRequest>;
  readonly #raised = new Map<Cap, number>();
  readonly #mutex = new Mutex();

  constructor(run: BudgetSources) {
    this.#run = run;
    this.#ledger = Ledger.of(run.conversation.events);
    this.#firstRow = this.#ledger.rows.length;
    this.#inFlight = IN_FLIGHT.get(run.environment.store) ?? new Set();
    IN_FLIGHT.set(run.environment.store, this.#inFlight);
  }

  /** Runs `call`, which must log what it spends, unless a request of `tokens` would pass a cap and the user refuses. */
  async within<T>(model: ModelInfo, tokens: number, call: () => Promise<T>): Promise<T | undefined> {
    const pending = { budget: this, model, tokens };
    try {
      const isAdmitted = await this.#mutex.run(() => {
        this.#inFlight.add(pending);
        return this.#admit(model);
      });
      if (!isAdmitted) return undefined;
      return await call().finally(() => this.#reportOverruns(model));
    } finally {
      this.#inFlight.delete(pending);
    }
  }

  /** Checks the caps again before a retry, assuming that the retry costs what the `failed` attempt did. */
  admitAgain(model: ModelInfo, failed?: Charge): Promise<boolean> {
    return this.#mutex.run(() => this.#admit(model, failed));
  }

  /** Like `within`, for an optional call. If it would pass a cap, it is skipped without asking the user. */
  async ifAffordable<T>(model: ModelInfo, tokens: number, call: () => Promise<T>): Promise<T | undefined> {
    const pending = { budget: this, model, tokens };
    this.#inFlight.add(pending);
    try {
      const statuses = await Promise.all(CAPS.map((cap) => this.#measureCap(cap, model)));
      const isOver = statuses.some((status) => status && status.used + status.pendingInput > status.ceiling);
      return isOver || this.refusal ? undefined : await call();
    } finally {
      this.#inFlight.delete(pending);
    }
  }

  get spent(): Spend {
    return sumSpend(this.#ledger.rows.slice(this.#firstRow));
  }

  async #admit(model: ModelInfo, failed?: Charge): Promise<boolean> {
    for (const cap of CAPS) {
      const status = this.refusal ? undefined : await this.#measureCap(cap, model, failed);
      if (status && status.used + status.pendingInput > status.ceiling) await this.#askToPass(cap, status, model);
    }
    return !this.refusal;
  }

  async #askToPass(cap: Cap, status: CapStatus, model: ModelInfo): Promise<void> {
    const { isDaily, limit, ceiling, used, pendingInput, reply, format } = status;
    const isKnown = Number.isFinite(pendingInput);
    const raised = used + pendingInput + limit;
    const figures = [status.usedText ?? format(used), format(pendingInput), format(ceiling)];
    const cause = !isKnown
      ? l10n.t("The prices of {0} are unknown, so the money cap cannot be kept. Set its prices.", model.id)
      : isDaily
        ? l10n.t("Today has used {0}, and the next request (up to {1}) would pass the daily cap of {2}.", ...figures)
        : l10n.t("This run has used {0}, and the next request (up to {1}) would pass its cap of {2}.", ...figures);
    const grant = isKnown
      ? l10n.t(
          "Allowing grants that request and {0} more, which raises the cap to {1} for this run. A reply is not cut at the cap, and can pass it: a long one by about {2}.",
          format(limit),
          format(raised),
          format(reply),
        )
      : l10n.t("Allowing lifts this cap for the rest of the run.");
    const verdict = await this.#run.ask({
      kind: "cap",
      text: `${cause}\n\n${grant}`,
      ...(!isKnown && { lacksPrices: true }),
    });
    if (verdict.allow) this.#raised.set(cap, raised);
    else this.refusal = isKnown ? stops.cap(cause) : { reason: "cap", text: cause, fix: "prices" };
  }

  /** A reply that was cut at the cap would be paid for but useless. So it finishes, and the excess is reported. */
  async #reportOverruns(model: ModelInfo): Promise<void> {
    for (const cap of CAPS) {
      const status = await this.#measureCap(cap, model);
      if (!status || status.used <= status.ceiling) continue;
      const { isDaily, used, ceiling, format } = status;
      const figures = [status.usedText ?? format(used), format(used - ceiling), format(ceiling)];
      const text = isDaily
        ? l10n.t("The last reply took today's use to {0}, which is {1} past the daily cap of {2}.", ...figures)
        : l10n.t("The last reply took this run to {0}, which is {1} past its cap of {2}.", ...figures);
      this.#run.conversation.append({ type: "notice", kind: "other", text });
    }
  }

  /** Works out one cap's figures. It returns undefined if that cap is not set. */
  async #measureCap(cap: Cap, { prices, maxOutput }: ModelInfo, failed?: Charge): Promise<CapStatus | undefined> {
    const limit = this.#run.environment.settings().caps[cap];
    if (limit === undefined) return undefined;
    const isDaily = cap === "dayCost" || cap === "dayTokens";
    const spend = isDaily ? sumCharges(await this.#run.environment.store.listChargesOn(Date.now())) : this.spent;
    const bounds = { isDaily, limit, ceiling: Math.max(limit, this.#raised.get(cap) ?? 0) };
    const pending = [...this.#inFlight].filter(({ budget }) => isDaily || budget === this);
    if (cap === "runTokens" || cap === "dayTokens") {
      const pendingInput = Math.max(sum(pending.map(({ tokens }) => tokens)), failed ? sumUsedTokens(failed.usage) : 0);
      return { ...bounds, used: sumUsedTokens(spend.usage), pendingInput, reply: maxOutput, format: formatTokens };
    }
    const currency = prices?.currency ?? "USD";
    return {
      ...bounds,
      // No exchange rates are known, so amounts in different currencies are added as they are.
      used: sum(Object.values(spend.cost)),
      usedText: Object.keys(spend.cost).length > 0 ? formatAmounts(spend.cost) : undefined,
      pendingInput: prices
        ? Math.max(sum(pending.map(priceInput)), (failed && priceCharge(failed)?.amount) ?? 0)
        : Infinity,
      reply: prices ? (maxOutput * prices.output) / PRICE_UNIT : Infinity,
      format: (amount) => formatMoney({ amount, currency }),
    };
  }
}

export function describeSpend({ usage, cost, estimatedCalls, unpricedCalls }: Spend): string {
  const spend = [formatTokens(sumUsedTokens(usage)), unpricedCalls === 0 && formatAmounts(cost)]
    .filter(Boolean)
    .join(", ");
  return estimatedCalls > 0 ? l10n.t("about {0}", spend) : spend;
}

/** A cache hit is never promised, so a request is priced as a miss. */
function priceInput({ model: { prices }, tokens }: PendingRequest): number {
  return prices ? (tokens * Math.max(prices.input, prices.cacheWrite)) / PRICE_UNIT : 0;
}

function formatTokens(tokens: number): string {
  return l10n.t("{0} tokens", tokens.toLocaleString("en"));
}
