import * as l10n from "@vscode/l10n";
import { parseArgs } from "node:util";
import { findDefaultStoreDir, Store } from "../conversation/store.ts";
import { describeError } from "../errors.ts";
import { buildTrajectory, listSubAgents, type StoredLog } from "../usage/atif.ts";
import { EXPORT_FORMATS, exportUsage } from "../usage/export.ts";
import { EXIT_CODES, UsageError } from "./exit-codes.ts";
import { chooseConversation, readStoredLog, writeOutput } from "./stored.ts";
import { printError } from "./terminal.ts";

const FORMATS = [...EXPORT_FORMATS, "atif"] as const;

export async function exportLog(args: string[]): Promise<number> {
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
  if (values.help) {
    console.log(l10n.t("Usage: tokenfold export [ID] [--format jsonl|csv|atif] [--out FILE] [--store DIR]"));
    return EXIT_CODES.done;
  }
  const format = chooseFormat(values.format, values.out);
  const store = new Store(values.store ?? findDefaultStoreDir());
  const log = await readStoredLog(store, await chooseConversation(store, positionals));
  await writeOutput(
    values.out,
    format === "atif" ? await exportTrajectory(store, log) : exportUsage(log.events, format),
  );
  return EXIT_CODES.done;
}

function chooseFormat(given: string | undefined, file = ""): (typeof FORMATS)[number] {
  if (given === undefined) return /\.csv$/i.test(file) ? "csv" : "jsonl";
  const format = FORMATS.find((each) => each === given.toLowerCase());
  if (!format) throw new UsageError(l10n.t('--format is jsonl, csv or atif, not "{0}".', given));
  return format;
}

async function exportTrajectory(store: Store, log: StoredLog): Promise<string> {
  if (!log.events.some(({ type }) => type === "user")) {
    throw new Error(l10n.t("This conversation has no message yet, and a trajectory needs at least one."));
  }
  const subAgents: StoredLog[] = [];
  for (const id of listSubAgents(log.events)) {
    try {
      subAgents.push(await readStoredLog(store, id));
    } catch (error) {
      printError(l10n.t("A sub-agent's steps are left out, but its usage is counted: {0}", describeError(error)));
    }
  }
  return `${JSON.stringify(buildTrajectory(log, subAgents), undefined, 2)}\n`;
}
