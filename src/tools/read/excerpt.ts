import * as l10n from "@vscode/l10n";
import { ToolError, type ToolOutput } from "../../agent/calls/tool.ts";
import type { FilePart } from "../../conversation/content.ts";
import { countLines, skipLines, withLineFeeds } from "../../text.ts";

export interface FileExcerpt extends FilePart {
  totalLines: number;
  /** Ends with a line break, unless the file does not. */
  body: string;
  /** The list of members, where the excerpt is the head of a large class. */
  outline?: string;
  /** A line that names what depends on it. */
  dependents?: string;
}

/** `limit` 0 reads to the end. */
export function cutExcerpt(path: string, fileText: string, offset = 1, limit = 0): FileExcerpt {
  if (offset < 0 || limit < 0) throw new ToolError("offset and limit cannot be negative.", "bad-arguments");
  const text = withLineFeeds(fileText);
  const totalLines = countLines(text);
  const firstLine = Math.max(1, Math.floor(offset));
  if (firstLine > Math.max(1, totalLines)) {
    const forUser = { text: l10n.t("{0} has only {1} lines.", path, totalLines) };
    throw new ToolError(`${path} has only ${totalLines} lines.`, "error", forUser);
  }
  const lastLine = Math.min(totalLines, firstLine + (Math.ceil(limit) || Infinity) - 1);
  const start = skipLines(text, 0, firstLine - 1);
  return {
    path,
    firstLine,
    lastLine,
    totalLines,
    body: text.slice(start, skipLines(text, start, lastLine - firstLine + 1)),
  };
}

/** Formats a file or a range as a tool's output. With `skim`, a large file may be trimmed to its outline sooner. */
export function formatExcerpt(excerpt: FileExcerpt, how: { ranged: boolean; skim?: boolean }): ToolOutput {
  const { path, firstLine, lastLine, totalLines, body } = excerpt;
  const isWhole = firstLine === 1 && lastLine === totalLines;
  const extent = isWhole ? `${totalLines} lines` : `lines ${firstLine}-${lastLine} of ${totalLines}`;
  return {
    text: `${path} (${extent}${warnOfBadBytes(body)})\n${body}`,
    source: { kind: "read", path, firstLine, totalLines, ...how },
  };
}

/** Formats several excerpts, followed by `remarks`. One that lies inside another, or repeats it, is dropped. */
export function formatExcerpts(all: FileExcerpt[], remarks: string[], numbered: boolean): ToolOutput {
  const holds = (outer: FileExcerpt, inner: FileExcerpt): boolean =>
    (!inner.outline || outer.outline === inner.outline) &&
    outer.path === inner.path &&
    outer.firstLine <= inner.firstLine &&
    inner.lastLine <= outer.lastLine;
  const isInsideLarger = (each: FileExcerpt): boolean => all.some((other) => holds(other, each) && !holds(each, other));
  const excerpts = all.filter(
    (each, index) => !isInsideLarger(each) && !all.slice(0, index).some((earlier) => holds(earlier, each)),
  );
  const listAdded = ({ outline, dependents }: FileExcerpt): string[] =>
    [outline, dependents].flatMap((text) => text?.split("\n") ?? []);
  const texts = excerpts.map((excerpt) => {
    const { path, firstLine, lastLine, totalLines, symbol, body } = excerpt;
    const extent = symbol ? ` ${symbol}` : ` of ${totalLines}`;
    const lines = body
      .split("\n", countLines(body))
      .map((line, index) => (numbered ? `${firstLine + index} ${line}` : line));
    return [`[${path}:${firstLine}-${lastLine}${extent}${warnOfBadBytes(body)}]`, ...lines, ...listAdded(excerpt)].join(
      "\n",
    );
  });
  const parts = excerpts.map((excerpt): FilePart => {
    const { path, firstLine, lastLine, symbol } = excerpt;
    return { path, firstLine, lastLine, symbol, addedLines: listAdded(excerpt).length || undefined };
  });
  return { text: [...texts, ...remarks].join("\n"), source: { kind: "excerpts", parts } };
}

function warnOfBadBytes(body: string): string {
  return body.includes("\uFFFD") ? "; \uFFFD may stand for bytes that are not UTF-8" : "";
}
