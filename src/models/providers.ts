import * as l10n from "@vscode/l10n";
import { ModelError } from "../agent/model/model.ts";
import type { ModelSettings, Provider } from "../agent/settings.ts";

export interface ProviderFacts {
  label: string;
  baseUrl?: string;
  /** Where its own tools look for a key. */
  keyVariable?: string;
  /** Its other official hosts, which may get that key too. */
  regionalHosts?: string[];
  /** It runs on the user's own hardware: no key is needed, and the window is whatever was loaded. */
  selfHosted?: boolean;
}

/** On the command line, the key for whichever endpoint is set. */
export const KEY_VARIABLE = "TOKENFOLD_API_KEY";

const OPENAI = { baseUrl: "https://api.openai.com/v1", keyVariable: "OPENAI_API_KEY" };

export const PROVIDER_FACTS: Record<Provider, ProviderFacts> = {
  anthropic: { label: "Anthropic", baseUrl: "https://api.anthropic.com/v1", keyVariable: "ANTHROPIC_API_KEY" },
  openai: { label: "OpenAI", ...OPENAI },
  "openai-chat": { label: "OpenAI (Chat Completions)", ...OPENAI },
  gemini: {
    label: "Gemini",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta",
    keyVariable: "GEMINI_API_KEY",
  },
  deepseek: { label: "DeepSeek", baseUrl: "https://api.deepseek.com", keyVariable: "DEEPSEEK_API_KEY" },
  qwen: {
    label: "Qwen",
    baseUrl: "https://dashscope.aliyuncs.com/compatible-mode/v1",
    keyVariable: "DASHSCOPE_API_KEY",
    regionalHosts: ["dashscope-intl.aliyuncs.com", "dashscope-us.aliyuncs.com"],
  },
  openrouter: { label: "OpenRouter", baseUrl: "https://openrouter.ai/api/v1", keyVariable: "OPENROUTER_API_KEY" },
  ollama: { label: "Ollama", baseUrl: "http://127.0.0.1:11434", selfHosted: true },
  lmstudio: { label: "LM Studio", baseUrl: "http://127.0.0.1:1234/v1", selfHosted: true },
  llamacpp: { label: "llama.cpp", baseUrl: "http://127.0.0.1:8080/v1", selfHosted: true },
  "openai-compatible": { label: "OpenAI-compatible" },
  "vscode-lm": { label: "VS Code" },
  demo: { label: "Demo" },
};

type Address = Pick<ModelSettings, "provider" | "baseUrl">;

export function hasEndpoint({ provider }: Address): boolean {
  return provider !== "vscode-lm" && provider !== "demo";
}

/** The base URL. Throws, with the fix, where there is none or it is no web address. */
export function endpointOf({ provider, baseUrl }: Address): URL {
  const text = baseUrl?.trim() || PROVIDER_FACTS[provider].baseUrl;
  if (!text) throw new ModelError("request", l10n.t("No base URL is set. Set one, such as http://127.0.0.1:8080/v1."));
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new ModelError("request", l10n.t("The base URL is no web address. Start it with http:// or https://."));
  }
  if (url.username || url.password) {
    throw new ModelError("request", l10n.t("The base URL holds a password. Remove it and enter it as the key."));
  }
  // Providers' pages often show the full route, or only the host.
  const path = url.pathname.replace(/\/(chat\/completions|responses|messages)?\/?$/, "");
  const usual = PROVIDER_FACTS[provider].baseUrl;
  url.pathname =
    provider === "ollama" ? path.replace(/\/(v1|api)$/, "") : path || (usual ? new URL(usual).pathname : "");
  return url;
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

export function needsKey(settings: Address): boolean {
  return hasEndpoint(settings) && !PROVIDER_FACTS[settings.provider].selfHosted && !isLoopback(endpointOf(settings));
}

/** A provider's own variable serves only that provider's own hosts. */
export function keyFromEnvironment(settings: Address, env: NodeJS.ProcessEnv): string | undefined {
  if (!hasEndpoint(settings)) return undefined;
  const { host, protocol } = endpointOf(settings);
  const owner = Object.values(PROVIDER_FACTS).find(
    ({ baseUrl, regionalHosts }) => (baseUrl && new URL(baseUrl).host === host) || regionalHosts?.includes(host),
  );
  const own = protocol === "https:" && owner?.keyVariable ? env[owner.keyVariable] : undefined;
  return own?.trim() || env[KEY_VARIABLE]?.trim() || undefined;
}
