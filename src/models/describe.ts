import { ModelError } from "../agent/model/model.ts";
import type { ModelSettings } from "../agent/settings.ts";
import type { ModelInfo, Prices } from "../conversation/measures.ts";
import type { Endpoint } from "./endpoint.ts";
import { listOffered, loadedWindow } from "./listing.ts";
import { catalogueWindow, pricingOf } from "./prices.ts";
import { PROVIDER_FACTS } from "./providers.ts";

const ASSUMED_WINDOW = 32_768;
const ASSUMED_HOSTED_WINDOW = 128_000;

export interface Description {
  info: ModelInfo;
  /** Nobody named the window. */
  isWindowAssumed: boolean;
  listedPrices?: Prices;
}

/** Finds a model's window and prices. It asks the endpoint only for what the settings and the catalogue leave open. */
export async function describeModel(settings: ModelSettings, endpoint: Endpoint): Promise<Description> {
  const { provider, model } = settings;
  const found = await discover(settings, endpoint);
  const isHosted = provider !== "openai-compatible" && !PROVIDER_FACTS[provider].selfHosted;
  const contextWindow = found.contextWindow ?? (isHosted ? ASSUMED_HOSTED_WINDOW : ASSUMED_WINDOW);
  const maxOutput = Math.min(settings.maxOutput ?? Math.min(32_000, contextWindow >> 3), contextWindow >> 1);
  const pricing = pricingOf(settings, found.prices);
  return {
    info: { provider, id: model, host: endpoint.url.host, contextWindow, maxOutput, ...pricing },
    isWindowAssumed: found.contextWindow === undefined,
    listedPrices: found.prices,
  };
}

/** Many endpoints have no route to ask, so a refusal is no failure. */
async function discover(
  settings: ModelSettings,
  endpoint: Endpoint,
): Promise<{ contextWindow?: number; prices?: Prices }> {
  const { provider, model, contextWindow: given } = settings;
  if (PROVIDER_FACTS[provider].selfHosted) {
    return { contextWindow: (await loadedWindow(provider, endpoint, model, given).catch(rethrowIfDown)) ?? given };
  }
  const known = given ?? catalogueWindow(settings);
  const lacksPrices = provider === "openrouter" && !pricingOf(settings).prices;
  if ((known && !lacksPrices) || PROVIDER_FACTS[provider].listsNoWindows) return { contextWindow: known };
  const listed = (await listOffered(provider, endpoint).catch(rethrowIfDown))?.find(({ id }) => id === model);
  return { contextWindow: known ?? listed?.contextWindow, prices: listed?.prices };
}

/** Going on would fix a guessed window for a server that is merely not up yet. */
function rethrowIfDown(error: unknown): undefined {
  if (error instanceof ModelError && error.kind === "network") throw error;
}
