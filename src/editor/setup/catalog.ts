import type { Model } from "../../agent/model/model.ts";
import { PROVIDER_FACTS } from "../../agent/model/providers.ts";
import type { ModelSettings } from "../../agent/settings.ts";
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
  hasEndpoint(address: Address): boolean;
  /** Throws, with the fix, where the address is incomplete. */
  endpointOf(address: Address): URL;
  needsKey(address: Address): boolean;
  listModels(settings: ModelSettings, key: string | undefined): Promise<ListedModel[]>;
  connect(settings: ModelSettings): Promise<Model>;
}

export function hostOf(catalog: Catalog, address: Address): string {
  return catalog.hasEndpoint(address) ? catalog.endpointOf(address).host : PROVIDER_FACTS[address.provider].label;
}
