import type { Session } from "../../agent/session/session.ts";
import { type AdviceFix, type SettingChange, findSettingChange } from "../../usage/advisor/finding.ts";

interface FixTargets {
  session(): Promise<Pick<Session, "pipeline" | "pinFile" | "foldNow">>;
  configure(change: SettingChange): Promise<void>;
  openRules(): Promise<void>;
}

/** Applies the fix that the dashboard's advisor offers with a finding, such as changing a setting or pinning a file. */
export async function applyFix(fix: AdviceFix, targets: FixTargets): Promise<void> {
  const change = findSettingChange(fix);
  if (change) return targets.configure(change);
  if (fix.kind === "open-rules") return targets.openRules();
  const session = await targets.session();
  if (fix.kind === "edit-summary") await session.pipeline.editSummary(fix.fold, fix.text);
  else if (fix.kind === "note") await session.pipeline.addNote(fix.text);
  else if (fix.kind === "pin-file") await session.pinFile(fix.path);
  else await session.foldNow();
}
