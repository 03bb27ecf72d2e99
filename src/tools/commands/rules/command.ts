export interface Word {
  /** Without its quotes. */
  text: string;
  /** A `pattern` expands to file names. What is `computed` may become anything. */
  kind: "literal" | "pattern" | "computed";
  /** Of a pattern: its text with what was quoted escaped. Absent in shells that expand otherwise. */
  glob?: string;
  /** Of a computed word: it is quoted, so it cannot become several. */
  isOneWord?: boolean;
}

/** A program and its arguments. */
export type Command = Word[];

/** What the rules know of a command line. */
export interface Script {
  /** Every command in it, at any depth. */
  commands: Command[];
  /** Only commands joined by `&&`, `||`, `;` or `|`: no redirect to a file, substitution, variable or other syntax. */
  isPlain: boolean;
  /** Text that is no argument but may reach a program: here-documents and the values of variables. */
  texts: string[];
  /** The first piece that was not understood. Where there is one, `commands` may be wrong or incomplete. */
  unclear?: string;
}

export function textOf(words: Word[]): string {
  return words
    .map(({ text }) => text)
    .join(" ")
    .trim();
}

/** The same for `git`, `/usr/bin/git` and `C:\Git\GIT.EXE`. */
export function programName(path: string): string {
  const file = path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
  return file.toLowerCase().replace(/\.(exe|cmd|bat)$/, "");
}
