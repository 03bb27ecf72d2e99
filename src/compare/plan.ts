// Describes and checks a comparison before anything is spent. `run.ts` carries it out.
import * as l10n from "@vscode/l10n";
import { randomUUID } from "node:crypto";
import type { Environment } from "../agent/agent.ts";
import type { Session } from "../agent/session/session.ts";
import type { ModelSettings, Settings } from "../agent/settings.ts";
import type { EarlierState } from "../changes/change-set.ts";
import { surveyWorkspace } from "../changes/copy/survey.ts";
import { findWaysBack } from "../changes/copy/ways-back.ts";
import type { WorkspaceCopy } from "../changes/copy/workspace-copy.ts";
import type { Conversation } from "../conversation/conversation.ts";
import type { Store } from "../conversation/store.ts";
import { type CheckOutcome, type Comparison, type Side, SIDES, type SideSetup } from "./comparison.ts";

export interface ComparisonPlan extends Pick<Comparison, "task" | "check" | "roots" | "repeat" | "caps"> {
  /** The runs start from this state, so that a finished task can be done again. */
  earlier?: EarlierState;
  /** Read anew at each step, so that a right which is granted meanwhile holds. */
  sides: Record<Side, { settings(): Settings; options?: string }>;
}

/** Where one run works. */
export interface TrialWorkspace {
  conversation: Conversation;
  roots: string[];
  copy: WorkspaceCopy;
  settings: () => Settings;
  ask: Environment["ask"];
}

/** What a comparison needs of the tools and models, which it may not import. */
export interface ComparisonDependencies {
  store: Store;
  openSession(workspace: TrialWorkspace): Session;
  runCheck(command: string, workspace: TrialWorkspace, signal: AbortSignal): Promise<CheckOutcome>;
  assets: string;
  isPriced(settings: Settings, model: ModelSettings): Promise<boolean>;
  /** Whether a copy can be mounted over these folders, so that commands find it at the original paths. */
  canMount(folders: string[]): Promise<boolean>;
}

/** Sets a comparison up without spending anything, and records any caveats. Throws if the plan cannot be run. */
export async function prepareComparison(
  { sides, task, check, roots, repeat, caps }: ComparisonPlan,
  dependencies: ComparisonDependencies,
): Promise<Comparison> {
  const plan = { task, check, roots, repeat, caps };
  for (const settings of SIDES.map((side) => sides[side].settings())) {
    if (plan.caps.runCost === undefined && settings.caps.dayCost === undefined) continue;
    for (const model of [settings.model, settings.summaryModel ?? []].flat()) {
      if (await dependencies.isPriced(settings, model)) continue;
      throw new Error(
        l10n.t("The prices of {0} are unknown, so the money cap cannot be kept. Set its prices.", model.model),
      );
    }
  }
  const describeSide = (side: Side): SideSetup => {
    const { preset, model } = sides[side].settings();
    return { preset, model: model.model, options: sides[side].options };
  };
  const arms = { A: describeSide("A"), B: describeSide("B") };
  const survey = await surveyWorkspace(plan.roots, dependencies.store.dir, new AbortController().signal);
  // The sandbox has mounts of its own, and cannot be given these.
  const isMounted = !sides.B.settings().rights.sandbox && (await dependencies.canMount(survey.folders));
  const waysBack = plan.check === undefined || isMounted ? [] : await findWaysBack(survey, plan.check);
  const { openLinks } = survey;
  const limits = { ...(waysBack.length > 0 && { waysBack }), ...(openLinks.length > 0 && { openLinks }) };
  return {
    version: 1,
    id: randomUUID(),
    startedAt: Date.now(),
    ...plan,
    arms,
    status: "copying",
    trials: [],
    ...limits,
  };
}
