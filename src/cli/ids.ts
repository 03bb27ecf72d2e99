import * as l10n from "@vscode/l10n";
import type { Store } from "../conversation/store.ts";
import { UsageError } from "./exit-codes.ts";

const SHOWN = 5;

/** The one conversation whose id starts so. Where none does, `given` itself, which the store reports as missing. */
export async function fullId(store: Store, given: string): Promise<string> {
  const start = given.trim().toLowerCase();
  const ids = start === "" ? [] : (await store.ids()).filter((id) => id.toLowerCase().startsWith(start));
  if (ids.length <= 1 || ids.includes(given)) return ids.find((id) => id === given) ?? ids[0] ?? given;
  const examples = ids.slice(0, SHOWN).join(", ");
  throw new UsageError(l10n.t('{0} ids start with "{1}". Give more of it: {2}', ids.length, given, examples));
}
