import * as l10n from "@vscode/l10n";
import type { ZodType } from "zod";
import type { JoinBatch } from "../../changes/batch.ts";
import type { EarlierState } from "../../changes/change-set.ts";
import type { ProgramWatch } from "../../changes/recorder.ts";
import type { Policy, View } from "../../context/index.ts";
import type { FileChange, Source } from "../../conversation/content.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { Failure, ForUser, Guidance } from "../../conversation/events.ts";
import type { Stage, Strategy } from "../../conversation/measures.ts";
import { ToolError } from "../../conversation/tool-error.ts";
import type { Approval, Verdict } from "./approval.ts";

export { refuseIfStopped, ToolError } from "../../conversation/tool-error.ts";

export interface ToolContext {
  signal: AbortSignal;
  conversation: Conversation;
  /** What the model can see now. */
  view: View;
  policy: Policy;
  /** Asks the user. Tools call it only for what the user's rules neither allow nor deny. */
  ask: (approval: Approval) => Promise<Verdict>;
  /** A tool awaits this just before it runs an approved program, so that a checkpoint is taken first. */
  beforeProgram?: ProgramWatch["begin"];
  isPlanning?: () => boolean;
  /** Throws in plan mode and during a review, and says which of the two it is. */
  refuseIfReadOnly?: () => void;
  /** An edit calls this, so that consecutive edits of one reply are written together. */
  joinBatch?: JoinBatch;
  /** Runs the user's hooks for edits to files that the call does not name. Throws if one objects. */
  checkEditHooks?: (paths: string[]) => Promise<string[]>;
  /** The workspace without the changes that the agent has made since the user's latest message. */
  readEarlierState?: () => Promise<EarlierState>;
  /** Shows the user the latest output while the tool runs, in place of what was shown before. */
  onOutput(latest: string): void;
}

export interface ToolOutput {
  /** The whole output. The pipeline trims it later. */
  text: string;
  source: Source;
  failure?: Failure;
  forUser?: ForUser;
  changes?: FileChange[];
  /** The whole text of each file that a read shows part of, for measuring what share of it was read. */
  opened?: { path: string; text: string }[];
}

export interface Tool<Args = unknown> {
  name: string;
  /** One sentence that tells the model how this tool differs from the others. */
  description: string;
  /** All accepted forms of arguments. Field descriptions are sent only when the strategy `prefix` is off. */
  schema: ZodType<Args>;
  /** The schema that the model is shown. It defaults to `schema`. */
  shown?: ZodType;
  /** What the model is told instead under the strategy `economy`. */
  economical?: Pick<Tool, "description" | "shown">;
  /** The tool exists only while this strategy is on. */
  strategy?: Strategy;
  /** Read-only tools run side by side, and in plan mode. */
  readOnly: boolean;
  /** It is called in plan mode too, and refuses by itself whatever could change something. */
  checksPlanMode?: boolean;
  /** The stages that offer this tool when the strategy `stages` is on. It defaults to all. */
  stages?: Stage[];
  run(args: Args, context: ToolContext): Promise<ToolOutput>;
  /** Returns any guidance, such as a skill's text, to append untrimmed after a successful call. */
  guidance?(args: Args, result: string): Promise<Guidance[]>;
}

/** The parts of a tool that are needed to describe it in a request. */
export type ToolDeclaration = Omit<Tool, "run" | "readOnly">;

export function createPlanModeError(): ToolError {
  const text = l10n.t("Plan mode: the agent only reads");
  return new ToolError("Not run: plan mode is read-only. Put this step in your plan.", "denied", { text });
}
