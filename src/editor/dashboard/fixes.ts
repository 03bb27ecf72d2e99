import type { Session } from "../../agent/session/session.ts";
import type { Settings } from "../../agent/settings.ts";
import { policyFor } from "../../context/index.ts";
import type { Choices, Fix } from "../../usage/advisor/finding.ts";

export type SettingValue = string | number | Record<string, boolean>;

interface FixTargets {
  session(): Promise<Pick<Session, "pipeline" | "pinFile" | "foldNow">>;
  /** Changes one `tokenfold.*` setting. An object is merged into the present one. */
  configure(name: string, value: SettingValue): Promise<void>;
}

export function choicesOf({ preset, policy, model }: Settings): Choices {
  return { ...policyFor(preset, policy), maxOutput: model.maxOutput, tokensPerMinute: model.tokensPerMinute };
}

export async function applyFix(fix: Fix, targets: FixTargets): Promise<void> {
  if (fix.kind === "preset") return targets.configure("preset", fix.preset);
  if (fix.kind === "limit") return targets.configure(fix.name, fix.tokens);
  if (fix.kind === "switch-off") return targets.configure("strategies", { [fix.strategy]: false });
  const session = await targets.session();
  if (fix.kind === "edit-summary") await session.pipeline.editSummary(fix.fold, fix.text);
  else if (fix.kind === "note") await session.pipeline.addNote(fix.text);
  else if (fix.kind === "pin-file") await session.pinFile(fix.path);
  else await session.foldNow();
}
