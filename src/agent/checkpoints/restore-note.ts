import type { ChangedFile, Checkpoints } from "./checkpoints.ts";
import type { Span } from "./spans.ts";

/** Past so much diff in one note, a file's changed lines are only named. */
const DIFF_CHARS = 4000;
const NAMED_PLACES = 12;

/** Tells the model what a restore did to `files`. `spans` are all of the log's, that restore's included. */
export async function restoreNote(
  checkpoints: Checkpoints,
  spans: readonly Span[],
  files: readonly ChangedFile[],
  isRedo: boolean,
): Promise<string> {
  // Where old copies have expired, some of the work may stay in any file.
  const worked = isRedo ? files : await checkpoints.changes(spans, files).catch(() => files);
  const staying = new Set(worked.map(({ absolutePath }) => absolutePath));
  const whole: string[] = [];
  const parts: string[] = [];
  let room = DIFF_CHARS;
  for (const file of files) {
    const { path, absolutePath, before, after } = file;
    const hasBothSides = before !== undefined && after !== undefined;
    if (!hasBothSides || !staying.has(absolutePath)) {
      whole.push(after === undefined ? `${path} (now deleted)` : path);
      continue;
    }
    const head = isRedo
      ? `The user changed ${path}`
      : `The user undid only a part of your changes to ${path}; the rest stays`;
    const diff = await checkpoints.diffOf(file);
    if (!diff?.hunks) parts.push(`${head}.`);
    else if (diff.hunks.length <= room) {
      room -= diff.hunks.length;
      parts.push(`${head}. To the file as it is:\n${diff.hunks}`);
    } else {
      const { places } = diff;
      parts.push(
        `${head}. It now differs ${places.length > NAMED_PLACES ? `in ${places.length} places` : `at ${places.join(", ")}`}.`,
      );
    }
  }
  const deed = isRedo ? "changed these files" : "undid all your changes to";
  return [...(whole.length > 0 ? [`The user ${deed}: ${whole.join(", ")}`] : []), ...parts].join("\n");
}
