import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Files, UserWrite } from "../../src/files/files.ts";
import { ToolError } from "../../src/agent/calls/tool.ts";
import type { RestoreStep } from "../../src/changes/change-set.ts";
import type { ChangeHistory } from "../../src/changes/history.ts";
import { diskFiles } from "../../src/files/disk.ts";

export function filesUnder(root: string) {
  const files = readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => join(parentPath, name));
}

export const contentsOf = (root: string) =>
  Object.fromEntries(filesUnder(root).map((path) => [relative(root, path), readFileSync(path, "latin1")]));

export function put(root: string, path: string, content: string | Uint8Array) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), content);
}

/** The steps that the list has ticked when it opens. */
export const ticked = (steps: RestoreStep[]) => steps.filter(({ doubt }) => !doubt);

const onDisk = (path: string) => (existsSync(path) ? readFileSync(path, "utf8") : undefined);

/** Stands in for an editor with Auto Save off. As in VS Code, a buffer is not saved over a file that changed under it. */
export class StandInEditor implements Files {
  readonly unsaved = new Map<string, { text: string; loaded?: string }>();
  readonly watchers = new Set<(write: UserWrite) => void>();
  readonly buffers = {
    watchUser: (listener: (write: UserWrite) => void) => {
      this.watchers.add(listener);
      return () => void this.watchers.delete(listener);
    },
    unsavedText: (path: string) => this.unsaved.get(path)?.text,
    saveCells: async () => false,
    encode: async (_path: string, text: string) => Buffer.from(text),
    decode: async (_path: string, bytes: Uint8Array) => new TextDecoder("utf8", { fatal: true }).decode(bytes),
  };

  seen(path: string) {
    return this.unsaved.get(path)?.text ?? onDisk(path);
  }

  type(path: string, change: (text: string) => string) {
    const { text, loaded } = this.unsaved.get(path) ?? { text: onDisk(path) ?? "", loaded: onDisk(path) };
    this.unsaved.set(path, { text: change(text), loaded });
  }

  isOutdated(path: string) {
    return this.unsaved.has(path) && this.unsaved.get(path)?.loaded !== onDisk(path);
  }

  save(path: string) {
    const buffer = this.unsaved.get(path);
    if (!buffer || (existsSync(path) && this.isOutdated(path))) return false;
    const before = existsSync(path) ? readFileSync(path) : undefined;
    writeFileSync(path, buffer.text);
    for (const watcher of this.watchers) watcher({ path, before, after: Buffer.from(buffer.text) });
    return this.unsaved.delete(path);
  }

  async read(path: string) {
    return this.seen(path);
  }

  async replace(path: string, before: string | undefined, after: string) {
    if (!this.unsaved.has(path)) return diskFiles.replace(path, before, after);
    if (this.seen(path) !== before) return false;
    this.type(path, () => after);
    if (!this.save(path)) throw new ToolError("The edit is in the editor, but the file could not be saved.");
    return true;
  }
}

/** As `tokenfold undo` does. */
export async function undoRun(history: ChangeHistory, within: number) {
  return history.take(ticked((await history.planTakingBackRun(within, await history.listRun(within))).steps));
}
