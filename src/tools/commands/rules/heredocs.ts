import type { Parser } from "@vscode/tree-sitter-wasm";

const MOST_HEREDOCS = 50;

/** The operator, its delimiter in each way of quoting, and a rest of the line that surely ends at the line break. */
const OPENING =
  /^<<(-?)[ \t]*(?:'([\w .-]+)'|"([\w .-]+)"|\\(\w+)|(\w+))(?=[ \t\n;&|>])((?:[^\n'"\\`()#<{]|'[^\n']*'|"[^\n"\\`({]*")*)\n/;

export interface Lifted {
  /** The script without its here-documents. */
  rest: string;
  bodies: string[];
  /** The opening of one that could not be told from the script around it, or that runs commands itself. */
  unclear?: string;
}

/**
 * The grammar misreads common here-documents, such as `python3 - <<E`, and overlooks substitutions in indented lines.
 * So it only says where each one starts, and they are taken out by the shell's own rule.
 */
export function liftHeredocs(script: string, parse: (text: string) => ReturnType<Parser["parse"]>): Lifted {
  const lifted: Lifted = { rest: script, bodies: [] };
  while (lifted.rest.includes("<<")) {
    const { rest, bodies } = lifted;
    const tree = parse(rest);
    const delimiterAt = tree?.rootNode.descendantsOfType("heredoc_start")[0]?.startIndex;
    tree?.delete();
    if (delimiterAt === undefined) break;
    const start = rest.lastIndexOf("<<", delimiterAt);
    const heredoc = bodies.length < MOST_HEREDOCS ? heredocAt(rest.slice(start)) : undefined;
    if (!heredoc) return { ...lifted, unclear: rest.slice(start).split("\n", 1)[0] };
    bodies.push(heredoc.body);
    lifted.rest = `${rest.slice(0, start)} ${heredoc.after}`;
  }
  return lifted;
}

function heredocAt(text: string): { body: string; after: string } | undefined {
  const [opening, dash, single, double, escaped, bare, restOfLine] = OPENING.exec(text) ?? [];
  if (opening === undefined) return undefined;
  const lines = text.slice(opening.length).split("\n");
  const end = lines.findIndex(
    (line) => (dash ? line.replace(/^\t+/, "") : line) === (single ?? double ?? escaped ?? bare),
  );
  const body = lines.slice(0, end).join("\n");
  const runsCommands = bare !== undefined && /`|\$\(|\\$/m.test(body);
  return end === -1 || runsCommands ? undefined : { body, after: [restOfLine, ...lines.slice(end + 1)].join("\n") };
}
