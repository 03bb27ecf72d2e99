import { type Json, parseObject } from "../../json.ts";

/** Gemma's quotation mark. Nothing is escaped between two of them. */
const RAW_QUOTE = '<|"|>';
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|<\|"\|>.*?<\|"\|>/s;
/** Qwen writes `\n` between values too. */
const TOKEN = new RegExp(String.raw`(?:\s|\\n)*(${STRING.source}|[\w.+-]+|[{}[\]():=,]|$)`, "gsy");
const ESCAPE = /\\(?:u[\da-f]{4}|.)/gis;
const KNOWN_ESCAPE = /^\\(u....|["\\/bfnrt])$/;
const JSON_EQUIVALENTS = new Map(Object.entries({ True: "true", False: "false", None: "null", "=": ":", ")": "}}" }));

/**
 * Parses JSON with the mistakes that models make: raw line breaks, lone backslashes, trailing commas, bare keys, or
 * Python syntax such as `f(a=1)` for a call. Returns undefined if the text is incomplete or ambiguous.
 */
export function parseLoosely(text: string): Json | undefined {
  const strict = parseObject(`{"value":${text}}`)?.value;
  if (strict !== undefined) return strict;
  const tokens: string[] = [];
  for (const [, token = ""] of text.matchAll(TOKEN)) {
    if (token === "") return parseObject(`{"value":${tokens.map(convertToken).join(" ")}}`)?.value;
    tokens.push(token);
  }
  return undefined;
}

function convertToken(token: string, at: number, tokens: string[]): string {
  const next = tokens[at + 1] ?? "";
  if (token.startsWith(RAW_QUOTE)) return JSON.stringify(token.slice(RAW_QUOTE.length, -RAW_QUOTE.length));
  if (/^["']/.test(token)) return convertString(token);
  if (token === "," && /^[)\]}]/.test(next)) return "";
  if (token === "(") return ',"arguments":{';
  if (/^\w/.test(token) && next === "(") return `{"name":"${token}"`;
  if (/^\w/.test(token) && (next === ":" || next === "=")) return `"${token}"`;
  return JSON_EQUIVALENTS.get(token) ?? token;
}

function convertString(quoted: string): string {
  const [quote, inner] = [quoted.charAt(0), quoted.slice(1, -1)];
  const escapes = (inner.match(ESCAPE) ?? []).filter((escape) => escape !== `\\${quote}`);
  const unknown = escapes.filter((escape) => !KNOWN_ESCAPE.test(escape));
  // It is unclear whether `C:\new\dir` holds a line break, or `it\'s` a backslash. The `?` makes the parse fail.
  if (unknown.length > 0 && (unknown.length < escapes.length || unknown.includes("\\'"))) return "?";
  const escaped = inner.replaceAll(/\\.|["\p{Cc}]/gsu, (piece) => {
    if (piece === "\\'") return "'";
    return piece.length === 2 && (unknown.length === 0 || piece === `\\${quote}`)
      ? piece
      : JSON.stringify(piece).slice(1, -1);
  });
  return `"${escaped}"`;
}
