import * as l10n from "@vscode/l10n";
import type { Run } from "../agent.ts";
import { messageOf } from "../stops.ts";

/** Logs the state of the workspace. After one failure, which is a notice, it leaves the rest of the run alone. */
export function checkpointerFor({ environment, conversation, signal }: Run): (paths?: string[]) => Promise<void> {
  let { checkpoints } = environment;
  return async (paths = []) => {
    if (!checkpoints) return;
    // A path that is refused here is refused to the call too.
    const places = await Promise.all(
      paths.map((path) =>
        environment
          .toolbox()
          .locate(path)
          .catch(() => []),
      ),
    );
    checkpoints.include(places.flat());
    // What a stopped turn changed must be on record too, so Stop ends only a snapshot that is under way.
    const cancel = signal.aborted ? undefined : signal;
    try {
      conversation.append({ type: "checkpoint", snapshot: await checkpoints.snapshot(cancel) });
    } catch (error) {
      checkpoints = undefined;
      if (cancel?.aborted) return;
      const text = l10n.t("No checkpoint was saved, so this run's changes cannot be restored: {0}", messageOf(error));
      conversation.append({ type: "notice", kind: "other", text });
    }
  };
}
