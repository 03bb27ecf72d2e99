import type { Caps } from "../agent/settings.ts";
import type { StopReason } from "../conversation/events.ts";
import type { Figures } from "../usage/figures.ts";

export const SIDES = ["A", "B"] as const;
export type Side = (typeof SIDES)[number];

/** One way to do the task. */
export interface SideSetup {
  preset: string;
  model: string;
  /** Any other option that sets it apart. */
  options?: string;
}

/** What a run did to one file. */
export interface TrialChange {
  /** The index of the file's workspace folder. `path` is relative to that folder. */
  folder: number;
  path: string;
  /** SHA-256 of the file before the run. Absent for a new one. */
  before?: string;
  /** Its text before the run, for merging. It is stored, but not exported. */
  base?: string;
  isDeleted?: boolean;
  /** The file's executable bit. It is present only if the run changed it. */
  isExecutable?: boolean;
  /** A unified diff. A binary file has `base64` instead, and one that is too large has neither. */
  diff?: string;
  base64?: string;
  added: number;
  removed: number;
}

export interface CheckOutcome {
  passed: boolean;
  /** The status line and the end of the output. */
  output: string;
}

/** One run of one side. */
export interface Trial {
  side: Side;
  /** The number of this run among its side's runs, counted from 1. */
  sample: number;
  conversation: string;
  status: "running" | "checking" | StopReason;
  /** Why it stopped. */
  message?: string;
  figures: Figures;
  /** The input tokens of each of the main agent's requests. */
  inputs: number[];
  changes: TrialChange[];
  /** What else it changed, which Apply leaves out: links, and files outside the workspace that a link leads to. */
  unapplied?: string[];
  /** Absent where no check was given, or the comparison was stopped before it. */
  check?: CheckOutcome;
}

/** The same task, done in two ways. This object is stored as JSON, so its field names must not change. */
export interface Comparison {
  version: 1;
  id: string;
  startedAt: number;
  task: string;
  check?: string;
  roots: string[];
  arms: Record<Side, SideSetup>;
  repeat: number;
  /** The spending caps, which hold for each run by itself. */
  caps: Pick<Caps, "runCost" | "runTokens">;
  status: "copying" | "running" | "done" | "stopped";
  trials: Trial[];
  /** Files through which the check might import the user's code instead of a run's copy. They void the verdict. */
  waysBack?: string[];
  /** Links in the workspace through which a command can write outside its copy. */
  openLinks?: string[];
  /** Files of the workspace itself that changed meanwhile, where a run could have reached them. */
  touched?: string[];
}

/** "A" where each side has one run, else "A2". */
export function nameTrial(
  { side, sample }: Pick<Trial, "side" | "sample">,
  { repeat }: Pick<Comparison, "repeat">,
): string {
  return repeat > 1 ? `${side}${sample}` : side;
}

/** Labels a side with its preset and options, and with its model if the two sides' models differ. */
export function labelSide(side: Side, { arms }: Pick<Comparison, "arms">): string {
  const { preset, model, options } = arms[side];
  return [preset, arms.A.model !== arms.B.model && model, options].filter(Boolean).join(" · ");
}

/** Parses a cap such as `100,000`. Returns NaN if a comma could be a decimal mark, as in `1,5`. */
export function parseCap(typed: string, unit: "tokens" | "money"): number {
  const text = typed.replaceAll(/[\s_]/g, "");
  const isGrouped = unit === "tokens" && /^[1-9]\d{0,2}(,\d{3})+$/.test(text);
  return Number(isGrouped ? text.replaceAll(",", "") : text);
}
