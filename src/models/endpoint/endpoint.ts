import * as l10n from "@vscode/l10n";
import { ModelError } from "../../agent/model/model.ts";
import { findBillingUrl } from "../../agent/model/providers.ts";
import { explainNetworkFault, explainRefusal, type ErrorResponse, readRetryAfter } from "./failures.ts";
import type { ExtraHeaders } from "./headers.ts";
import { type JsonFields, mergeFields } from "../../json.ts";
import { abortAfter, explainSilence } from "./timeout.ts";

/** A fetch without timeouts of its own. `findProxy` lets an error message name the proxy. */
export type Fetch = ((url: string, init: RequestInit) => Promise<Response>) & {
  findProxy?: (url: URL) => string | undefined;
};

/** Shorter keys are placeholders for local servers. Redacting them would garble error messages. */
const SHORTEST_KEY = 4;

export interface EndpointOptions {
  key: string;
  /** The environment variable from which the command line reads the key. Absent in the editor. */
  keyVariable?: string;
  headers?: ExtraHeaders;
  /** Merged into the body of each request to the model. */
  extraBody?: JsonFields;
  send: Fetch;
  timeoutSeconds: number;
}

/** Sends every request to a provider. It keeps the key from other hosts, times out on silence and explains failures. */
export class Endpoint {
  readonly url: URL;
  readonly key: string;
  readonly #options: EndpointOptions;

  constructor(url: URL, options: EndpointOptions) {
    const { key } = options;
    if (!/^[ -~]*$/.test(key)) {
      throw new ModelError("auth", l10n.t("The API key holds a character that no key has. Copy and enter it again."), {
        fix: "key",
      });
    }
    this.url = url;
    this.key = key;
    this.#options = options;
  }

  /** The base URL without a query or a final slash. */
  get base(): string {
    return this.url.origin + this.url.pathname.replace(/\/$/, "");
  }

  get bearer(): Record<string, string> {
    return this.key ? { authorization: `Bearer ${this.key}` } : {};
  }

  /** Resolves only for a successful status. Both the request and its body stream fail with a `ModelError`. */
  readonly fetch = async (input: string | URL | Request, init: RequestInit = {}): Promise<Response> => {
    const url = new URL(input instanceof Request ? input.url : input);
    for (const [name, value] of this.url.searchParams) url.searchParams.set(name, value);
    const { send, timeoutSeconds } = this.#options;
    const silence = new AbortController();
    const signal = AbortSignal.any([silence.signal, ...(init.signal ? [init.signal] : [])]);
    const withTimeout = async <Result>(step: () => Promise<Result>): Promise<Result> => {
      const timer = abortAfter(timeoutSeconds, silence);
      try {
        return await step();
      } catch (error) {
        throw signal.aborted
          ? explainSilence(this.#describeRoute(), timeoutSeconds)
          : explainNetworkFault(this.#describeRoute(), error);
      } finally {
        clearTimeout(timer);
      }
    };

    const response = await withTimeout(() =>
      send(url.href, { ...init, headers: this.#buildHeaders(init), signal, redirect: "manual" }),
    );
    const { status, headers } = response;
    if (!response.ok) {
      const body = await withTimeout(() => response.text());
      throw status < 400
        ? this.#createRedirectError(headers)
        : this.createRefusalError({ status, body, retryAfterMs: readRetryAfter(headers) });
    }
    if (!response.body || headers.get("content-type")?.includes("html")) {
      silence.abort();
      throw this.createNotAnApiError();
    }
    const reader = response.body.getReader();
    const body = new ReadableStream<Uint8Array>({
      async pull(stream) {
        const chunk = await withTimeout(() => reader.read());
        if (chunk.done) stream.close();
        else stream.enqueue(chunk.value as Uint8Array);
      },
      cancel: () => reader.cancel(),
    });
    return new Response(body, { status, headers });
  };

  /**
   * Creates a fetch for the AI SDK that merges `changes`, and then the user's extra fields, into the request's body.
   */
  createSdkFetch(changes: (body: JsonFields) => JsonFields): Endpoint["fetch"] {
    return (input, init) => {
      const body = JSON.parse(init?.body as string) as JsonFields;
      return this.fetch(input, { ...init, body: this.#serialise(mergeFields(body, changes(body))) });
    };
  }

  /** Sends a request to the model. */
  post(path: string, body: object, signal: AbortSignal): Promise<Response> {
    const headers = { "content-type": "application/json", ...this.bearer };
    return this.fetch(this.base + path, { method: "POST", headers, body: this.#serialise(body), signal });
  }

  #redact(text: string): string {
    const secrets = [this.key, ...(this.#options.headers?.secrets ?? [])].filter(
      ({ length }) => length >= SHORTEST_KEY,
    );
    return secrets.reduce((rest, secret) => rest.replaceAll(secret, "[key]"), text);
  }

  createRefusalError(refusal: ErrorResponse): ModelError {
    const host = refusal.status === 407 ? this.#describeRoute() : this.url.host;
    const error = explainRefusal(host, { ...refusal, body: this.#redact(refusal.body) }, this.#options.keyVariable);
    if (error.details.fix === "billing" && !findBillingUrl(this.url)) error.details.fix = "model";
    return error;
  }

  createCutOffError(): ModelError {
    return new ModelError("cut", l10n.t("The reply from {0} was cut off before its end. Try again.", this.url.host));
  }

  createNotAnApiError(): ModelError {
    return new ModelError(
      "request",
      l10n.t(
        "{0} did not answer as this provider's API does. Check the provider and the base URL.",
        this.#describeRoute(),
      ),
      { fix: "model" },
    );
  }

  #serialise(body: object): string {
    // Strict parsers refuse half of a surrogate pair, which is the only character that JSON.stringify escapes this way.
    const text = JSON.stringify(mergeFields(body, this.#options.extraBody ?? {}));
    return text.replaceAll(/\\\\|\\ud[89a-f]../g, (escape) => (escape.length === 2 ? escape : "\ufffd"));
  }

  /**
   * The user's headers override ours. Empty values are dropped, because the SDKs send an empty key where there is none.
   */
  #buildHeaders(init: RequestInit): Record<string, string> {
    const headers = new Headers(init.headers);
    for (const [name, value] of Object.entries(this.#options.headers?.values ?? {})) headers.set(name, value);
    return Object.fromEntries([...headers].filter(([, value]) => value !== "" && value !== "Bearer"));
  }

  #describeRoute(): string {
    const proxy = this.#options.send.findProxy?.(this.url);
    // A proxy's address may hold a password.
    const name = proxy?.replace(/^(.*@|\w+:\/\/)/, "").replace(/\/$/, "");
    return name ? l10n.t("{0} (through the proxy {1})", this.url.host, name) : this.url.host;
  }

  #createRedirectError(headers: Headers): ModelError {
    const location = headers.get("location") ?? "";
    const target = URL.canParse(location, this.base) ? new URL(location, this.base).origin : "?";
    return new ModelError(
      "request",
      l10n.t(
        "{0} redirects to {1}, and your code and key are not sent on. If you trust that address, put it in the base URL.",
        this.url.host,
        target,
      ),
    );
  }
}
