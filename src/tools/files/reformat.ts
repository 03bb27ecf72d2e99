// What follows an edit: the editor's format-on-save, then the user's hooks. Either may rewrite what the model wrote.
import { describePlaces, diffTexts } from "../../files/diff.ts";
import type { Files } from "../../files/files.ts";
import type { HookRunner } from "../hooks/runner.ts";
import type { AfterWrite } from "./changer.ts";

/** A longer diff would cost more than reading again the few lines that the model goes on to need. */
const SHOWN_DIFF_CHARS = 600;

export function formatAndRunHooks(files: Files, hooks: HookRunner): AfterWrite {
  return async (written, context) => {
    const projectFiles = written.filter(({ name }) => !name.startsWith("$SCRATCH/"));
    for (const { absolutePath, text } of projectFiles) await files.format?.(absolutePath, text);
    const objections = projectFiles.length > 0 ? await hooks.afterEdit(projectFiles, context) : [];
    const notes: string[] = [];
    for (const file of projectFiles) {
      const now = await file.reread();
      if (now === undefined || now === file.text) continue;
      const { places, hunks } = diffTexts(file.name, file.text, now, 0);
      const where = hunks.length <= SHOWN_DIFF_CHARS ? `:\n${hunks}` : ` ${describePlaces(places)}.`;
      notes.push(`${file.name} was then reformatted${where}`);
    }
    return [...notes, ...objections];
  };
}
