import type { ModelSettings, Provider } from "../../agent/settings.ts";
import type { Prices } from "../../conversation/measures.ts";

export type Address = Pick<ModelSettings, "provider" | "baseUrl">;

export interface ListedModel {
  id: string;
  name?: string;
  contextWindow?: number;
  prices?: Prices;
}

/** What the provider adapters know, as far as the editor needs it. */
export interface Catalog {
  PROVIDER_FACTS: Record<Provider, { label: string; baseUrl?: string; selfHosted?: boolean }>;
  hasEndpoint(address: Address): boolean;
  /** Throws, with the fix, where the address is incomplete. */
  endpointOf(address: Address): URL;
  needsKey(address: Address): boolean;
  listModels(settings: ModelSettings, key: string | undefined): Promise<ListedModel[]>;
}

export function hostOf(catalog: Catalog, address: Address): string {
  return catalog.hasEndpoint(address)
    ? catalog.endpointOf(address).host
    : catalog.PROVIDER_FACTS[address.provider].label;
}
