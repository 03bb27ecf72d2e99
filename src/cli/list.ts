import * as l10n from "@vscode/l10n";
import type { Listing } from "../conversation/store.ts";
import { shortenToLine } from "../text.ts";
import { defineCommand } from "./stored.ts";
import { escapeControls, formatLocalTime, printStatus } from "./terminal.ts";

const TITLE_CHARS = 60;

export const printConversations = defineCommand(
  "list [WORDS] [--json]",
  { json: { type: "boolean" } },
  async ({ flags, words, store }) => {
    const listings = (await store.list(words.join(" "))).filter(({ parent }) => parent === undefined);
    if (flags.json) console.log(JSON.stringify(listings.map(summarise)));
    else if (listings.length === 0) printStatus(l10n.t("No conversation was found in {0}.", store.dir));
    else console.log(escapeControls(listings.map(formatLine).join("\n")));
  },
);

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
