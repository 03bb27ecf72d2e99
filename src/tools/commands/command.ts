export interface Word {
  /** Without its quotes. */
  text: string;
  /** A `pattern` expands to file names. What is `computed` may become anything. */
  kind: "literal" | "pattern" | "computed";
}

/** A program and its arguments. */
export type Command = Word[];

/** What the rules know of a command line. */
export interface Script {
  /** Every command in it, at any depth. */
  commands: Command[];
  /** Only commands joined by `&&`, `||`, `;` or `|`: no redirect to a file, substitution, variable or other syntax. */
  isPlain: boolean;
  /** False where `commands` may be wrong or incomplete. */
  isUnderstood: boolean;
}

/** The same for `git`, `/usr/bin/git` and `C:\Git\GIT.EXE`. */
export function programName(path: string): string {
  const file = path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
  return file.toLowerCase().replace(/\.(exe|cmd|bat)$/, "");
}
