// Resolves a provider's URL and API key, from the settings and from environment variables that other tools use.
import * as l10n from "@vscode/l10n";
import { ModelError } from "../agent/model/model.ts";
import { findHostOwner, KEY_VARIABLE, PROVIDER_FACTS, type ProviderFacts } from "../agent/model/providers.ts";
import type { ModelSettings } from "../agent/settings.ts";

export type ProviderAddress = Pick<ModelSettings, "provider" | "baseUrl">;

const OLLAMA_PORT = 11434;

export function hasEndpoint({ provider }: ProviderAddress): boolean {
  return PROVIDER_FACTS[provider].wire !== undefined;
}

/** Normalises the base URL. Throws, saying how to fix it, where there is none or it is no web address. */
export function resolveBaseUrl({ provider, baseUrl }: ProviderAddress): URL {
  const { baseUrl: defaultUrl, exampleUrl, wire } = PROVIDER_FACTS[provider];
  const text = baseUrl?.trim() || defaultUrl;
  if (!text) {
    const example = exampleUrl ?? "http://127.0.0.1:8080/v1";
    throw new ModelError("request", l10n.t("No base URL is set. Set one, such as {0}.", example));
  }
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new ModelError("request", l10n.t("The base URL is no web address. Start it with http:// or https://."));
  }
  if (url.username || url.password) {
    throw new ModelError("request", l10n.t("The base URL holds a password. Remove it and enter it as the key."));
  }
  // Providers' pages often show the full route, or only the host.
  const path = url.pathname.replace(/\/(chat\/completions|responses|messages)?\/?$/, "");
  const sampleUrl = defaultUrl ?? exampleUrl;
  const defaultPath = sampleUrl ? new URL(sampleUrl).pathname : "";
  if (wire === "ollama") url.pathname = path.replace(/\/(v1|api)$/, "");
  else if (wire === "anthropic" && path.endsWith("/anthropic")) url.pathname = `${path}/v1`;
  else if (provider === "azure" && /^\/openai(\/deployments\/|$)/.test(path)) return new URL(defaultPath, url);
  else url.pathname = path || defaultPath;
  return url;
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

export function needsKey(settings: ProviderAddress): boolean {
  return (
    hasEndpoint(settings) && !PROVIDER_FACTS[settings.provider].selfHosted && !isLoopback(resolveBaseUrl(settings))
  );
}

/** Finds the provider's variant of Chat Completions. Under `openai-compatible`, it is recognised by the host. */
export function findApiDialect(address: ProviderAddress): ProviderFacts["dialect"] {
  return (
    PROVIDER_FACTS[address.provider].dialect ??
    (hasEndpoint(address) ? findHostOwner(resolveBaseUrl(address))?.dialect : undefined)
  );
}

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

  // Anthropic's own tools append `/v1` to this variable, so the same is done here.
  const gateway =
    env.ANTHROPIC_BASE_URL?.trim()
      .replace(/(\/v1)?\/?$/, "/v1")
      .replace(/^\/v1$/, "") || undefined;
  const address = { provider, baseUrl: baseUrl ?? gateway };
  // The token is sent only to the named gateway. Without one, a token issued by Anthropic goes only to Anthropic.
  const tokenUrl = gateway ?? (token.startsWith("sk-ant-") ? undefined : address.baseUrl);
  if (resolveBaseUrl(address).origin !== resolveBaseUrl({ provider, baseUrl: tokenUrl }).origin) return settings;
  return {
    ...settings,
    ...address,
    headers: { authorization: "Bearer ${env:ANTHROPIC_AUTH_TOKEN}", ...settings.headers },
  };
}

/** Converts `OLLAMA_HOST` to a URL. It may be a bare host, a bare port, or a listening address such as 0.0.0.0. */
function toOllamaUrl(host: string): string {
  const text = host.includes("://") ? host : `http://${host.replace(/^:(?=\d)/, "127.0.0.1:")}`;
  if (!URL.canParse(text)) return host;
  const url = new URL(text);
  if (text !== host && !/:\d+(\/|$)/.test(host)) url.port = String(OLLAMA_PORT);
  if (url.hostname === "0.0.0.0" || url.hostname === "[::]") url.hostname = "127.0.0.1";
  return url.href;
}
