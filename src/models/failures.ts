import * as l10n from "@vscode/l10n";
import { ModelError } from "../agent/model/model.ts";

const DETAIL_CHARS = 400;

const OVERFLOW =
  /prompt is too long|context[ _](length|window|size|limit)|input token count.{0,40}exceeds|range of input length|too many (input )?tokens|maximum prompt length|token limit|超过.{0,12}(长度|上下文)/i;
const WINDOW_NAMED = [
  /maximum (?:context|prompt) length (?:is|of) (\d+)/i,
  /> (\d+) maximum/,
  /number of tokens allowed \(?(\d+)/i,
  /context (?:size|length|window) (?:of (?:only )?)?\(?(\d+) tokens/i,
  /range of input length should be \[1, ?(\d+)/i,
  /"n_ctx": ?(\d+)/,
];
const EMPTY_ACCOUNT = /insufficient[ _](quota|balance|credits)|credit balance|arrearage|billing_error|余额不足|欠费/i;
/** Qwen words its per-minute limit as OpenAI words an empty account. */
const PASSING_LIMIT = /allocated quota|Throttling|help\.aliyun\.com|alibabacloud\.com/i;
const BAD_KEY = /api[ _-]?key[ _](not valid|invalid|expired)|authentication_error/i;

export interface Refusal {
  /** Absent for an error in the middle of a stream. */
  status?: number;
  body: string;
  retryAfterMs?: number;
}

/** Sorts what an endpoint said into a kind of error, with the fix. */
export function explainRefusal(host: string, { status, body, retryAfterMs }: Refusal): ModelError {
  const detail = messageIn(body).replaceAll(/\s+/g, " ").trim().slice(0, DETAIL_CHARS) || `HTTP ${status}`;
  if (status === 402 || (EMPTY_ACCOUNT.test(body) && !PASSING_LIMIT.test(body))) {
    const message = l10n.t(
      "The account at {0} is out of credit. Top it up or choose another model. ({1})",
      host,
      detail,
    );
    return new ModelError("billing", message);
  }
  if (status === 401 || status === 403 || BAD_KEY.test(body)) {
    const message = l10n.t(
      "{0} refused the API key. Enter a key that may use this model; on the command line, set the provider's variable or TOKENFOLD_API_KEY. ({1})",
      host,
      detail,
    );
    return new ModelError("auth", message);
  }
  // No wait helps a request that is larger than the whole per-minute allowance.
  const isTooLarge = status === 413 || /request too large/i.test(body);
  if (!isTooLarge && (status === 429 || (status === undefined && /rate[ _]limit/i.test(body)))) {
    const message = l10n.t("{0} is limiting the rate. Wait, or set a tokens-per-minute limit. ({1})", host, detail);
    return new ModelError("rate-limit", message, { retryAfterMs: retryAfterMs ?? retryDelayIn(body) });
  }
  if (isTooLarge || OVERFLOW.test(body)) {
    const named = WINDOW_NAMED.map((pattern) => pattern.exec(body)?.[1]).find(Boolean);
    const message = l10n.t("The request is too large for {0}. Set a smaller context window. ({1})", host, detail);
    return new ModelError("overflow", message, { contextWindow: named ? Number(named) : undefined });
  }
  if (status === undefined || status === 408 || status >= 500) {
    const message = l10n.t("{0} failed to answer. Try again later. ({1})", host, detail);
    return new ModelError("server", message, { retryAfterMs });
  }
  const message =
    status === 404
      ? l10n.t("{0} has no such model or route. Check the model's name and the base URL. ({1})", host, detail)
      : /image|vision|multimodal/i.test(detail)
        ? l10n.t("{0} refused an image. Exclude it, or choose a model that reads images. ({1})", host, detail)
        : l10n.t("{0} refused the request. Check the provider and model settings. ({1})", host, detail);
  return new ModelError("request", message);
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
  if (/^(ECONNRESET|EPIPE|EAI_AGAIN|UND_ERR_SOCKET)$/.test(code)) {
    return new ModelError("cut", l10n.t("The connection to {0} broke off. Try again. ({1})", route, detail));
  }
  return new ModelError(
    "network",
    l10n.t("Cannot reach {0}. Check that the server is running, and the base URL and proxy. ({1})", route, detail),
  );
}

export function retryAfterOf(headers: Headers): number | undefined {
  const milliseconds = headers.get("retry-after-ms");
  const value = headers.get("retry-after") || "none";
  const delay = milliseconds ? Number(milliseconds) : Number(value) * 1000;
  const wait = Number.isNaN(delay) ? Date.parse(value) - Date.now() : delay;
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

/** Gemini gives the delay in the body. */
function retryDelayIn(body: string): number | undefined {
  const seconds = /"retryDelay": ?"([\d.]+)s"/.exec(body)?.[1];
  return seconds ? Number(seconds) * 1000 : undefined;
}

function messageIn(body: string): string {
  try {
    const { error, message } = JSON.parse(body) as { error?: string | { message?: unknown }; message?: unknown };
    const found = typeof error === "string" ? error : (error?.message ?? message);
    return typeof found === "string" ? found : body;
  } catch {
    return body;
  }
}
