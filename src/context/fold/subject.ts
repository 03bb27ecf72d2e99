import type { Content } from "../../conversation/content.ts";
import { analyseCommand } from "../../shell/analysis.ts";
import { normalizeSlashes } from "../../text.ts";
import { looksLikeSource } from "../trim/definitions.ts";
import { isError } from "../trim/signals.ts";
import { memoize } from "./memo.ts";

/** What kind of text a result or an attachment holds, which decides when it goes stale. */
export interface ContentSubject {
  kind: "file" | "outline" | "diff" | "edit" | "search" | "output" | "document";
  /** The paths of the files whose text it holds or changes. */
  files: string[];
  /** It is set for a command that runs tests, a build or a linter. */
  verdict?: "passed" | "failed";
  /** It is set for a command that changes files, though we cannot tell which. */
  writes?: boolean;
}

export const classifyContent = memoize((content: Content): ContentSubject => {
  const subject = readSubject(content);
  return { ...subject, files: [...new Set(subject.files.map(normalizeSlashes))] };
});

function readSubject({ source, text: whole, trim }: Content): ContentSubject {
  const text = trim?.text ?? whole;
  switch (source.kind) {
    case "read": {
      const isOutline = !source.ranged && trim?.strategy === "files" && trim.partial;
      return { kind: isOutline ? "outline" : "file", files: [source.path] };
    }
    case "excerpts":
      return { kind: source.parts.length > 0 ? "file" : "outline", files: source.parts.map(({ path }) => path) };
    case "recall":
      return { kind: "file", files: [] };
    case "edit":
      return { kind: "edit", files: source.paths };
    case "search":
    case "list":
      return { kind: "search", files: [] };
    case "command":
      return {
        ...classifyCommand(source.command, text),
        verdict: judgeCheck(source.command, source.exitCode, text),
        writes: analyseCommand(source.command).writesFiles,
      };
    default:
      return { kind: "document", files: [] };
  }
}

function classifyCommand(command: string, text: string): ContentSubject {
  const kind = analyseCommand(command).kind;
  if (kind === "file") return { kind, files: analyseCommand(command).printedFiles };
  if (kind === "diff") return { kind, files: text.match(/(?<=^\+\+\+ b\/).+/gm) ?? [] };
  if (kind === "search") return { kind, files: [] };
  return { kind: kind === "other" && looksLikeSource(text) ? "file" : "output", files: [] };
}

function judgeCheck(command: string, exitCode: number | undefined, text: string): ContentSubject["verdict"] {
  const { kind: mainKind, kinds: partKinds } = analyseCommand(command);
  if (!partKinds.has("test")) return undefined;
  // `cat a.ts && npm test` also prints code, in which a line that reads like an error proves nothing.
  return exitCode || (mainKind === "test" && text.split("\n").some(isError)) ? "failed" : "passed";
}
