import * as l10n from "@vscode/l10n";
import { ModelError, type ModelErrorDetails, type ModelErrorKind } from "../../agent/model/model.ts";
import type { Fix } from "../../conversation/fix.ts";
import { asFields, asText, parseObject } from "../../json.ts";

/** Only this much of an error's body is read, which keeps the patterns below fast. */
const READ_CHARS = 20_000;

const joinPatterns = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

const OVERFLOW = joinPatterns(
  /(prompt|input|conversation)( is)? too (long|large)/,
  /context[ _]?(length|window|size|limit)/,
  /(prompt|input) (tokens?|length)\b.{0,40}exceed|(prompt|input) exceeds/,
  /exceeds.{0,40}(input|prompt) (length|tokens)/,
  /maximum (prompt|input) length|range of input length|reduce the length of the messages/,
  /too many (input )?tokens|token limit|max_prompt_tokens_exceeded|request_too_large|body exceeds \d+ bytes/,
  /(超过|超出).{0,12}(长度|上下文)|(prompt|输入) ?(超长|过长)/,
);
const WINDOW_SIZE_PATTERNS = [
  /maximum (?:allowed )?(?:context|prompt|input) length (?:is |of |\()(\d[\d,]*)/i,
  /> (\d+) maximum|(\d+) maximum context length/,
  /number of tokens allowed \(?(\d+)/i,
  /context (?:size|length|window) (?:is |of (?:only )?)?\(?(\d[\d,]*) tokens/i,
  /range of input length should be \[1, ?(\d+)/i,
  /(?:exceeds the limit of|model token limit:) (\d+)/i,
  /n_ctx\\?"?: ?(\d+)/,
];
const OUT_OF_CREDIT = joinPatterns(
  /insufficient[ _](quota|balance|credits|funds)|credit balance|billing_error|budget has been exceeded/,
  /credits are depleted|balance exhausted|in arrears|arrearage|in good standing|exceeded_current_quota|FreeTierOnly|余额不足|欠费/,
);
/** Qwen words its per-minute limit as OpenAI words a lack of credit. These words tell the two apart. */
const TEMPORARY_LIMIT = /allocated quota|Throttling|error-code#token-limit/i;
const NO_ALLOWANCE = /\blimit: 0\b/;
/** Matches a used-up subscription quota, which resets after hours or days (Z.ai 1308 and 1310, MiniMax 2056). */
const PLAN_LIMIT = /limit exhausted|usage limit (reached|exceeded)|reached your .{0,30}usage limit|使用上限/i;
const CONTENT_FILTER = joinPatterns(
  /data_?inspection_?failed|considered high risk|content exists risk|unsafe or sensitive content|new_sensitive/,
  /content management policy|涉敏|敏感内容/,
);
const NO_MODEL = /model[ _](does )?not[ _](found|exist)|模型不存在/i;
const DAILY_LIMIT = /PerDay|per[ -]day|daily (limit|quota)/i;
const RATE_LIMIT = /rate[ _]?limit|too many requests|throttl|please wait before|resource_exhausted/i;
const WRONG_REGION =
  /(country|region|location|territory).{0,40}not (supported|available)|not available in your|unsupported_country|request not allowed/i;
const BAD_KEY =
  /api[ _-]?key[ _](not valid|invalid|expired)|(invalid|incorrect)[ _](x-)?api[ _-]?key|authentication_error/i;
const MALFORMED_CALL =
  /tool_use_failed|error parsing tool call|failed to parse (tool call|input at pos)|invalid diff:/i;
const NO_TOOLS =
  /not support (tools|tool use|function call)|support tool use|tool call is not supported|enable-auto-tool-choice|requires --jinja/i;
const OVERLOADED = /overloaded|high demand|at capacity|loading model|too busy|server is busy/i;

export interface ErrorResponse {
  /** Absent for an error in the middle of a stream. */
  status?: number;
  body: string;
  retryAfterMs?: number;
}

const DETAIL_CHARS = 400;
/** A gateway's error may hold the upstream one, which may hold another. */
const MAX_NESTING = 4;

interface ErrorSummary {
  /** One line, for the user. */
  words: string;
  /** An HTTP status given inside the body, as in errors that arrive mid-stream or that a gateway passes on. */
  status?: number;
  /** The field at fault. OpenAI often names it only here, and not in the message. */
  param?: string;
}

/** Classifies an error response and adds advice. `keyVariable` is where the command line reads the key. */
export function explainRefusal(host: string, refusal: ErrorResponse, keyVariable?: string): ModelError {
  const said = readErrorBody(refusal.body);
  // An HTML page comes from a proxy or gateway, so its words say nothing about the request.
  const body = isHtmlPage(refusal.body) ? "" : refusal.body.slice(0, READ_CHARS);
  const status = refusal.status ?? said.status;
  const detail = said.words || `HTTP ${status}`;
  const error = (kind: ModelErrorKind, fix: Fix, advice: string, details?: ModelErrorDetails): ModelError =>
    new ModelError(kind, `${advice} (${detail})`, {
      fix,
      said: { param: said.param, words: detail, body },
      ...details,
    });

  if (NO_ALLOWANCE.test(body)) {
    return error(
      "billing",
      "model",
      l10n.t("Your plan at {0} has no allowance for this model. Choose another model, or turn on billing.", host),
    );
  }
  if (status === 402 || (OUT_OF_CREDIT.test(body) && !TEMPORARY_LIMIT.test(body))) {
    return error(
      "billing",
      "billing",
      l10n.t("The account at {0} is out of credit. Top it up or choose another model.", host),
    );
  }
  if (PLAN_LIMIT.test(body) && refusal.retryAfterMs === undefined) {
    const advice = l10n.t(
      "Your plan's allowance at {0} is used up. Choose another model, or wait for it to return.",
      host,
    );
    return error("billing", "model", advice);
  }
  if (CONTENT_FILTER.test(body)) {
    const advice = l10n.t(
      "The content filter at {0} refused the request. Exclude the latest message or result, or choose another model.",
      host,
    );
    return error("request", "model", advice);
  }
  if (WRONG_REGION.test(body)) {
    return error(
      "request",
      "proxy",
      l10n.t("{0} does not serve this model in your region. Set a proxy, or choose another model.", host),
    );
  }
  if (status === 407 || (status === 403 && isHtmlPage(refusal.body))) {
    return error(
      "network",
      "proxy",
      l10n.t("A proxy or firewall refused the request to {0}. Check the proxy and the base URL.", host),
    );
  }
  if (status === 401 || BAD_KEY.test(body) || (status === 403 && !/moderation|flagged/i.test(body))) {
    const advice = keyVariable
      ? l10n.t("{0} refused the API key. Set {1} to a key that may use this model.", host, keyVariable)
      : l10n.t("{0} refused the API key. Enter a key that may use this model.", host);
    return error("auth", "key", advice);
  }
  // No wait helps a request that is larger than the whole per-minute allowance.
  const isTooLarge = status === 413 || /request too large/i.test(body);
  if (!isTooLarge && (status === 429 || RATE_LIMIT.test(status === 400 ? detail : body))) {
    if (DAILY_LIMIT.test(body) && refusal.retryAfterMs === undefined) {
      return error(
        "billing",
        "model",
        l10n.t("Today's allowance at {0} is used up. Choose another model, or go on tomorrow.", host),
      );
    }
    const advice = l10n.t("{0} is limiting the rate. Wait, or set a tokens-per-minute limit.", host);
    return error("rate-limit", "rate", advice, { retryAfterMs: refusal.retryAfterMs ?? readRetryDelay(body) });
  }
  if (isTooLarge || (status !== 503 && OVERFLOW.test(body))) {
    const statedWindow = WINDOW_SIZE_PATTERNS.flatMap((pattern) => pattern.exec(body)?.slice(1) ?? []).find(Boolean);
    const advice = l10n.t("The request is too large for {0}. Set a smaller context window.", host);
    return error("overflow", "window", advice, {
      contextWindow: statedWindow ? Number(statedWindow.replaceAll(",", "")) : undefined,
    });
  }
  if (MALFORMED_CALL.test(body)) return createMalformedCallError(host, detail);
  if (NO_TOOLS.test(body)) {
    return error(
      "request",
      "model",
      l10n.t("This model cannot call tools at {0}. Turn on tool calling in the server, or choose another model.", host),
    );
  }
  const isInvalidRequest =
    /invalid_request|invalid_?(argument|parameter)/i.test(body) && (status === undefined || status < 300);
  if (!isInvalidRequest && (status === undefined || status === 408 || status >= 500)) {
    const advice = isHtmlPage(refusal.body)
      ? l10n.t("A gateway in front of {0} could not reach the model. Try again later, or check the base URL.", host)
      : l10n.t("{0} failed to answer. Try again later.", host);
    return error("server", "check", advice, {
      retryAfterMs: refusal.retryAfterMs,
      isBusy: status === 529 || OVERLOADED.test(body),
    });
  }
  if (status === 404 || NO_MODEL.test(body)) {
    return error(
      "request",
      "model",
      l10n.t("{0} has no such model or route. Check the model's name and the base URL.", host),
    );
  }
  return /image|vision|multimodal/i.test(detail)
    ? error("request", "model", l10n.t("{0} refused an image. Exclude it, or choose a model that reads images.", host))
    : error("request", "check", l10n.t("{0} refused the request. Check the provider and model settings.", host));
}

export function createMalformedCallError(host: string, detail: string): ModelError {
  const advice = l10n.t(
    "The model wrote a tool call that {0} could not read. Try again, or choose another model.",
    host,
  );
  return new ModelError("malformed", `${advice} (${readErrorBody(detail).words})`, { fix: "model" });
}

export function refusesSignature({ kind, details }: ModelError): boolean {
  return kind === "request" && /signature|bound to a different|encrypted.content/i.test(details.said?.words ?? "");
}

/** `route` is the host, and the proxy if there is one. */
export function explainNetworkFault(route: string, error: unknown): ModelError {
  let cause = error as NodeJS.ErrnoException;
  while (cause.cause instanceof Error) cause = cause.cause;
  const { code = "", message } = cause;
  const detail = message || code;
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
    return new ModelError(
      "network",
      l10n.t(
        "The certificate of {0} is not trusted. Add its authority to the system's store, or name its file in NODE_EXTRA_CA_CERTS. ({1})",
        route,
        detail,
      ),
    );
  }
  const isBusy = /^(ETIMEDOUT|UND_ERR_CONNECT_TIMEOUT|ENETUNREACH|ENETDOWN)$/.test(code);
  if (isBusy || /^(ECONNRESET|ECONNABORTED|EPIPE|EAI_AGAIN|UND_ERR_SOCKET)$/.test(code)) {
    const text = l10n.t("The connection to {0} broke off. Try again. ({1})", route, detail);
    return new ModelError("cut", text, { isBusy, fix: isBusy ? "proxy" : undefined });
  }
  return new ModelError(
    "network",
    l10n.t("Cannot reach {0}. Check that the server is running, and the base URL and proxy. ({1})", route, detail),
    { fix: "model" },
  );
}

export function readRetryAfter(headers: Headers): number | undefined {
  const milliseconds = headers.get("retry-after-ms");
  const value = headers.get("retry-after") || "none";
  const delay = milliseconds ? Number(milliseconds) : Number(value) * 1000;
  const wait = Number.isNaN(delay) ? Date.parse(value) - Date.now() : delay;
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

/** Gemini gives the delay in the body. */
function readRetryDelay(body: string): number | undefined {
  const seconds = /"retryDelay": ?"([\d.]+)s"/.exec(body)?.[1];
  return seconds ? Number(seconds) * 1000 : undefined;
}

/** Extracts the message from an error's body, which may be any provider's JSON or an HTML page. */
function readErrorBody(body: string): ErrorSummary {
  const said = isHtmlPage(body) ? { words: readTitle(body) } : parseError(body, MAX_NESTING);
  return { ...said, words: said.words.replaceAll(/\s+/g, " ").trim().slice(0, DETAIL_CHARS) };
}

function isHtmlPage(body: string): boolean {
  return /^\s*<(!doctype|html|head|body|h1|title|\?xml)/i.test(body);
}

function readTitle(page: string): string {
  return /<(?:title|h1)[^<>]{0,200}>([^<]{1,200})/i.exec(page)?.[1] ?? "";
}

function parseError(text: string, depth: number): ErrorSummary {
  // Google wraps its errors in an array.
  const outer = depth > 0 ? parseObject(text.trim().replace(/^\[([^]*)\]$/, "$1")) : undefined;
  if (!outer) return { words: isHtmlPage(text) ? readTitle(text) : text };
  const nested = outer.error ?? asFields(outer.response).error ?? outer.base_resp;
  const error = { ...outer, ...asFields(nested) };
  const { raw, provider_name: upstream } = asFields(error.metadata);
  const found = raw ?? error.message ?? error.msg ?? error.status_msg ?? error.detail ?? nested;
  const inner: ErrorSummary = found ? parseError(asText(found) || JSON.stringify(found), depth - 1) : { words: text };
  const ownStatus = [error.code, error.status].map(Number).find((code) => code >= 400 && code < 600);
  return {
    words: raw && upstream ? `${asText(upstream)}: ${inner.words}` : inner.words,
    status: ownStatus ?? inner.status,
    param: inner.param ?? (asText(error.param) || undefined),
  };
}
