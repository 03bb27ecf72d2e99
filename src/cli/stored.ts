// What the commands that work on the store share: parsing their options, finding a conversation and writing output.
import { parseArgs, type ParseArgsConfig } from "node:util";
import * as l10n from "@vscode/l10n";
import { writeFile } from "node:fs/promises";
import { Store } from "../conversation/store.ts";
import type { StoredLog } from "../usage/atif.ts";
import { EXIT_CODES, UsageError } from "./exit-codes.ts";
import { printError } from "./terminal.ts";

const SHOWN_IDS = 5;

const COMMON_OPTIONS = { store: { type: "string" }, help: { type: "boolean", short: "h" } } as const;

type Options = NonNullable<ParseArgsConfig["options"]>;

export interface CommandInput<Flags> {
  flags: Flags;
  /** The positional arguments. */
  words: string[];
  store: Store;
  assets: string;
}

/** Makes a command that takes `--store` and `--help` besides its own options. `run` may return an exit code. */
export function defineCommand<const Own extends Options>(
  usage: string,
  options: Own,
  run: (input: CommandInput<ReturnType<typeof parseArgs<{ options: Own }>>["values"]>) => Promise<number | void>,
): (args: string[], assets: string) => Promise<number> {
  return async (args, assets) => {
    const { values, positionals } = parseArgs({
      args,
      options: { ...options, ...COMMON_OPTIONS },
      allowPositionals: true,
    });
    const flags = values as Parameters<typeof run>[0]["flags"] & { store?: string; help?: boolean };
    if (flags.help) {
      console.log(l10n.t("Usage: tokenfold {0} [--store DIR]", usage));
      return EXIT_CODES.done;
    }
    return (await run({ flags, words: positionals, store: new Store(flags.store), assets })) ?? EXIT_CODES.done;
  };
}

/** Expands the prefix of a conversation's id. If none matches, it returns `given`, which the store then rejects. */
export async function completeId(store: Store, given: string): Promise<string> {
  const start = given.trim().toLowerCase();
  const ids = start === "" ? [] : (await store.listIds()).filter((id) => id.toLowerCase().startsWith(start));
  if (ids.length <= 1 || ids.includes(given)) return ids.find((id) => id === given) ?? ids[0] ?? given;
  const examples = ids.slice(0, SHOWN_IDS).join(", ");
  throw new UsageError(l10n.t('{0} ids start with "{1}". Give more of it: {2}', ids.length, given, examples));
}

export async function findLatestId(store: Store, folder: string): Promise<string> {
  const [latest] = await store.listInProject(folder);
  if (latest) return latest.id;
  throw new UsageError(l10n.t("No conversation was held in {0}. tokenfold list shows all of them.", folder));
}

/** The conversation that a command's words name, or else the latest one in the current folder. */
export async function chooseConversation(store: Store, [id, extra]: string[], folder = process.cwd()): Promise<string> {
  if (extra !== undefined) throw new UsageError(l10n.t("Give one conversation's id. tokenfold list shows them."));
  return id === undefined ? findLatestId(store, folder) : completeId(store, id);
}

export async function readStoredLog(store: Store, id: string): Promise<StoredLog> {
  const { header, events, isWhole } = await store.read(id);
  if (!isWhole) printError(l10n.t("The log is damaged after {0} events. What follows is left out.", events.length));
  return { header, events };
}

/** Writes to the file that `--out` names, or else to standard output. */
export async function writeOutput(file: string | undefined, text: string): Promise<void> {
  if (file === undefined) return void process.stdout.write(text);
  try {
    await writeFile(file, text);
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    const message = l10n.t("Cannot write {0} ({1}). Give --out a file in a folder that you can write to.", file, code);
    throw new Error(message, { cause: error });
  }
}
