import { asFields, parseObject, asText } from "../../json.ts";

const DETAIL_CHARS = 400;
/** A gateway's error may hold the upstream one, which may hold another. */
const DEPTH = 4;

export interface ErrorSummary {
  /** One line, for the user. */
  words: string;
  /** An HTTP status that the body names, as errors in a stream and those passed on do. */
  status?: number;
  /** The field at fault. OpenAI often names it only here, and not in the message. */
  param?: string;
}

/** What the body of an error says, be it JSON in any provider's shape or a web page. */
export function readErrorBody(body: string): ErrorSummary {
  const said = isPage(body) ? { words: readTitle(body) } : parseError(body, DEPTH);
  return { ...said, words: said.words.replaceAll(/\s+/g, " ").trim().slice(0, DETAIL_CHARS) };
}

export function isPage(body: string): boolean {
  return /^\s*<(!doctype|html|head|body|h1|title|\?xml)/i.test(body);
}

function readTitle(page: string): string {
  return /<(?:title|h1)[^<>]{0,200}>([^<]{1,200})/i.exec(page)?.[1] ?? "";
}

function parseError(text: string, depth: number): ErrorSummary {
  // Google wraps its errors in an array.
  const outer = depth > 0 ? parseObject(text.trim().replace(/^\[([^]*)\]$/, "$1")) : undefined;
  if (!outer) return { words: isPage(text) ? readTitle(text) : text };
  const nested = outer.error ?? asFields(outer.response).error ?? outer.base_resp;
  const error = { ...outer, ...asFields(nested) };
  const { raw, provider_name: upstream } = asFields(error.metadata);
  const found = raw ?? error.message ?? error.msg ?? error.status_msg ?? error.detail ?? nested;
  const inner: ErrorSummary = found ? parseError(asText(found) || JSON.stringify(found), depth - 1) : { words: text };
  const own = [error.code, error.status].map(Number).find((code) => code >= 400 && code < 600);
  return {
    words: raw && upstream ? `${asText(upstream)}: ${inner.words}` : inner.words,
    status: own ?? inner.status,
    param: inner.param ?? (asText(error.param) || undefined),
  };
}
