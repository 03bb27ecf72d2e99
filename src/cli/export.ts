import * as l10n from "@vscode/l10n";
import { writeFile } from "node:fs/promises";
import { parseArgs } from "node:util";
import { defaultStoreDir, Store } from "../conversation/store.ts";
import { EXPORT_FORMATS, type ExportFormat, exportUsage } from "../usage/export.ts";
import { EXIT_CODES, UsageError } from "./exit-codes.ts";
import { fullId } from "./ids.ts";
import { printError } from "./terminal.ts";

export async function exportCommand(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      format: { type: "string" },
      out: { type: "string" },
      store: { type: "string" },
      help: { type: "boolean", short: "h" },
    },
  });
  const usage = l10n.t("Usage: tokenfold export ID [--format jsonl|csv] [--out FILE] [--store DIR]");
  if (values.help) {
    console.log(usage);
    return EXIT_CODES.done;
  }
  const [id] = positionals;
  if (id === undefined || positionals.length > 1) {
    throw new UsageError(`${l10n.t("Give one conversation's id. tokenfold list shows them.")}\n\n${usage}`);
  }
  const format = formatOf(values.format, values.out);
  const store = new Store(values.store ?? defaultStoreDir());
  const { events, isWhole } = await store.read(await fullId(store, id));
  if (!isWhole) printError(l10n.t("The log is damaged after {0} events. The export ends there.", events.length));
  const text = exportUsage(events, format);
  if (values.out === undefined) process.stdout.write(text);
  else await write(values.out, text);
  return EXIT_CODES.done;
}

function formatOf(given: string | undefined, file = ""): ExportFormat {
  if (given === undefined) return /\.csv$/i.test(file) ? "csv" : "jsonl";
  const format = EXPORT_FORMATS.find((each) => each === given.toLowerCase());
  if (!format) throw new UsageError(l10n.t('--format is jsonl or csv, not "{0}".', given));
  return format;
}

async function write(file: string, text: string): Promise<void> {
  try {
    await writeFile(file, text);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const message = l10n.t(
      "Cannot write {0} ({1}). Give --out a file in a folder that you can write to.",
      file,
      `${code}`,
    );
    throw new Error(message, { cause: error });
  }
}
