import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import type { CompareForm, DashboardOverview } from "../../../src/protocol.ts";
import { Button, Dropdown, LinkButton, TextField } from "../../controls.tsx";
import { onUpdate } from "../../host.ts";
import { comparison, showDashboard, postCompareAction } from "../data.ts";
import { getPersisted, setPersisted, usePersisted } from "../persisted.ts";

type Preset = CompareForm["sides"]["A"]["preset"];

const PRESETS: Preset[] = ["off", "balanced", "lean"];
const REPEATS = ["1", "2", "3", "5", "10"];

onUpdate((update) => {
  if (update.type !== "dashboard/compare-form") return;
  const { task, check, before } = update;
  if (task)
    setPersisted("compare", { ...getPersisted("compare", {}), task, before, ...(check !== undefined && { check }) });
  // A finished comparison would hide the form, so it is closed. A running one stays.
  if (comparison.value?.status === "done" || comparison.value?.status === "stopped") postCompareAction({ do: "open" });
  showDashboard("compare");
});

export function Form({ overview: { preset } }: { overview: DashboardOverview }): VNode {
  const defaultPreset = PRESETS.find((each) => each === preset && each !== "off") ?? "balanced";
  const [changed, setChanged] = usePersisted<Partial<CompareForm>>("compare", {});
  const form: CompareForm = {
    task: "",
    check: "",
    sides: { A: { preset: "off", model: "" }, B: { preset: defaultPreset, model: "" } },
    cap: "1,000,000",
    capUnit: "tokens",
    repeat: "1",
    ...changed,
  };
  const change = (part: Partial<CompareForm>): void => setChanged({ ...form, ...part });
  const units = [
    { value: "tokens", label: l10n.t("tokens") },
    { value: "money", label: l10n.t("in money") },
  ] as const;
  return (
    <section class="dash-form">
      <h3>{l10n.t("Compare on a task")}</h3>
      <p class="dash-note">
        {l10n.t(
          "Measures the real saving by doing one task twice, so it costs two runs. Each works in a scratch copy, and your files are not touched.",
        )}
      </p>
      <textarea
        class="dash-summary"
        aria-label={l10n.t("Task")}
        placeholder={l10n.t("Describe the task, such as: fix the failing test")}
        value={form.task}
        onInput={({ currentTarget }) => change({ task: currentTarget.value })}
      />
      {form.before && (
        <p class="muted">
          {l10n.t("Both runs start from your files as they were before this task.")}{" "}
          <LinkButton onClick={() => change({ before: undefined })}>{l10n.t("Use them as they are now")}</LinkButton>
        </p>
      )}
      <TextField
        label={l10n.t("Check command, such as npm test")}
        value={form.check}
        onInput={(check) => change({ check })}
      />
      {(["A", "B"] as const).map((side) => {
        const changeSide = (part: Partial<CompareForm["sides"]["A"]>): void =>
          change({ sides: { ...form.sides, [side]: { ...form.sides[side], ...part } } });
        return (
          <div key={side} class="dash-fields">
            <strong>{side}</strong>
            <Dropdown<Preset>
              label={l10n.t("Preset of {0}", side)}
              value={form.sides[side].preset}
              options={PRESETS.map((value) => ({ value, label: value }))}
              onChange={(chosen) => changeSide({ preset: chosen })}
            />
            <TextField
              label={l10n.t("Other model for {0}", side)}
              value={form.sides[side].model}
              onInput={(model) => changeSide({ model })}
            />
          </div>
        );
      })}
      <span class="muted">{l10n.t("Preset off works as a plain agent does, and lean saves the most.")}</span>
      <div class="dash-fields">
        <span>{l10n.t("Cap per run")}</span>
        <TextField label={l10n.t("Cap per run")} value={form.cap} onInput={(cap) => change({ cap })} />
        <Dropdown
          label={l10n.t("Unit of the cap")}
          value={form.capUnit}
          options={units}
          onChange={(capUnit) =>
            capUnit !== form.capUnit && change({ capUnit, cap: capUnit === "money" ? "1" : "1,000,000" })
          }
        />
      </div>
      <div class="dash-fields">
        <span>{l10n.t("Runs of each")}</span>
        <Dropdown
          label={l10n.t("Runs of each")}
          value={form.repeat}
          options={REPEATS.map((value) => ({ value, label: value }))}
          onChange={(repeat) => change({ repeat })}
        />
      </div>
      <div class="dash-buttons">
        <Button disabled={form.task.trim() === ""} onClick={() => postCompareAction({ do: "start", form })}>
          {l10n.t("Start {0} runs", 2 * Number(form.repeat))}
        </Button>
      </div>
    </section>
  );
}
