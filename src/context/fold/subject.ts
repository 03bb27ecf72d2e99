import type { Content } from "../../conversation/content.ts";
import { commandKind, filesPrintedBy } from "../trim/command-kind.ts";
import { looksLikeSource } from "../trim/definitions.ts";
import { isError } from "../trim/signals.ts";
import { memo } from "./memo.ts";
import { normalPath } from "./paths.ts";

/** What a result or an attachment is about, as far as its going stale depends on that. */
export interface Subject {
  kind: "file" | "outline" | "diff" | "edit" | "search" | "output" | "document";
  /** The paths of the files whose text it holds or changes. */
  files: string[];
  /** For a run of tests, a build or a linter. */
  verdict?: "passed" | "failed";
}

export const subjectOf = memo((content: Content): Subject => {
  const subject = readSubject(content);
  return { ...subject, files: [...new Set(subject.files.map(normalPath))] };
});

function readSubject({ source, text: whole, trim }: Content): Subject {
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
      return commandSubject(source.command, source.exitCode, text);
    default:
      return { kind: "document", files: [] };
  }
}

function commandSubject(command: string, exitCode: number | undefined, text: string): Subject {
  const kind = commandKind(command);
  if (kind === "file") return { kind, files: filesPrintedBy(command) };
  if (kind === "diff") return { kind, files: text.match(/(?<=^\+\+\+ b\/).+/gm) ?? [] };
  if (kind === "search") return { kind, files: [] };
  if (kind === "other") return { kind: looksLikeSource(text) ? "file" : "output", files: [] };
  return { kind: "output", files: [], verdict: exitCode || text.split("\n").some(isError) ? "failed" : "passed" };
}
