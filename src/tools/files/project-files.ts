import { decode, ripgrep } from "./ripgrep.ts";
import { readIgnoreFile } from "./workspace.ts";

/** Left out even where no ignore file names them. */
export const GENERATED = ["node_modules", ".venv", "__pycache__", ".hg", ".svn", ".jj"];

/** What no ignore file covers under a root, by relative paths with forward slashes. It stops past `most`. */
export async function projectFiles(
  root: string,
  { assets, most, signal }: { assets: string; most: number; signal?: AbortSignal },
): Promise<{ paths: string[]; finished: boolean }> {
  const paths: string[] = [];
  const hidden = await readIgnoreFile(root);
  const { finished } = await ripgrep({
    assets,
    cwd: root,
    args: ["--files", "--path-separator=/", ...GENERATED.map((name) => `--glob=!${name}`)],
    separator: "\0",
    signal,
    onRecord(bytes) {
      const path = decode(bytes);
      return hidden.ignores(path) || paths.push(path) <= most;
    },
  });
  return { paths, finished };
}
