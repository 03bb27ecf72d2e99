import type { Content, Source } from "../../conversation/content.ts";
import type { EventId } from "../../conversation/measures.ts";
import type { Policy } from "../policy.ts";
import type { Definition } from "./outline/definition.ts";
import type { SyntaxProblem } from "./outline/errors.ts";

export interface IncomingResult {
  /** The result's event id, which every marker names so that the model can recall what was cut. */
  id: EventId;
  text: string;
  source: Source;
  policy: Policy;
  /** What is left of the window. The shaped text never exceeds it, under any preset. */
  room: number;
}

/** To shape a result is to count its tokens and trim it to its budget. */
export type ShapedResult = Pick<Content, "tokens" | "baselineTokens" | "trim">;

/** A web page as text. */
export interface ConvertedPage {
  markdown: string;
  /** For each id in the page, the heading that it belongs to. */
  anchors: Map<string, string>;
}

/** The work that needs the tokenizer or a grammar, and so runs off the extension host's thread. */
export interface Shaper {
  count(texts: readonly string[]): Promise<number[]>;
  shape(arrival: IncomingResult): Promise<ShapedResult>;
  findSyntaxErrors(path: string, text: string): Promise<SyntaxProblem[]>;
  /** Lists a file's definitions, or none for a language that has no grammar here. */
  outline(path: string, text: string): Promise<Definition[]>;
  convertPage(html: string, url: string): Promise<ConvertedPage>;
}
