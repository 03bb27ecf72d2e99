import { calcPrice, type ModelPrice, type PriceCalculation } from "@pydantic/genai-prices";
import * as l10n from "@vscode/l10n";
import { ModelError } from "../../agent/model/model.ts";
import { PROVIDER_FACTS } from "../../agent/model/providers.ts";
import type { ModelSettings } from "../../agent/settings.ts";
import type { ModelInfo, Prices } from "../../conversation/measures.ts";
import { resolveBaseUrl, hasEndpoint, isLoopback } from "../providers.ts";
import { type CacheTerms, expiresAsPromised, findLongCache, describeUsualCache } from "./caching.ts";
import { findSupplement, findSupplementPrices } from "./price-supplement.ts";

type PricedModel = Pick<ModelSettings, "provider" | "baseUrl" | "model" | "prices" | "cacheLifetime">;

/** OpenAI and Google charge this share of the usual price in their flex tiers. */
const FLEX_SHARE = 0.5;
const FREE: Prices = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, currency: "USD" };

/** The bundled catalogue's entry for this model at this endpoint, as of now. */
function findCatalogueEntry(target: PricedModel): PriceCalculation | undefined {
  if (!hasEndpoint(target)) return undefined;
  const byAddress = calcPrice({}, target.model, { providerApiUrl: resolveBaseUrl(target).href });
  const providerId = PROVIDER_FACTS[target.provider].catalogue;
  return byAddress ?? (providerId ? calcPrice({}, target.model, { providerId }) : undefined) ?? undefined;
}

export function findCatalogueWindow(target: PricedModel): number | undefined {
  return findCatalogueEntry(target)?.model.context_window ?? findSupplement(target)?.window;
}

/**
 * Finds the current prices for a request of `inputTokens`, since some depend on size or time of day. The user's own
 * prices take precedence, then those that the endpoint `listed`, then the catalogue's.
 */
export function findPricing(
  target: PricedModel,
  listed?: Prices,
  inputTokens = 0,
): Pick<ModelInfo, "prices" | "cache" | "priceSteps"> {
  const usual = describeUsualCache(target);
  const known = listed ?? findPublishedPrices(target, inputTokens, usual);
  let prices = applyOverrides(known, target.prices ?? {}, deriveCache(known, usual));
  const long = target.cacheLifetime === "long" ? findLongCache(target) : undefined;
  if (prices && long) prices = { ...prices, cacheWrite: Math.max(prices.cacheWrite, prices.input * long.write) };
  const cache = deriveCache(prices, { ...usual, ...long });
  // `cache.read` and `cache.write` are multiples of the input price. Models that charge extra for cache writes cache
  // only the prefixes that a request marks with a breakpoint.
  if (cache.write > 1) cache.atBreakpoints = true;
  if (expiresAsPromised(target)) cache.lifetimeMs = cache.promisedMs;
  const priceSteps = prices?.input === known?.input ? findPriceSteps(target, usual) : [];
  return { prices, cache: cache.read < 1 ? cache : undefined, ...(priceSteps.length > 0 && { priceSteps }) };
}

function findPriceSteps(target: PricedModel, usual: CacheTerms): NonNullable<ModelInfo["priceSteps"]> {
  const input = findCatalogueEntry(target)?.model_price.input_mtok;
  const sizes =
    typeof input === "object"
      ? input.tiers.map(({ start }) => start)
      : (findSupplement(target)?.tiers.map(([above]) => above) ?? []);
  const priceAt = (size: number): number => findPublishedPrices(target, size, usual)?.input ?? NaN;
  return sizes.map((above) => ({ above, factor: priceAt(above + 1) / priceAt(0) })).filter(({ factor }) => factor > 1);
}

export function applyFlexRate({ input, cacheRead, cacheWrite, output, currency }: Prices): Prices {
  return {
    input: input * FLEX_SHARE,
    cacheRead: cacheRead * FLEX_SHARE,
    cacheWrite: cacheWrite * FLEX_SHARE,
    output: output * FLEX_SHARE,
    currency,
  };
}

function findPublishedPrices(target: PricedModel, inputTokens: number, usual: CacheTerms): Prices | undefined {
  if (!hasEndpoint(target)) return undefined;
  const url = resolveBaseUrl(target);
  // A model whose name ends in `:cloud` or `-cloud` is not local: Ollama forwards its requests to its own service.
  const isRemote = /[:-]cloud$/.test(target.model);
  if (PROVIDER_FACTS[target.provider].selfHosted && isLoopback(url) && !isRemote) return FREE;
  const table = findCatalogueEntry(target)?.model_price;
  return readCataloguePrices(table, inputTokens, usual) ?? findSupplementPrices(target, inputTokens, usual);
}

function deriveCache(prices: Prices | undefined, usual: CacheTerms): CacheTerms {
  if (!prices?.input) return usual;
  const multiple = (price: number): number => Number((price / prices.input).toPrecision(4));
  return { ...usual, read: multiple(prices.cacheRead), write: multiple(prices.cacheWrite) };
}

function readCataloguePrices(
  table: ModelPrice | undefined,
  inputTokens: number,
  usual: CacheTerms,
): Prices | undefined {
  const price = (name: string): number | undefined => {
    const value = table?.[`${name}_mtok`];
    if (typeof value !== "object") return value;
    return value.tiers.findLast((tier) => inputTokens > tier.start)?.price ?? value.base;
  };
  const [input, output] = [price("input"), price("output")];
  if (input === undefined || output === undefined) return undefined;
  return {
    input,
    output,
    cacheRead: price("cache_read") ?? (price("cache_write") ? input * usual.read : input),
    cacheWrite: price("cache_write") ?? input,
    currency: "USD",
  };
}

function applyOverrides(known: Prices | undefined, given: Partial<Prices>, cache: CacheTerms): Prices | undefined {
  if ((given.input ?? given.output ?? given.cacheRead ?? given.cacheWrite) === undefined) return known;
  const currency = given.currency?.trim().toUpperCase() || "USD";
  // Known prices fill gaps only in the same currency. In another, cache prices are derived from the input price.
  const fallback = known?.currency === currency ? known : undefined;
  const [input, output] = [given.input ?? fallback?.input, given.output ?? fallback?.output];
  if (input === undefined || output === undefined) {
    throw new ModelError("request", l10n.t("The prices in {0} are incomplete. Set both input and output.", currency));
  }
  const unchanged = input === fallback?.input ? fallback : undefined;
  const cacheRead = given.cacheRead ?? unchanged?.cacheRead ?? input * cache.read;
  return {
    input,
    output,
    cacheRead,
    cacheWrite: given.cacheWrite ?? unchanged?.cacheWrite ?? input * cache.write,
    currency,
  };
}
