import * as l10n from "@vscode/l10n";
import { parseArgs } from "node:util";
import { findDefaultStoreDir, type Listing, Store } from "../conversation/store.ts";
import { EXIT_CODES } from "./exit-codes.ts";
import { escapeControls, formatLocalTime, shortenToLine, printStatus } from "./terminal.ts";

const TITLE_CHARS = 60;

export async function printConversations(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { store: { type: "string" }, json: { type: "boolean" }, help: { type: "boolean", short: "h" } },
  });
  if (values.help) {
    console.log(l10n.t("Usage: tokenfold list [WORDS] [--store DIR] [--json]"));
    return EXIT_CODES.done;
  }
  const store = new Store(values.store ?? findDefaultStoreDir());
  const listings = (await store.list(positionals.join(" "))).filter(({ parent }) => parent === undefined);
  if (values.json) console.log(JSON.stringify(listings.map(summarise)));
  else if (listings.length === 0) printStatus(l10n.t("No conversation was found in {0}.", store.dir));
  else console.log(escapeControls(listings.map(formatLine).join("\n")));
  return EXIT_CODES.done;
}

function describeProblem({ problem, isDamaged }: Listing): string | undefined {
  return problem ?? (isDamaged ? l10n.t("The log is damaged. It resumes from its last good record.") : undefined);
}

function summarise(listing: Listing): object {
  const { id, title, project, updatedAt, messages } = listing;
  return {
    id,
    title,
    project,
    updatedAt: new Date(updatedAt).toISOString(),
    messages,
    problem: describeProblem(listing),
  };
}

function formatLine(listing: Listing): string {
  const { id, updatedAt, title, project } = listing;
  const time = formatLocalTime(updatedAt);
  return `${id}  ${time}  ${shortenToLine(title, TITLE_CHARS)}  (${describeProblem(listing) ?? project})`;
}
