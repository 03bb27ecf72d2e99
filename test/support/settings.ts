import type { Rights, Settings } from "../../src/agent/settings.ts";
import { readDefault, readSettings } from "../../src/settings/read.ts";

type Changes = Partial<Omit<Settings, "rights">> & { rights?: Partial<Rights> };

const DEFAULTS = readSettings({ provider: "demo", model: "scripted" }, readDefault);

/** The product's defaults with some changes, so that a new setting needs no change to any test. */
export function createSettings(changes: Changes = {}): Settings {
  const defaults = structuredClone(DEFAULTS);
  return { ...defaults, ...changes, rights: { ...defaults.rights, ...changes.rights } };
}
