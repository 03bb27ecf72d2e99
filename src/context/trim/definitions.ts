// Finds definitions with regular expressions, which work for any language and for fragments that cannot be parsed.
import { takeLineStart } from "./signals.ts";

const KEYWORD =
  /^\s{0,8}(?:(?:export|default|async|pub(?:\([a-z]+\))?|public|private|protected|static|abstract|final|unsafe)\s+)*(?:function\*?|def|fn|fun|func(?: \([^)]*\))?|class|struct|interface|enum|trait|impl(?:<[^>]*>)?|module|type)\s+([\p{L}_$][\p{L}\d_$]*)\s*(?:[(<[{:=]|extends|implements|struct|interface|for|$)/u;
const VALUE = /^(?:export )?const ([\w$]+)\b[^=]*= .*[{([]$/;
const METHOD =
  /^\s{0,4}(?!\s|(?:if|for|while|switch|catch|else|return|await|match)\b)(?:[\w:<>*&,[\]]+ +){0,5}[*&#]?(?:\w+::)?(\w+)\([^"'`]*\)[^;="'`]*\{$/;
const HEADING = /^#{2,3} (\S.{0,60})$/;
/** Source has a definition in about every thirty lines. A stack trace that quotes one has far fewer. */
const SOURCE = { definitions: 3, lines: 80 };

/** The name that a line defines, if it starts a definition or a document's section. */
export function findDefinedName(line: string): string | undefined {
  const head = takeLineStart(line).trimEnd();
  return (KEYWORD.exec(head) ?? VALUE.exec(head) ?? METHOD.exec(head) ?? HEADING.exec(head))?.[1];
}

export function looksLikeSource(text: string): boolean {
  const lines = text.split("\n");
  const names = new Set(lines.flatMap((line) => findDefinedName(line) ?? []));
  return names.size >= Math.max(SOURCE.definitions, lines.length / SOURCE.lines);
}
