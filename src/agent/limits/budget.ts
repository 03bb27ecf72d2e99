import * as l10n from "@vscode/l10n";
import type { ModelInfo, Prices } from "../../conversation/measures.ts";
import type { Store } from "../../conversation/store.ts";
import { costOf, formatAmounts, formatMoney, PRICE_UNIT } from "../../usage/cost.ts";
import type { Ledger } from "../../usage/ledger.ts";
import { type Spend, spendOf, totalTokens } from "../../usage/spend.ts";
import type { Approval, Verdict } from "../calls/approval.ts";
import type { Caps, Settings } from "../settings.ts";
import { type Stop, stops } from "../stops.ts";
import { Turnstile } from "../waiting.ts";

type Cap = keyof Caps;
const CAPS: Cap[] = ["runCost", "runTokens", "dayCost", "dayTokens"];

type Ask = (approval: Approval) => Promise<Verdict>;

/** Where the caps and the day's spend are read. */
interface Books {
  settings: () => Settings;
  store: Store;
}

interface Planned {
  model: ModelInfo;
  tokens: number;
}

/** The caps of one run, over its replies, summaries, failed attempts and sub-agents. */
export class Budget {
  /** Set once the user has refused to pass a cap. It stops every agent of the run. */
  refusal?: Stop;
  readonly #environment: Books;
  readonly #ask: Ask;
  readonly #ledger: Ledger;
  readonly #firstRow: number;
  /** Requests on their way, which sub-agents must count for one another. */
  readonly #underWay = new Set<Planned>();
  readonly #raised = new Map<Cap, number>();
  readonly #turnstile = new Turnstile();

  constructor(environment: Books, ledger: Ledger, ask: Ask) {
    this.#environment = environment;
    this.#ask = ask;
    this.#ledger = ledger;
    this.#firstRow = ledger.rows.length;
  }

  /** Runs `call`, which must log what it spends, unless a request of `tokens` would pass a cap and the user refuses. */
  async within<T>(model: ModelInfo, tokens: number, call: () => Promise<T>): Promise<T | undefined> {
    const planned = { model, tokens };
    try {
      return (await this.#turnstile.pass(() => this.#admit(planned))) ? await call() : undefined;
    } finally {
      this.#underWay.delete(planned);
    }
  }

  get spent(): Spend {
    return spendOf(this.#ledger.rows.slice(this.#firstRow));
  }

  async #admit(planned: Planned): Promise<boolean> {
    this.#underWay.add(planned);
    const { caps } = this.#environment.settings();
    for (const cap of CAPS) {
      const limit = caps[cap];
      if (limit !== undefined && !this.refusal) await this.#check(cap, limit, planned.model);
    }
    return !this.refusal;
  }

  async #check(cap: Cap, limit: number, model: ModelInfo): Promise<void> {
    const ceiling = Math.max(limit, this.#raised.get(cap) ?? 0);
    const isDaily = cap === "dayCost" || cap === "dayTokens";
    const spend = isDaily ? await this.#spentToday() : this.spent;
    const { used, next, format } = this.#measure(cap, spend, model.prices);
    if (used + next <= ceiling) return;

    const figures = [format(used), format(next), format(limit)];
    const text = !Number.isFinite(next)
      ? l10n.t("The prices of {0} are unknown, so the money cap cannot be kept. Set its prices.", model.id)
      : isDaily
        ? l10n.t("Today has used {0}, and the next request (up to {1}) would pass the daily cap of {2}.", ...figures)
        : l10n.t("This run has used {0}, and the next request (up to {1}) would pass its cap of {2}.", ...figures);
    const verdict = await this.#ask({ kind: "cap", text });
    if (verdict.allow) this.#raised.set(cap, verdict.always ? Infinity : used + next + limit);
    else this.refusal = Number.isFinite(next) ? stops.cap(text) : { reason: "cap", text };
  }

  #measure(cap: Cap, spend: Spend, prices?: Prices): { used: number; next: number; format: (n: number) => string } {
    const tokens = [...this.#underWay].reduce((sum, planned) => sum + planned.tokens, 0);
    if (cap === "runTokens" || cap === "dayTokens") {
      return { used: totalTokens(spend.usage), next: tokens, format: formatTokens };
    }
    const currency = prices?.currency ?? "USD";
    // A cache hit is never promised, so the request is priced as a miss.
    const next = prices ? (tokens * Math.max(prices.input, prices.cacheWrite)) / PRICE_UNIT : Infinity;
    return { used: spend.cost[currency] ?? 0, next, format: (amount) => formatMoney({ amount, currency }) };
  }

  async #spentToday(): Promise<Spend> {
    const charges = await this.#environment.store.spentOn(Date.now());
    return spendOf(charges.map((charge) => ({ ...charge, cost: costOf(charge) })));
  }
}

export function describeSpend({ usage, cost, estimatedCalls, unpricedCalls }: Spend): string {
  const spend = [formatTokens(totalTokens(usage)), unpricedCalls === 0 && formatAmounts(cost)]
    .filter(Boolean)
    .join(", ");
  return estimatedCalls > 0 ? l10n.t("about {0}", spend) : spend;
}

function formatTokens(tokens: number): string {
  return l10n.t("{0} tokens", tokens.toLocaleString("en"));
}
