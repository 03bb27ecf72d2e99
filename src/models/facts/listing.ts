import { z } from "zod";
import { type Provider, PROVIDER_FACTS } from "../../agent/model/providers.ts";
import type { Prices } from "../../conversation/measures.ts";
import type { Endpoint } from "../endpoint/endpoint.ts";

export interface ListedModel {
  id: string;
  contextWindow?: number;
  /** The largest window that the model could be loaded with. */
  largestWindow?: number;
  prices?: Prices;
}

export interface LoadedWindow {
  contextWindow?: number;
  /** The server will load the model on demand, and does not report with which context window. */
  isUnloaded?: boolean;
}

/** Ollama sets memory aside for the whole window, so a model's largest would often not load. */
const OLLAMA_WINDOW = 32_768;

const size = z.number().int().positive().optional().catch(undefined);
const perToken = z.coerce.number().nonnegative();

const openAiModel = z.object({
  id: z.string(),
  type: z.string().nullish(),
  context_length: size,
  context_window: size,
  max_model_len: size,
  max_input_tokens: size,
  loaded_context_length: size,
  max_context_length: size,
  meta: z.object({ n_ctx: size }).optional().catch(undefined),
  pricing: z
    .object({
      prompt: perToken,
      completion: perToken,
      input_cache_read: perToken.optional(),
      input_cache_write: perToken.optional(),
    })
    .optional()
    .catch(undefined),
});
const openAiList = z.union([
  z.object({ data: z.array(openAiModel) }).transform(({ data }) => data),
  z.array(openAiModel),
]);
const geminiList = z.object({
  models: z.array(
    z.object({ name: z.string(), inputTokenLimit: size, supportedGenerationMethods: z.array(z.string()) }),
  ),
});
const ollamaList = z.object({ models: z.array(z.object({ name: z.string() })) });
const ollamaModel = z.object({
  model_info: z.record(z.string(), z.unknown()).catch({}),
  /** The Modelfile's parameters, one to a line. */
  parameters: z.string().catch(""),
  remote_host: z.string().optional(),
});
const llamaProps = z.object({ default_generation_settings: z.object({ n_ctx: size }) });

/** The models that an endpoint offers for chat, with what it says of them. */
export async function listOffered(provider: Provider, endpoint: Endpoint): Promise<ListedModel[]> {
  const { base, key } = endpoint;
  if (provider === "ollama") {
    const { models } = await query(endpoint, `${base}/api/tags`, ollamaList);
    return models.map(({ name }) => ({ id: name }));
  }
  if (provider === "gemini") {
    const headers = { "x-goog-api-key": key };
    const { models } = await query(endpoint, `${base}/models?pageSize=1000`, geminiList, { headers });
    return models
      .filter((model) => model.supportedGenerationMethods.includes("generateContent"))
      .map((model) => ({ id: model.name.replace("models/", ""), contextWindow: model.inputTokenLimit }));
  }
  const headers = { "x-api-key": key, "anthropic-version": "2023-06-01" };
  const models = await (PROVIDER_FACTS[provider].wire === "anthropic"
    ? query(endpoint, `${base}/models?limit=1000`, openAiList, { headers })
    : query(
        endpoint,
        provider === "lmstudio" ? `${findServerRoot(endpoint)}/api/v0/models` : `${base}/models`,
        openAiList,
      ));
  return models
    .filter(({ id, type }) => !/embed|whisper|tts|dall-e|moderation|rerank/i.test(`${id} ${type}`))
    .map((model) => ({
      id: model.id,
      contextWindow:
        model.loaded_context_length ??
        model.meta?.n_ctx ??
        model.max_model_len ??
        model.context_length ??
        model.context_window ??
        model.max_input_tokens,
      largestWindow: model.max_context_length,
      // Other endpoints list prices in other units.
      prices: provider === "openrouter" ? toPricesPerMillion(model.pricing) : undefined,
    }));
}

/** Finds the context window that a self-hosted model will run with. `requested` is the user's setting, if any. */
export async function fetchLoadedWindow(
  provider: Provider,
  endpoint: Endpoint,
  model: string,
  requested?: number,
): Promise<LoadedWindow> {
  if (provider === "ollama") {
    const init = { method: "POST", body: JSON.stringify({ model }) };
    const info = await query(endpoint, `${endpoint.base}/api/show`, ollamaModel, init);
    const facts = info.model_info;
    const largest = size.parse(facts[`${String(facts["general.architecture"])}.context_length`]);
    const modelfileWindow = size.parse(Number(/^num_ctx\s+(\d+)/m.exec(info.parameters)?.[1]));
    const isRemote = info.remote_host !== undefined || /[:-]cloud$/.test(model) || endpoint.url.host === "ollama.com";
    const chosen = requested ?? modelfileWindow ?? (isRemote ? largest : OLLAMA_WINDOW);
    return { contextWindow: chosen && Math.min(chosen, largest ?? chosen) };
  }
  if (provider === "lmstudio") {
    const listed = (await listOffered(provider, endpoint)).find(({ id }) => id === model);
    const available = listed?.contextWindow ?? listed?.largestWindow;
    return {
      contextWindow: available && Math.min(available, requested ?? available),
      isUnloaded: !requested && !!available && !listed?.contextWindow,
    };
  }
  const props = await query(
    endpoint,
    `${findServerRoot(endpoint)}/props?model=${encodeURIComponent(model)}`,
    llamaProps,
  );
  const loaded = props.default_generation_settings.n_ctx || undefined;
  return { contextWindow: loaded && Math.min(loaded, requested ?? loaded) };
}

function findServerRoot({ base }: Endpoint): string {
  return base.replace(/\/v1$/, "");
}

async function query<Shape>(
  endpoint: Endpoint,
  url: string,
  shape: z.ZodType<Shape>,
  init?: RequestInit,
): Promise<Shape> {
  const response = await endpoint.fetch(url, { headers: endpoint.bearer, ...init });
  const { data } = shape.safeParse(await response.json().catch(() => undefined));
  if (data === undefined) throw endpoint.createNotAnApiError();
  return data;
}

function toPricesPerMillion(pricing: z.infer<typeof openAiModel>["pricing"]): Prices | undefined {
  if (!pricing) return undefined;
  const scale = (price: number): number => Number((price * 1e6).toPrecision(10));
  const { prompt, completion, input_cache_read: read = prompt, input_cache_write: write = prompt } = pricing;
  // Gemini's listed write price is for storage, which its implicit cache does not bill.
  const cacheWrite = scale(Math.max(write, prompt));
  return { input: scale(prompt), output: scale(completion), cacheRead: scale(read), cacheWrite, currency: "USD" };
}
