import type { ModelInfo } from "../../conversation/measures.ts";

export type WireName = "anthropic" | "responses" | "chat" | "gemini" | "ollama";

/** All that sets one provider apart. The manifest, the flags, the picker and the adapters read it. */
export interface ProviderFacts {
  label: string;
  /** The API that the provider speaks. It is absent for a provider without an endpoint. */
  wire?: WireName;
  /** The vendor whose additions to that API the provider uses. */
  dialect?: "openai" | "openrouter" | "deepseek" | "qwen" | "kimi" | "glm" | "llamacpp";
  baseUrl?: string;
  /** The shape of the address, where each account has its own. */
  exampleUrl?: string;
  /** Its base URLs by region. A key is good in one of them only. */
  regions?: Record<string, string>;
  /** The provider's other official hosts, to which its key may also be sent. */
  hosts?: RegExp;
  /** The environment variable in which the provider's own tools look for a key. */
  keyVariable?: string;
  /** Where an account is topped up, by region if it has several. */
  billingUrl?: string | Record<string, string>;
  /** It runs on the user's own hardware: no key is needed, and the window is whatever was loaded. */
  selfHosted?: boolean;
  /** Its list of models names no windows, so it is not asked for one. */
  listsNoWindows?: boolean;
  /** Input that is read from its cache does not count against its rate limit. */
  exemptsCacheReads?: boolean;
  /** Its id in the bundled catalogue of prices, for a base URL that the catalogue does not know. */
  catalogue?: string;
  /** Where its prompt cache differs from the usual one, and prices do not say. */
  cache?: Partial<NonNullable<ModelInfo["cache"]>>;
}

/** On the command line, the key for whichever endpoint is set. */
export const KEY_VARIABLE = "TOKENFOLD_API_KEY";

const MINUTE_MS = 60_000;

const OPENAI = {
  dialect: "openai",
  baseUrl: "https://api.openai.com/v1",
  keyVariable: "OPENAI_API_KEY",
  billingUrl: "https://platform.openai.com/settings/organization/billing",
  listsNoWindows: true,
  catalogue: "openai",
  cache: { promisedMs: 30 * MINUTE_MS },
} as const;

/** The first region is the default. */
function declareRegions(regions: Record<string, string>): Pick<ProviderFacts, "baseUrl" | "regions"> {
  return { baseUrl: Object.values(regions)[0], regions };
}

