import * as l10n from "@vscode/l10n";
import { ModelError } from "../agent/model/model.ts";
import { explainNetworkFault, explainRefusal, type Refusal, retryAfterOf } from "./failures.ts";
import { abortAfter, silentFor } from "./timeout.ts";

/** It must have no timeouts of its own. `proxyFor` lets an error name the proxy. */
export type Fetch = ((url: string, init: RequestInit) => Promise<Response>) & {
  proxyFor?: (url: URL) => string | undefined;
};

/** Blanking out a shorter placeholder, which local servers take for a key, would garble messages. */
const SHORTEST_KEY = 4;

/** The one way to a provider: it keeps the key on its host, watches for silence and explains every failure. */
export class Endpoint {
  readonly url: URL;
  readonly key: string;
  readonly #send: Fetch;
  readonly #timeoutSeconds: number;

  constructor(url: URL, key: string, send: Fetch, timeoutSeconds: number) {
    if (!/^[ -~]*$/.test(key)) {
      throw new ModelError("auth", l10n.t("The API key holds a character that no key has. Copy and enter it again."));
    }
    this.url = url;
    this.key = key;
    this.#send = send;
    this.#timeoutSeconds = timeoutSeconds;
  }

  /** Without a query or a final slash. */
  get base(): string {
    return this.url.origin + this.url.pathname.replace(/\/$/, "");
  }

  get bearer(): Record<string, string> {
    return this.key ? { authorization: `Bearer ${this.key}` } : {};
  }

  /** Resolves only with a success. It and its body fail with a `ModelError`. */
  readonly fetch = async (input: string | URL | Request, init: RequestInit = {}): Promise<Response> => {
    const url = new URL(input instanceof Request ? input.url : input);
    for (const [name, value] of this.url.searchParams) url.searchParams.set(name, value);
    const silence = new AbortController();
    const signal = AbortSignal.any([silence.signal, ...(init.signal ? [init.signal] : [])]);
    const watch = async <Result>(step: () => Promise<Result>): Promise<Result> => {
      const timer = abortAfter(this.#timeoutSeconds, silence);
      try {
        return await step();
      } catch (error) {
        throw signal.aborted
          ? silentFor(this.#route(), this.#timeoutSeconds)
          : explainNetworkFault(this.#route(), error);
      } finally {
        clearTimeout(timer);
      }
    };

    const response = await watch(() => this.#send(url.href, { ...init, signal, redirect: "manual" }));
    const { status, headers } = response;
    if (!response.ok) {
      const body = await watch(() => response.text());
      throw status < 400
        ? this.#redirected(headers)
        : this.refused({ status, body, retryAfterMs: retryAfterOf(headers) });
    }
    if (!response.body || headers.get("content-type")?.includes("html")) {
      silence.abort();
      throw this.notAnApi();
    }
    const reader = response.body.getReader();
    const body = new ReadableStream<Uint8Array>({
      async pull(stream) {
        const chunk = await watch(() => reader.read());
        if (chunk.done) stream.close();
        else stream.enqueue(chunk.value as Uint8Array);
      },
      cancel: () => reader.cancel(),
    });
    return new Response(body, { status, headers });
  };

  refused(refusal: Refusal): ModelError {
    const body = this.key.length < SHORTEST_KEY ? refusal.body : refusal.body.replaceAll(this.key, "[key]");
    return explainRefusal(refusal.status === 407 ? this.#route() : this.url.host, { ...refusal, body });
  }

  notAnApi(): ModelError {
    return new ModelError(
      "request",
      l10n.t("{0} did not answer as this provider's API does. Check the provider and the base URL.", this.#route()),
    );
  }

  #route(): string {
    const proxy = this.#send.proxyFor?.(this.url);
    // A proxy's address may hold a password.
    const name = proxy?.replace(/^(.*@|\w+:\/\/)/, "").replace(/\/$/, "");
    return name ? l10n.t("{0} (through the proxy {1})", this.url.host, name) : this.url.host;
  }

  #redirected(headers: Headers): ModelError {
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
