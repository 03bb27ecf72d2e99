import { afterAll, afterEach, beforeEach } from "vitest";
import { Editor, type LaunchOptions } from "./editor.ts";
import { pictureFailure } from "./workbench.ts";

/** Gives the tests of a file one window. A test that fails may leave it in any state, so the next gets a new one. */
export function useEditor(options: LaunchOptions) {
  const editor = new Editor(options);
  let isOpen = false;
  beforeEach(async () => {
    if (!isOpen) await editor.launch();
    isOpen = true;
  });
  afterEach(async ({ task }) => {
    if (task.result?.state !== "fail") return;
    isOpen = false;
    await pictureFailure(editor, task).finally(() => editor.close());
  });
  afterAll(() => editor.close());
  return editor;
}