const TABLE = {
  anthropic: {
    label: "Anthropic",
    wire: "anthropic",
    baseUrl: "https://api.anthropic.com/v1",
    keyVariable: "ANTHROPIC_API_KEY",
    billingUrl: "https://platform.claude.com/settings/billing",
    exemptsCacheReads: true,
    catalogue: "anthropic",
    cache: { write: 1.25 },
  },
  openai: { label: "OpenAI", wire: "responses", ...OPENAI },
  "openai-chat": { label: "OpenAI (Chat Completions)", wire: "chat", ...OPENAI },
  gemini: {
    label: "Gemini",
    wire: "gemini",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta",
    keyVariable: "GEMINI_API_KEY",
    billingUrl: "https://aistudio.google.com/apikey",
    catalogue: "google",
  },
  deepseek: {
    label: "DeepSeek",
    wire: "chat",
    dialect: "deepseek",
    baseUrl: "https://api.deepseek.com",
    keyVariable: "DEEPSEEK_API_KEY",
    billingUrl: "https://platform.deepseek.com/top_up",
    listsNoWindows: true,
    catalogue: "deepseek",
    cache: { read: 0.03 },
  },
  qwen: {
    label: "Qwen (DashScope)",
    wire: "chat",
    dialect: "qwen",
    ...declareRegions({
      Beijing: "https://dashscope.aliyuncs.com/compatible-mode/v1",
      Singapore: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
      Virginia: "https://dashscope-us.aliyuncs.com/compatible-mode/v1",
    }),
    hosts: /\.(dashscope|maas)\.aliyuncs\.com$/,
    keyVariable: "DASHSCOPE_API_KEY",
    billingUrl: {
      Beijing: "https://bailian.console.aliyun.com",
      Singapore: "https://modelstudio.console.alibabacloud.com",
      Virginia: "https://modelstudio.console.alibabacloud.com",
    },
    listsNoWindows: true,
    cache: { read: 0.2 },
  },
  kimi: {
    label: "Kimi (Moonshot)",
    wire: "chat",
    dialect: "kimi",
    ...declareRegions({ International: "https://api.moonshot.ai/v1", China: "https://api.moonshot.cn/v1" }),
    keyVariable: "MOONSHOT_API_KEY",
    billingUrl: { International: "https://platform.moonshot.ai", China: "https://platform.moonshot.cn" },
    catalogue: "moonshotai",
  },
  glm: {
    label: "GLM (Z.ai, Zhipu)",
    wire: "chat",
    dialect: "glm",
    ...declareRegions({ International: "https://api.z.ai/api/paas/v4", China: "https://open.bigmodel.cn/api/paas/v4" }),
    keyVariable: "ZAI_API_KEY",
    listsNoWindows: true,
    catalogue: "zai",
    cache: { read: 0.2 },
  },
  minimax: {
    label: "MiniMax",
    wire: "anthropic",
    ...declareRegions({
      International: "https://api.minimax.io/anthropic/v1",
      China: "https://api.minimaxi.com/anthropic/v1",
    }),
    keyVariable: "MINIMAX_API_KEY",
    listsNoWindows: true,
    catalogue: "minimax",
  },
  azure: {
    label: "Azure OpenAI",
    wire: "responses",
    dialect: "openai",
    exampleUrl: "https://RESOURCE.openai.azure.com/openai/v1",
    hosts: /\.(openai|cognitiveservices|services\.ai)\.azure\.com$/,
    keyVariable: "AZURE_OPENAI_API_KEY",
    listsNoWindows: true,
    catalogue: "azure",
    cache: OPENAI.cache,
  },
  bedrock: {
    label: "Amazon Bedrock (Claude)",
    wire: "anthropic",
    baseUrl: "https://bedrock-mantle.us-east-1.api.aws/anthropic/v1",
    hosts: /^bedrock-(mantle\.[a-z\d-]+\.api\.aws|runtime\.[a-z]{2}(-[a-z]+)+-\d\.amazonaws\.com)$/,
    keyVariable: "AWS_BEARER_TOKEN_BEDROCK",
    listsNoWindows: true,
    catalogue: "aws",
    cache: { write: 1.25 },
  },
  openrouter: {
    label: "OpenRouter",
    wire: "chat",
    dialect: "openrouter",
    baseUrl: "https://openrouter.ai/api/v1",
    keyVariable: "OPENROUTER_API_KEY",
    billingUrl: "https://openrouter.ai/settings/credits",
    catalogue: "openrouter",
  },
  ollama: { label: "Ollama", wire: "ollama", baseUrl: "http://127.0.0.1:11434", selfHosted: true },
  lmstudio: {
    label: "LM Studio",
    wire: "chat",
    baseUrl: "http://127.0.0.1:1234/v1",
    selfHosted: true,
  },
  llamacpp: {
    label: "llama.cpp",
    wire: "chat",
    dialect: "llamacpp",
    baseUrl: "http://127.0.0.1:8080/v1",
    selfHosted: true,
  },
  "openai-compatible": { label: "OpenAI-compatible", wire: "chat" },
  "vscode-lm": { label: "VS Code" },
  demo: { label: "Demo" },
} satisfies Record<string, ProviderFacts>;

export type Provider = keyof typeof TABLE;
export const PROVIDER_FACTS: Record<Provider, ProviderFacts> = TABLE;
export const PROVIDERS = Object.keys(TABLE) as [Provider, ...Provider[]];

/** Every variable that may hold a key to a model. */
export const KEY_VARIABLES = [
  KEY_VARIABLE,
  ...new Set(Object.values(PROVIDER_FACTS).flatMap(({ keyVariable }) => keyVariable ?? [])),
];

/** The provider whose official host this is. */
export function findHostOwner({ host }: URL): ProviderFacts | undefined {
  return Object.values(PROVIDER_FACTS).find(({ baseUrl, regions, hosts, selfHosted }) => {
    const urls = regions ? Object.values(regions) : baseUrl ? [baseUrl] : [];
    return !selfHosted && (urls.some((url) => new URL(url).host === host) || hosts?.test(host));
  });
}

export function findBillingUrl(url: URL): string | undefined {
  const { billingUrl, regions = {} } = findHostOwner(url) ?? {};
  if (typeof billingUrl !== "object") return billingUrl;
  const [region = ""] = Object.entries(regions).find(([, baseUrl]) => new URL(baseUrl).host === url.host) ?? [];
  return billingUrl[region];
}
