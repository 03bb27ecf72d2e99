// Reads keys and addresses from the environment variables that other tools use.
import { KEY_VARIABLE, findHostOwner } from "../agent/model/providers.ts";
import type { ModelSettings } from "../agent/settings.ts";
import { type ProviderAddress, resolveBaseUrl, hasEndpoint } from "./providers.ts";

const OLLAMA_PORT = 11434;

/** Names the variable to read the key from first. A provider's variable is used only for that provider's own hosts. */
export function findKeyVariable(address: ProviderAddress): string {
  const url = resolveBaseUrl(address);
  return (url.protocol === "https:" ? findHostOwner(url)?.keyVariable : undefined) ?? KEY_VARIABLE;
}

export function readEnvironmentKey(address: ProviderAddress, env: NodeJS.ProcessEnv): string | undefined {
  if (!hasEndpoint(address)) return undefined;
  return env[findKeyVariable(address)]?.trim() || env[KEY_VARIABLE]?.trim() || undefined;
}

/** Fills what the options leave open from `OLLAMA_HOST`, and from `ANTHROPIC_AUTH_TOKEN` with `ANTHROPIC_BASE_URL`. */
export function applyEnvironment(settings: ModelSettings, env: NodeJS.ProcessEnv): ModelSettings {
  const { provider, baseUrl } = settings;
  const host = env.OLLAMA_HOST?.trim();
  if (provider === "ollama" && host && !baseUrl) return { ...settings, baseUrl: toOllamaUrl(host) };
  const token = env.ANTHROPIC_AUTH_TOKEN?.trim();
  if (provider !== "anthropic" || !token || readEnvironmentKey(settings, env)) return settings;

  // Anthropic's tools add the version to this address.
  const gateway =
    env.ANTHROPIC_BASE_URL?.trim()
      .replace(/(\/v1)?\/?$/, "/v1")
      .replace(/^\/v1$/, "") || undefined;
  const address = { provider, baseUrl: baseUrl ?? gateway };
  // The token is sent only to the named gateway. Without one, a token issued by Anthropic goes only to Anthropic.
  const home = gateway ?? (token.startsWith("sk-ant-") ? undefined : address.baseUrl);
  if (resolveBaseUrl(address).origin !== resolveBaseUrl({ provider, baseUrl: home }).origin) return settings;
  return {
    ...settings,
    ...address,
    headers: { authorization: "Bearer ${env:ANTHROPIC_AUTH_TOKEN}", ...settings.headers },
  };
}

/** Ollama takes a bare host, a bare port, and the address that its server listens on. */
function toOllamaUrl(host: string): string {
  const text = host.includes("://") ? host : `http://${host.replace(/^:(?=\d)/, "127.0.0.1:")}`;
  if (!URL.canParse(text)) return host;
  const url = new URL(text);
  if (text !== host && !/:\d+(\/|$)/.test(host)) url.port = String(OLLAMA_PORT);
  if (url.hostname === "0.0.0.0" || url.hostname === "[::]") url.hostname = "127.0.0.1";
  return url.href;
}
