import * as l10n from "@vscode/l10n";
import { resolve } from "node:path";
import { Grants } from "../agent/grants.ts";
import { UsageError } from "./exit-codes.ts";
import { defineCommand } from "./stored.ts";
import { escapeControls, printStatus } from "./terminal.ts";

/** Lists what "always" has allowed in a project or everywhere, and revokes it. */
export const printRights = defineCommand(
  "rights [--revoke NUMBER] [--cwd DIR] [--json]",
  { revoke: { type: "string" }, cwd: { type: "string" }, json: { type: "boolean" } },
  async ({ flags, words, store }) => {
    if (words.length > 0)
      throw new UsageError(l10n.t('tokenfold rights takes only options, not "{0}".', words.join(" ")));
    const grants = new Grants(store.dir, resolve(flags.cwd ?? "."));
    if (flags.revoke !== undefined) {
      const grant = grants.list()[Number(flags.revoke) - 1];
      if (!grant) throw new UsageError(l10n.t("--revoke takes a number from the list that tokenfold rights prints."));
      grants.revoke(grant);
    }
    const listed = grants.list();
    const lines = listed.map(({ scope, kind, rule }, at) =>
      `${at + 1}  ${scope.padEnd(10)}  ${kind.padEnd(7)}  ${rule}`.trimEnd(),
    );
    if (flags.json) console.log(JSON.stringify(listed));
    else if (listed.length === 0) printStatus(l10n.t("Nothing is allowed always, in this project or everywhere."));
    else console.log(escapeControls(lines.join("\n")));
  },
);
