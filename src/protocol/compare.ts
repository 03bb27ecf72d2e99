import type { Comparison, Side } from "../compare/comparison.ts";
import type { ComparisonReport } from "../compare/report.ts";
import type { Preset } from "../context/index.ts";

/** The form for a comparison, as the user typed it. The host validates it. */
export interface CompareForm {
  task: string;
  check: string;
  /** An empty `model` means the model in use. */
  sides: Record<Side, { preset: Preset; model: string }>;
  cap: string;
  capUnit: "tokens" | "money";
  repeat: string;
  /** A finished task, by its first message. The runs start from the files as they were before it. */
  before?: { conversation: string; message: number };
}

/** A question that Compare asks. `button` is the label of the button that says yes. */
export interface CompareQuestion {
  text: string;
  button: string;
}

/** A short summary of a stored comparison, for the dashboard. */
export interface MeasuredComparison extends Pick<Comparison, "id" | "startedAt" | "task"> {
  finding: string;
  /** Its sides, their checks and the number of samples. */
  details: string;
  /** The name of each run, by its conversation. */
  runs: Record<string, string>;
}

export interface ComparisonView extends Pick<Comparison, "id" | "task" | "status">, ComparisonReport {
  trials: {
    side: Side;
    name: string;
    inputs: number[];
    isChecked: boolean;
    files: { path: string; added: number; removed: number }[];
  }[];
}

export interface StoredComparison extends Pick<Comparison, "id" | "startedAt" | "task"> {
  sides: string;
  /** The name of the folder that it ran on, which may not be the open one. */
  project: string;
}

export type CompareAction =
  | { do: "start"; form: CompareForm }
  /** Without an id, it opens the form for a new comparison. */
  | { do: "open"; id?: string }
  /** Fills the form with the shown conversation's latest task. */
  | { do: "prefill" }
  | { do: "answer"; isYes: boolean }
  | { do: "stop" }
  | { do: "list" }
  | { do: "measured" }
  | { do: "export" }
  | { do: "delete" }
  /** `trial` is a position in the shown comparison. */
  | { do: "diff" | "output" | "conversation" | "apply"; trial: number };
