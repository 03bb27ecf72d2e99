import * as l10n from "@vscode/l10n";
import { ModelError } from "../../agent/model/model.ts";
import { PROVIDER_FACTS } from "../../agent/model/providers.ts";
import type { ModelSettings } from "../../agent/settings.ts";
import type { ModelInfo, Prices } from "../../conversation/measures.ts";
import type { Endpoint } from "../endpoint/endpoint.ts";
import { signsHistory } from "./families.ts";
import { listOffered, type LoadedWindow, fetchLoadedWindow } from "./listing.ts";
import { findCatalogueWindow, findPricing } from "./prices.ts";

const ASSUMED_WINDOW = 32_768;
const ASSUMED_HOSTED_WINDOW = 128_000;

export interface ModelDescription {
  info: ModelInfo;
  /** A warning for the user, where the context window had to be assumed. */
  caveat?: string;
  listedPrices?: Prices;
}

/** Finds a model's window and prices. It asks the endpoint only for what the settings and the catalogue leave open. */
export async function describeModel(settings: ModelSettings, endpoint: Endpoint): Promise<ModelDescription> {
  const { provider, model } = settings;
  const found = await discover(settings, endpoint);
  const isHosted = provider !== "openai-compatible" && !PROVIDER_FACTS[provider].selfHosted;
  const contextWindow = found.contextWindow ?? (isHosted ? ASSUMED_HOSTED_WINDOW : ASSUMED_WINDOW);
  const maxOutput = Math.min(settings.maxOutput ?? Math.min(32_000, contextWindow >> 3), contextWindow >> 1);
  const pricing = findPricing(settings, found.prices);
  const signing = signsHistory(provider, model) && { signsHistory: true };
  return {
    info: { provider, id: model, host: endpoint.url.host, contextWindow, maxOutput, ...pricing, ...signing },
    caveat: writeCaveat(model, contextWindow, found),
    listedPrices: found.prices,
  };
}

/** Asks the endpoint for the window and prices. Many have no route for that, so a refusal is not an error. */
async function discover(settings: ModelSettings, endpoint: Endpoint): Promise<LoadedWindow & { prices?: Prices }> {
  const { provider, model, contextWindow: given } = settings;
  if (PROVIDER_FACTS[provider].selfHosted) {
    const loaded = await fetchLoadedWindow(provider, endpoint, model, given).catch(rethrowIfDown);
    return { ...loaded, contextWindow: loaded?.contextWindow ?? given };
  }
  const known = given ?? findCatalogueWindow(settings);
  // OpenRouter's prices change between releases of the catalogue.
  const needsLivePrices = provider === "openrouter" && settings.prices?.input === undefined;
  if ((known && !needsLivePrices) || PROVIDER_FACTS[provider].listsNoWindows) return { contextWindow: known };
  const offered = await listOffered(provider, endpoint).catch(known ? () => undefined : rethrowIfDown);
  const listed = offered?.find(({ id }) => id === model);
  return { contextWindow: given ?? listed?.contextWindow ?? known, prices: listed?.prices };
}

function writeCaveat(model: string, contextWindow: number, found: LoadedWindow): string | undefined {
  if (found.isUnloaded) {
    return l10n.t(
      "{0} is not loaded, so its full window of {1} tokens is assumed. If the server loads it with less, load it yourself first, or set the window.",
      model,
      contextWindow,
    );
  }
  if (found.contextWindow !== undefined) return undefined;
  return l10n.t(
    "The context window of {0} is unknown, so {1} tokens are assumed. Set it if it is another.",
    model,
    contextWindow,
  );
}

/** Ignoring a network error would leave a guessed context window for a server that is only starting up. */
function rethrowIfDown(error: unknown): undefined {
  if (error instanceof ModelError && error.kind === "network") throw error;
}
