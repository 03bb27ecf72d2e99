import ignore from "ignore";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { diskFiles } from "./disk.ts";
import { decodeRecord, runRipgrep } from "./ripgrep.ts";
import { IGNORE_FILE } from "./special-files.ts";

/** These folders are left out even where no ignore file names them. */
export const GENERATED = ["node_modules", ".venv", "__pycache__", ".hg", ".svn", ".jj"];

/** Lists the files that no ignore file covers, as relative paths with forward slashes. Stops after `most`. */
export async function listProjectFiles(
  root: string,
  { assets, most, signal }: { assets: string; most: number; signal?: AbortSignal },
): Promise<{ paths: string[]; finished: boolean }> {
  const paths: string[] = [];
  const hidden = existsSync(join(root, IGNORE_FILE)) ? await readIgnoreFile(root) : undefined;
  const { finished } = await runRipgrep({
    assets,
    cwd: root,
    args: ["--files", "--path-separator=/", ...GENERATED.map((name) => `--glob=!${name}`)],
    separator: "\0",
    signal,
    onRecord(bytes) {
      const path = decodeRecord(bytes);
      return hidden?.ignores(path) || paths.push(path) <= most;
    },
  });
  return { paths, finished };
}

export async function readIgnoreFile(folder: string): Promise<ignore.Ignore> {
  const text = (await diskFiles.read(join(folder, IGNORE_FILE))) ?? "";
  return ignore({ allowRelativePaths: true }).add(text.split(/[\r\n]/));
}
