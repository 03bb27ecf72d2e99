// What the client lets the user choose for a session: the mode, the model and the effort.
import * as acp from "@agentclientprotocol/sdk/unstable";
import * as l10n from "@vscode/l10n";
import type { Mode } from "../agent/agent.ts";
import { EFFORT_LEVELS, labelEffort } from "../agent/model/effort.ts";
import type { Session } from "../agent/session/session.ts";
import type { ModelSettings, Settings } from "../agent/settings.ts";

const AUTOMATIC = "auto";

export function describeModes(mode: Mode): acp.SessionModeState {
  return {
    currentModeId: mode,
    availableModes: [
      { id: "act", name: l10n.t("Act"), description: l10n.t("Edit files and run commands") },
      { id: "plan", name: l10n.t("Plan"), description: l10n.t("Only read, and answer with a plan") },
    ],
  };
}

export function describeOptions(
  mode: Mode,
  { model, effort }: ModelSettings,
  models: string[],
): acp.SessionConfigOption[] {
  const modes = describeModes(mode).availableModes.map(({ id, ...text }) => ({ value: id, ...text }));
  const efforts = [...new Set([undefined, ...EFFORT_LEVELS, effort])].map((each) => ({
    value: String(each ?? AUTOMATIC),
    name: labelEffort(each),
  }));
  const select = (id: string, name: string, currentValue: string, options: acp.SessionConfigSelectOption[]) =>
    ({ type: "select", id, category: id, name, currentValue, options }) as const;
  return [
    select("mode", l10n.t("Mode"), mode, modes),
    select(
      "model",
      l10n.t("Model"),
      model,
      models.map((name) => ({ value: name, name })),
    ),
    { ...select("effort", l10n.t("Effort"), String(effort ?? AUTOMATIC), efforts), category: "thought_level" },
  ];
}

/** `flagModel` is the model that the command line set. Throws for an option or a value that was not offered. */
export function applyOption(
  offered: acp.SessionConfigOption[],
  { id, value }: { id: string; value: unknown },
  session: Session,
  settings: Settings,
  flagModel: ModelSettings,
): void {
  const option = offered.find((each) => each.id === id);
  const choices =
    option?.type === "select" ? option.options.flatMap((each) => ("value" in each ? each.value : [])) : [];
  const choice = choices.find((each) => each === value);
  if (choice === undefined) {
    const message = option
      ? l10n.t('"{0}" is no {1} on offer. Choose from: {2}', String(value), id, choices.join(", "))
      : l10n.t('There is no option "{0}".', id);
    throw acp.RequestError.invalidParams(undefined, message);
  }
  if (id === "mode") session.setMode(choice as Mode);
  if (id === "effort") {
    const effort =
      choice === AUTOMATIC ? undefined : (EFFORT_LEVELS.find((level) => level === choice) ?? Number(choice));
    settings.model = { ...settings.model, effort };
  }
  if (id === "model") {
    // The window, output limit and prices from the command line apply only to the model that it named.
    const { contextWindow, maxOutput, prices } =
      choice === flagModel.model ? flagModel : ({} as Partial<ModelSettings>);
    settings.model = { ...settings.model, model: choice, contextWindow, maxOutput, prices };
  }
}
