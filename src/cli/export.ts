import * as l10n from "@vscode/l10n";
import { Store } from "../conversation/store.ts";
import { describeError } from "../errors.ts";
import { buildTrajectory, listSubAgents, type StoredLog } from "../usage/atif.ts";
import { EXPORT_FORMATS, exportUsage } from "../usage/export.ts";
import { UsageError } from "./exit-codes.ts";
import { chooseConversation, defineCommand, readStoredLog, writeOutput } from "./stored.ts";
import { printError } from "./terminal.ts";

const FORMATS = [...EXPORT_FORMATS, "atif"] as const;

export const exportLog = defineCommand(
  "export [ID] [--format jsonl|csv|atif] [--out FILE]",
  { format: { type: "string" }, out: { type: "string" } },
  async ({ flags, words, store }) => {
    const format = chooseFormat(flags.format, flags.out);
    const log = await readStoredLog(store, await chooseConversation(store, words));
    await writeOutput(
      flags.out,
      format === "atif" ? await exportTrajectory(store, log) : exportUsage(log.events, format),
    );
  },
);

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
