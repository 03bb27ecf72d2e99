import * as l10n from "@vscode/l10n";
import { type Model, ModelError } from "../agent/model/model.ts";
import type { ModelSettings } from "../agent/settings.ts";
import { withChecks } from "./checks.ts";
import { describeModel } from "./describe.ts";
import { Endpoint, type Fetch } from "./endpoint.ts";
import { withRateLimit } from "./limiter.ts";
import { type ListedModel, listOffered, loadedWindow } from "./listing.ts";
import { catalogueWindow, pricingOf } from "./prices.ts";
import { endpointOf, KEY_VARIABLE, needsKey, PROVIDER_FACTS } from "./providers.ts";
import { withBackoff } from "./retry.ts";
import { timeoutOf, withTimeout } from "./timeout.ts";
import type { Connection, Wire } from "./wire.ts";
import { wiredModel } from "./wired-model.ts";

/** Lists and facts come at once or not at all. */
const LOOKUP_TIMEOUT_SECONDS = 15;

export interface Access {
  key?: string;
  /** Absent: the proxy variables of this process apply. */
  fetch?: Fetch;
}

/** Any provider that has an endpoint. */
export async function connectModel(settings: ModelSettings, access: Access & { storeDir: string }): Promise<Model> {
  if (settings.model.trim() === "") throw new ModelError("request", l10n.t("No model is set. Choose one."));
  const description = await describeModel(settings, await endpointFor(settings, access, LOOKUP_TIMEOUT_SECONDS));
  const connection = { endpoint: await endpointFor(settings, access), settings, info: description.info };
  return withRetries(wiredModel(await wireFor(connection), connection, description), settings, access.storeDir);
}

/** One of the editor's models, which come with neither prices nor a timeout. */
export function adoptModel(model: Model, settings: ModelSettings, storeDir: string): Model {
  const timed = withTimeout(model, timeoutOf(settings));
  return withRetries({ ...timed, info: { ...model.info, ...pricingOf(settings) } }, settings, storeDir);
}

/** Gives a bare model what all models share: the rate limit, retries, and checks on requests and replies. */
function withRetries(model: Model, settings: ModelSettings, storeDir: string): Model {
  const { tokensPerMinute } = settings;
  return withChecks(withBackoff(tokensPerMinute ? withRateLimit(model, tokensPerMinute, storeDir) : model), settings);
}

export async function listModels(settings: Omit<ModelSettings, "model">, access: Access): Promise<ListedModel[]> {
  const { provider, baseUrl } = settings;
  const endpoint = await endpointFor(settings, access, LOOKUP_TIMEOUT_SECONDS);
  const asksEach = provider === "ollama" || provider === "llamacpp";
  const described = (await listOffered(provider, endpoint)).map(async ({ id, contextWindow, prices }) => {
    const subject = { provider, baseUrl, model: id };
    const loaded = asksEach ? await loadedWindow(provider, endpoint, id).catch(() => undefined) : undefined;
    return {
      id,
      contextWindow: loaded ?? contextWindow ?? catalogueWindow(subject),
      prices: pricingOf(subject, prices).prices,
    };
  });
  return Promise.all(described);
}

async function endpointFor(
  settings: Omit<ModelSettings, "model">,
  access: Access,
  longest = Infinity,
): Promise<Endpoint> {
  const url = endpointOf(settings);
  const key = access.key?.trim() ?? "";
  const { keyVariable, baseUrl } = PROVIDER_FACTS[settings.provider];
  // An endpoint of the user's own may well have no key.
  if (!key && keyVariable && needsKey(settings)) {
    const variable = url.href.startsWith(baseUrl ?? "") ? keyVariable : KEY_VARIABLE;
    const message = l10n.t("{0} needs an API key. Enter one, or on the command line set {1}.", url.host, variable);
    throw new ModelError("auth", message);
  }
  const send = access.fetch ?? (await import("./environment-fetch.ts")).environmentFetch(process.env);
  return new Endpoint(url, key, send, Math.min(timeoutOf(settings), longest));
}

async function wireFor(connection: Connection): Promise<Wire> {
  switch (PROVIDER_FACTS[connection.settings.provider].wire) {
    case "anthropic":
      return (await import("./wires/anthropic.ts")).anthropicWire(connection);
    case "responses":
      return (await import("./wires/responses.ts")).responsesWire(connection);
    case "gemini":
      return (await import("./wires/gemini.ts")).geminiWire(connection);
    case "ollama":
      return (await import("./wires/ollama.ts")).ollamaWire(connection);
    default:
      return (await import("./wires/chat.ts")).chatWire(connection);
  }
}
