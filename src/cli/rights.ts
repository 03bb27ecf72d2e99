import * as l10n from "@vscode/l10n";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { Grants } from "../agent/grants.ts";
import { findDefaultStoreDir } from "../conversation/store.ts";
import { EXIT_CODES, UsageError } from "./exit-codes.ts";
import { escapeControls, printStatus } from "./terminal.ts";

/** Lists what "always" has allowed in a project or everywhere, and revokes it. */
export async function printRights(args: string[]): Promise<number> {
  const text = { type: "string" } as const;
  const options = {
    revoke: text,
    cwd: text,
    store: text,
    json: { type: "boolean" },
    help: { type: "boolean", short: "h" },
  } as const;
  const { values } = parseArgs({ args, options });
  if (values.help) {
    console.log(l10n.t("Usage: tokenfold rights [--revoke NUMBER] [--cwd DIR] [--store DIR] [--json]"));
    return EXIT_CODES.done;
  }
  const grants = new Grants(resolve(values.store ?? findDefaultStoreDir()), resolve(values.cwd ?? "."));
  if (values.revoke !== undefined) {
    const grant = grants.list()[Number(values.revoke) - 1];
    if (!grant) throw new UsageError(l10n.t("--revoke takes a number from the list that tokenfold rights prints."));
    grants.revoke(grant);
  }
  const listed = grants.list();
  const lines = listed.map(({ scope, kind, rule }, at) =>
    `${at + 1}  ${scope.padEnd(10)}  ${kind.padEnd(7)}  ${rule}`.trimEnd(),
  );
  if (values.json) console.log(JSON.stringify(listed));
  else if (listed.length === 0) printStatus(l10n.t("Nothing is allowed always, in this project or everywhere."));
  else console.log(escapeControls(lines.join("\n")));
  return EXIT_CODES.done;
}
