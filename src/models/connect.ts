import * as l10n from "@vscode/l10n";
import { type Model, ModelError } from "../agent/model/model.ts";
import { PROVIDER_FACTS } from "../agent/model/providers.ts";
import type { ModelSettings } from "../agent/settings.ts";
import { withChecks } from "./checks/checks.ts";
import { describeModel } from "./facts/describe.ts";
import { alwaysReasons } from "./facts/families.ts";
import { Endpoint, type Fetch } from "./endpoint/endpoint.ts";
import { findApiDialect, findKeyVariable, needsKey, resolveBaseUrl } from "./providers.ts";
import type { ExtraHeaders } from "./endpoint/headers.ts";
import { withRateLimit } from "./limiter.ts";
import { fetchLoadedWindow, type ListedModel, listOffered } from "./facts/listing.ts";
import { PauseHistory } from "./facts/pauses.ts";
import { findCatalogueWindow, findPricing } from "./facts/prices.ts";
import { withBackoff } from "./retry.ts";
import { withReasoningSeparated } from "./checks/thoughts.ts";
import { chooseTimeout, withTimeout } from "./endpoint/timeout.ts";
import type { ModelConnection, Wire } from "./wires/wire.ts";
import { createWireModel } from "./wired-model.ts";

/** Requests for model lists and details are answered quickly or never, so they get a short timeout. */
const LOOKUP_TIMEOUT_SECONDS = 15;

export interface EndpointAccess {
  key?: string;
  headers?: ExtraHeaders;
  /** In the editor, keys are entered by hand, so error messages do not name an environment variable. */
  inEditor?: boolean;
  /** By default, requests follow the proxy variables of this process. */
  fetch?: Fetch;
}

/** Connects to a model of any provider that has an HTTP endpoint. */
export async function connectModel(
  given: ModelSettings,
  access: EndpointAccess & { storeDir: string },
): Promise<Model> {
  if (given.model.trim() === "")
    throw new ModelError("request", l10n.t("No model is set. Choose one."), { fix: "model" });
  const pauses = PauseHistory.open(given, access.storeDir);
  const settings: ModelSettings = (await pauses?.favourLongCache()) ? { ...given, cacheLifetime: "long" } : given;
  const description = await describeModel(settings, await openEndpoint(settings, access, LOOKUP_TIMEOUT_SECONDS));
  const connection = { endpoint: await openEndpoint(settings, access), settings, info: description.info };
  const model = createWireModel(await loadWire(connection), connection, description);
  return wrapModel(pauses?.watch(model) ?? model, settings, access.storeDir);
}

/** Adds prices, a timeout and retries to a model that the editor supplies. */
export function adoptModel(model: Model, settings: ModelSettings, storeDir: string): Model {
  const timed = withTimeout(model, chooseTimeout(settings));
  return wrapModel({ ...timed, info: { ...model.info, ...findPricing(settings) } }, settings, storeDir);
}

/** Gives a bare model what all models share: the rate limit, retries, and checks on requests and replies. */
function wrapModel(bare: Model, settings: ModelSettings, storeDir: string): Model {
  const { tokensPerMinute } = settings;
  const model = withReasoningSeparated(bare);
  return withChecks(withBackoff(tokensPerMinute ? withRateLimit(model, tokensPerMinute, storeDir) : model), settings);
}

export async function listModels(
  settings: Omit<ModelSettings, "model">,
  access: EndpointAccess,
): Promise<ListedModel[]> {
  const { provider, baseUrl } = settings;
  const endpoint = await openEndpoint(settings, access, LOOKUP_TIMEOUT_SECONDS);
  const asksEach = provider === "ollama" || provider === "llamacpp";
  const described = (await listOffered(provider, endpoint)).map(
    async ({ id, contextWindow, largestWindow, prices }) => {
      const address = { provider, baseUrl, model: id };
      const loaded = asksEach ? await fetchLoadedWindow(provider, endpoint, id).catch(() => undefined) : undefined;
      return {
        id,
        contextWindow: loaded?.contextWindow ?? contextWindow ?? largestWindow ?? findCatalogueWindow(address),
        prices: findPricing(address, prices).prices,
      };
    },
  );
  return Promise.all(described);
}

async function openEndpoint(
  settings: Omit<ModelSettings, "model">,
  access: EndpointAccess,
  maxTimeoutSeconds = Infinity,
): Promise<Endpoint> {
  const url = resolveBaseUrl(settings);
  const key = access.key?.trim() ?? "";
  const { headers, inEditor } = access;
  const keyVariable = inEditor ? undefined : findKeyVariable(settings);
  // A custom endpoint may need no key, or one of the user's extra headers may carry it.
  if (!key && !headers?.secrets.length && PROVIDER_FACTS[settings.provider].keyVariable && needsKey(settings)) {
    const message = keyVariable
      ? l10n.t("{0} needs an API key: set {1}.", url.host, keyVariable)
      : l10n.t("{0} needs an API key. Enter one.", url.host);
    throw new ModelError("auth", message, { fix: "key" });
  }
  const send = access.fetch ?? (await import("./endpoint/environment-fetch.ts")).createEnvironmentFetch(process.env);
  const timeoutSeconds = Math.min(chooseTimeout(settings), maxTimeoutSeconds);
  return new Endpoint(url, { key, keyVariable, headers, extraBody: settings.extraBody, send, timeoutSeconds });
}

async function loadWire(connection: ModelConnection): Promise<Wire> {
  const { settings } = connection;
  // Chat Completions takes tools only while reasoning is off, which these models do not allow.
  const needsResponses = findApiDialect(settings) === "openai" && alwaysReasons(settings.model);
  switch (needsResponses ? "responses" : PROVIDER_FACTS[settings.provider].wire) {
    case "anthropic":
      return (await import("./wires/messages.ts")).createMessagesWire(connection);
    case "responses":
      return (await import("./wires/responses/wire.ts")).createResponsesWire(connection);
    case "gemini":
      return (await import("./wires/gemini.ts")).createGeminiWire(connection);
    case "ollama":
      return (await import("./wires/ollama.ts")).createOllamaWire(connection);
    default:
      return (await import("./wires/chat/wire.ts")).createChatWire(connection);
  }
}
