import * as l10n from "@vscode/l10n";
import { ModelError } from "../agent/model/model.ts";
import { KEY_VARIABLE, ownerOf, PROVIDER_FACTS } from "../agent/model/providers.ts";
import type { ModelSettings } from "../agent/settings.ts";

export { KEY_VARIABLE, PROVIDER_FACTS };

type Address = Pick<ModelSettings, "provider" | "baseUrl">;

export function hasEndpoint({ provider }: Address): boolean {
  return PROVIDER_FACTS[provider].wire !== undefined;
}

/** The base URL. Throws, with the fix, where there is none or it is no web address. */
export function endpointOf({ provider, baseUrl }: Address): URL {
  const { baseUrl: usual, exampleUrl } = PROVIDER_FACTS[provider];
  const text = baseUrl?.trim() || usual;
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
  const model = usual ?? exampleUrl;
  url.pathname =
    provider === "ollama" ? path.replace(/\/(v1|api)$/, "") : path || (model ? new URL(model).pathname : "");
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
  const url = endpointOf(settings);
  const variable = url.protocol === "https:" ? ownerOf(url)?.keyVariable : undefined;
  const own = variable && env[variable];
  return own?.trim() || env[KEY_VARIABLE]?.trim() || undefined;
}
