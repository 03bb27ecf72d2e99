import * as l10n from "@vscode/l10n";
import { parseArgs } from "node:util";
import { version } from "../../package.json";
import { applyCaps } from "../agent/check/capped.ts";
import { ModelError } from "../agent/model/model.ts";
import { checkModel, limitCheckOutput } from "../agent/check/check.ts";
import { describeCheckCost, formatCheckReport } from "../agent/check/report.ts";
import type { Fix } from "../conversation/fix.ts";
import { Store } from "../conversation/store.ts";
import { readEnvironmentKey } from "../models/providers.ts";
import { MODEL } from "../settings/table/model.ts";
import { createModelLoader } from "../wiring/models.ts";
import { EXIT_CODES } from "./exit-codes.ts";
import { formatOptionLines, OWN_FLAGS } from "./run/flags.ts";
import { listOptions } from "./run/setting-flags.ts";
import { checkSettings, readFlagSettings } from "./run/settings.ts";
import { askOnTerminal, escapeControls, printStatus } from "./terminal.ts";

const FIX_FLAGS: Partial<Record<Fix, string>> = {
  proxy: "HTTPS_PROXY",
  rate: "--tokens-per-minute N",
  timeout: "--request-timeout SECONDS",
  window: "--context-window N",
  prices: "--price-input AMOUNT --price-output AMOUNT",
  effort: "--effort off",
  "text-calls": "--parse-text-calls",
};

export async function checkEndpoint(args: string[]): Promise<number> {
  const names = [
    ...Object.keys(MODEL.settings).filter((name) => !name.endsWith("Model")),
    "maxDayCost",
    "maxDayTokens",
  ];
  const options = {
    ...listOptions(names),
    store: OWN_FLAGS.store,
    yes: { ...OWN_FLAGS.yes, help: "Do not ask before sending" },
    json: { ...OWN_FLAGS.json, help: "Print one JSON object instead of the report" },
    help: OWN_FLAGS.help,
  };
  const { values: flags } = parseArgs({ args, options });
  if (flags.help) {
    const about = l10n.t("Tries an endpoint in four small requests, and prints a report with no key in it.");
    console.log([l10n.t("Usage: tokenfold check [options]"), "", about, "", ...formatOptionLines(options)].join("\n"));
    return EXIT_CODES.done;
  }
  const all = readFlagSettings(flags, process.env);
  await checkSettings(all);
  const settings = limitCheckOutput(all.model);
  const store = new Store(flags.store);
  const connect = createModelLoader(
    { settings: () => all, findKey: (model) => readEnvironmentKey(model, process.env) },
    store.dir,
  );
  const model = await connect(settings);
  printStatus(describeCheckCost(model.info));
  const mustAsk = !flags.yes && process.stdin.isTTY;
  if (mustAsk && !/^(y|$)/i.test(await askOnTerminal(`${l10n.t("Go on?")} [Y/n]`))) return EXIT_CODES.stopped;

  const capped = applyCaps(model, { environment: { settings: () => all, store }, ask: async () => ({ allow: false }) });
  const checked = await checkModel(capped, new AbortController().signal).catch((error: unknown) => {
    if (!(error instanceof ModelError)) throw error;
    printStatus(error.message);
  });
  if (!checked) return EXIT_CODES.cap;
  const report = formatCheckReport(checked, { info: model.info, settings, version }, (fix) => FIX_FLAGS[fix]);
  console.log(flags.json ? JSON.stringify({ model: model.info, ...checked }) : escapeControls(report));
  return checked.findings.some(({ status }) => status === "fails") ? EXIT_CODES.error : EXIT_CODES.done;
}
