import { describePlaces, diffTexts } from "../files/diff.ts";
import { listNames } from "../text.ts";
import type { ChangedFile } from "./change-set.ts";
import type { Span } from "./spans.ts";
import type { Checkpoints } from "./store/checkpoints.ts";
import { listChanges } from "./timeline.ts";

/** Once a note holds this much diff, further files get only the numbers of their changed lines. */
const DIFF_CHARS = 4000;
const NAMED_FILES = 30;

/** Tells the model what a restore did to `files`. `spans` are all of the log's, that restore's included. */
export async function describeRestore(
  checkpoints: Checkpoints,
  spans: readonly Span[],
  files: readonly ChangedFile[],
  isRedo: boolean,
): Promise<string> {
  // If old checkpoints have expired, we assume that every file still holds some of the agent's changes.
  const worked = isRedo ? files : await listChanges(checkpoints, spans).catch(() => files);
  const stillChanged = new Set(worked.map(({ absolutePath }) => absolutePath));
  const whole: string[] = [];
  const parts: string[] = [];
  let room = DIFF_CHARS;
  for (const file of files) {
    const { path, absolutePath, before, after } = file;
    const hasBothSides = before !== undefined && after !== undefined;
    if (!hasBothSides || !stillChanged.has(absolutePath)) {
      whole.push(after === undefined ? `${path} (now deleted)` : path);
      continue;
    }
    const head = isRedo
      ? `The user changed ${path}`
      : `The user undid only a part of your changes to ${path}; the rest stays`;
    const [old, now] = await Promise.all([before, after].map((side) => checkpoints.files.readText(absolutePath, side)));
    const diff = old === undefined || now === undefined ? undefined : diffTexts(path, old, now, 1);
    if (!diff?.hunks) parts.push(`${head}.`);
    else if (diff.hunks.length <= room) {
      room -= diff.hunks.length;
      parts.push(`${head}. To the file as it is:\n${diff.hunks}`);
    } else parts.push(`${head}. It now differs ${describePlaces(diff.places)}.`);
  }
  const action = isRedo ? "changed these files" : "undid all your changes to";
  return [...(whole.length > 0 ? [`The user ${action}: ${listNames(whole, NAMED_FILES)}`] : []), ...parts].join("\n");
}

/** After a rewind the model no longer sees the calls that changed these files. */
export function describeLeftovers(names: string[]): string {
  return `Earlier work of yours was taken back, but its changes remain in: ${listNames([...new Set(names)], NAMED_FILES)}`;
}
