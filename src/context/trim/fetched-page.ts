import { writeCutMarker } from "../marker.ts";
import { countTokens } from "../tokens/count.ts";
import { LIMITS } from "../../limits.ts";
import { analyseCommand } from "../../shell/analysis.ts";
import type { IncomingResult } from "./arrival.ts";

const PAGE_START = /<!doctype html|<html[\s>]/i;
const PAGE_END = "</html>";
/** Tokens set aside for the two markers that are added. */
const MARKER_TOKENS = 60;

/**
 * Replaces a large HTML page that a command fetched by the page's text. Undefined for any other output. A small page
 * stays as it is, since whoever asks their own server usually wants the markup.
 */
export async function trimFetchedPage(
  { id, text, tokens, policy, room }: IncomingResult & { tokens: number },
  command: string,
): Promise<{ strategy: "commands"; text: string } | undefined> {
  const start = policy.strategies.has("commands") && analyseCommand(command).fetches ? text.search(PAGE_START) : -1;
  if (start < 0 || tokens <= policy.resultTokens || text.length > LIMITS.webBytes) return undefined;
  const closing = text.lastIndexOf(PAGE_END);
  const end = closing > start ? closing + PAGE_END.length : text.length;
  const [before, after] = [text.slice(0, start), text.slice(end)];
  const around = countTokens(before + after);
  // Output that holds much else, such as a test log which quotes a page, is trimmed as output.
  if (around > policy.resultTokens / 2) return undefined;

  const markdown = await import("./page.ts")
    .then(({ convertPage }) => convertPage(text.slice(start, end)).markdown)
    .catch(() => "");
  if (markdown === "") return undefined;
  const lines = markdown.split("\n");
  let left = Math.min(room, policy.fileTokens) - around - MARKER_TOKENS;
  const cut = lines.findIndex((line) => (left -= countTokens(line) + 1) < 0);
  const rest = `[${lines.length - cut} more lines of text: read the URL with read_file for its outline and sections]`;
  const shown = cut < 0 ? lines : [...lines.slice(0, cut), rest];
  return { strategy: "commands", text: `${before}${writeCutMarker("HTML markup", id)}\n${shown.join("\n")}${after}` };
}
