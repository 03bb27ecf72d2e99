import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import { version } from "../../../package.json";
import type { Approval, Verdict } from "../../agent/calls/approval.ts";
import { applyCaps } from "../../agent/check/capped.ts";
import { checkModel, limitCheckOutput, type ModelCheckResult, REQUESTS } from "../../agent/check/check.ts";
import { describeCheckCost, formatCheckReport } from "../../agent/check/report.ts";
import { labelFix } from "../../agent/stops.ts";
import { type Model, ModelError } from "../../agent/model/model.ts";
import type { ModelSettings, Settings } from "../../agent/settings.ts";
import type { Fix } from "../../conversation/fix.ts";
import { Store } from "../../conversation/store.ts";
import { confirm, escapeLinks, reportError, runWithProgress } from "../report.ts";
import { readSetting } from "../settings.ts";
import { readSettings } from "../../settings/read.ts";
import { createModelLoader } from "../../wiring/models.ts";
import { createModelAccess } from "./endpoints.ts";
import type { ApiKeys } from "./keys.ts";

const SCHEME = "tokenfold-check";
let reportProvider: vscode.Disposable | undefined;

/** States the cost, runs the check, opens its report and offers a fix for each fault. */
export async function runCheck(
  chosen: ModelSettings,
  keys: ApiKeys,
  storeDir: string,
  applyFix: (fix: Fix) => Promise<unknown>,
): Promise<void> {
  const settings = limitCheckOutput(chosen);
  const readAll = (): Settings => readSettings(settings, readSetting);
  const connect = createModelLoader({ ...createModelAccess(keys), settings: readAll }, storeDir);
  const model = await connect(settings);
  if (!(await confirm(describeCheckCost(model.info), l10n.t("Check")))) return;
  const ask = async (approval: Approval): Promise<Verdict> => ({
    allow: approval.kind === "cap" && (await confirm(approval.text, l10n.t("Allow"))),
  });
  const checked = await checkWithProgress(
    applyCaps(model, { environment: { settings: readAll, store: new Store(storeDir) }, ask }),
  );
  if (!checked) return;

  const report = formatCheckReport(checked, { info: model.info, settings, version }, labelFix);
  await showReport(report);

  const count = (status: string): number => checked.findings.filter((finding) => finding.status === status).length;
  const summary = l10n.t(
    "{0}: {1} work, {2} are limited, {3} fail.",
    settings.model,
    count("works"),
    count("limited"),
    count("fails"),
  );
  const actions = [
    ...[...new Set(checked.findings.flatMap(({ fix }) => fix ?? []))].map((fix) => ({
      title: labelFix(fix) ?? fix,
      run: () => applyFix(fix),
    })),
    { title: l10n.t("Copy Report"), run: () => vscode.env.clipboard.writeText(report) },
  ];
  const show = count("fails") > 0 ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
  Promise.resolve(show(escapeLinks(summary), ...actions))
    .then((action): unknown => action?.run())
    .catch(reportError);
}

async function showReport(markdown: string): Promise<void> {
  // The report quotes the endpoint, whose words must not become a link or load an image.
  const content = markdown.replaceAll(/[[\]<\\]/g, "\\$&");
  reportProvider?.dispose();
  reportProvider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: () => content,
  });
  const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${Date.now()}/${l10n.t("Model check")}.md` });
  await vscode.commands.executeCommand("markdown.showPreview", uri);
}

/** Runs the check. Returns undefined if the user cancels, or refuses to pass a cap. */
function checkWithProgress(model: Model): Thenable<ModelCheckResult | undefined> {
  return runWithProgress(l10n.t("Checking {0}", model.info.id), (signal, progress) =>
    checkModel(model, signal, (wait) =>
      progress.report(wait ? { message: escapeLinks(wait) } : { message: "", increment: 100 / (REQUESTS + 1) }),
    ).catch((error: unknown) => {
      if (!(error instanceof ModelError && error.kind === "aborted")) throw error;
      return undefined;
    }),
  );
}
