import type { Json } from "../json.ts";
import type { EventId, Saving } from "./measures.ts";

export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: { [key: string]: Json };
}

/** Signatures, item ids and the like: stored intact and read only by the provider that wrote them. */
export type Opaque = { [provider: string]: { [key: string]: Json } };

export interface ToolCall {
  type: "call";
  id: string;
  name: string;
  /** As the model wrote them, valid JSON or not. */
  arguments: string;
  opaque?: Opaque;
}

export type ReplyPart = ToolCall | { type: "text" | "reasoning"; text: string; opaque?: Opaque };

export interface Image {
  mediaType: string;
  base64: string;
}

/** Where a text came from, which decides how it is trimmed and when it goes stale. */
export type Source =
  /**
   * The text is one header line, then the file's lines from `firstLine` on, unnumbered. With `skim`, the model was
   * told that a large file comes as an outline.
   */
  | { kind: "read"; path: string; firstLine: number; totalLines?: number; ranged: boolean; skim?: boolean }
  /** Several definitions or ranges. Each part is a header line, the file's lines, then its `addedLines`. */
  | { kind: "excerpts"; parts: FilePart[] }
  /** Hits are `path:line:text` lines, unless the tool has `grouped` them and kept them within the budget itself. */
  | { kind: "search"; pattern?: string; grouped?: boolean }
  | { kind: "list" }
  | { kind: "edit"; paths: string[] }
  /**
   * The text is a status line, standard output, then `STDERR_HEADING` and standard error if there is any. Where it was
   * `compared` with a run on the old code, the differences follow the status line. Long output comes after them,
   * under `NEW_OUTPUT_HEADING`.
   */
  | { kind: "command"; command: string; exitCode?: number; compared?: boolean }
  | { kind: "recall"; of?: EventId }
  /** Sub-agents' reports; `agents` are their conversations' ids. */
  | { kind: "report"; agents: string[] }
  /** Text that the user attached, such as piped input, gets at least the budget of `Policy.rangeTokens`. */
  | { kind: "other"; isFromUser?: boolean };

export interface FilePart {
  path: string;
  firstLine: number;
  lastLine: number;
  symbol?: string;
  /** How many lines Tokenfold added after it, such as a class's outline or the code that depends on a definition. */
  addedLines?: number;
}

/** How many lines of a result belong to this part, its header included. */
export function countPartLines({ firstLine, lastLine, addedLines = 0 }: FilePart): number {
  return lastLine - firstLine + 2 + addedLines;
}

export const STDERR_HEADING = "--- stderr ---";
export const NEW_OUTPUT_HEADING = "--- all output now ---";

export interface Trim {
  text: string;
  tokens: number;
  /** `cap` is the baseline's own cut, or one that the window forced. */
  strategy: Saving;
  /** Whether text was left out, rather than only noise or what the request already holds. */
  partial: boolean;
  /** Earlier results that this text points to instead of repeating. */
  basis?: EventId[];
  /** The form that is sent once a result in `basis` has left the request. Without it, the whole text is sent. */
  standalone?: Omit<Trim, "basis" | "standalone">;
}

/** Text from outside the conversation, in full, with the form that it was first sent in. */
export interface Content {
  text: string;
  source: Source;
  tokens: number;
  /** Its size under the baseline's cap. */
  baselineTokens: number;
  trim?: Trim;
}

export interface FileChange {
  /** As the model names it: relative to the workspace. */
  path: string;
  /** A unified diff, for display. */
  diff: string;
}

export function listCalls(parts: readonly ReplyPart[]): ToolCall[] {
  return parts.filter((part) => part.type === "call");
}

export function joinText(parts: readonly ReplyPart[], type: "text" | "reasoning" = "text"): string {
  return parts.map((part) => (part.type === type ? part.text : "")).join("");
}

/** Joins all the text of a reply that a provider bills, including the calls' names and arguments. */
export function joinBilledText(parts: readonly ReplyPart[]): string {
  return parts.map((part) => (part.type === "call" ? `${part.name}\n${part.arguments}` : part.text)).join("\n");
}
