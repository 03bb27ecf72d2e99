import {
  auth,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthClientInformationMixed,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type OAuthTokens,
} from "@modelcontextprotocol/client";
import * as l10n from "@vscode/l10n";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { McpSignIn, RemoteMcpServer } from "../../agent/settings.ts";
import { describeError } from "../../errors.ts";
import { parseJson } from "../../json.ts";
import { LIMITS } from "../../limits.ts";
import { unlessAborted } from "../../waiting.ts";

interface Saved {
  /** The port of the callback that `client` was registered with. */
  port?: number;
  client?: OAuthClientInformationMixed;
  tokens?: OAuthTokens;
}

/** Where the browser comes back to after a sign-in. */
interface SignInCallback {
  port: number;
  url: string;
  /** Only a request that carries this random value is accepted. */
  state: string;
  /** The authorization code and who issued it. Rejects where the user refused, or `signal` was aborted first. */
  answer: Promise<{ authorizationCode: string; iss?: string }>;
  close(): void;
}

/** One server's sign-in. It outlasts a connection, since the user may take longer than a request waits. */
export class OAuth {
  readonly #name: string;
  readonly #server: RemoteMcpServer;
  readonly #signIn: McpSignIn;
  readonly #send: FetchLike;
  readonly #closed = new AbortController();
  #running?: Promise<void>;

  constructor(name: string, server: RemoteMcpServer, signIn: McpSignIn, send: FetchLike) {
    this.#name = name;
    this.#server = server;
    this.#signIn = signIn;
    this.#send = send;
  }

  get isUnderWay(): boolean {
    return this.#running !== undefined;
  }

  /** Sends a request with the saved token. If a POST is refused as unauthorised, gets a new token and retries once. */
  readonly fetch: FetchLike = async (url, init) => {
    const send = async (): Promise<Response> => {
      const headers = new Headers(init?.headers);
      const { tokens } = await this.#readSaved();
      if (tokens) headers.set("authorization", `Bearer ${tokens.access_token}`);
      return this.#send(url, { ...init, headers });
    };
    const response = await send();
    const lacksScope = response.status === 403 && extractWWWAuthenticateParams(response).error === "insufficient_scope";
    if (init?.method !== "POST" || (response.status !== 401 && !lacksScope)) return response;
    await response.body?.cancel();
    await (this.#running ??= this.#authorize(response).finally(() => (this.#running = undefined)));
    return send();
  };

  close(): void {
    this.#closed.abort();
  }

  async #readSaved(): Promise<Saved> {
    return (parseJson((await this.#signIn.read(this.#server.url)) ?? "") ?? {}) as Saved;
  }

  async #authorize(refusal: Response): Promise<void> {
    const signal = AbortSignal.any([this.#closed.signal, AbortSignal.timeout(LIMITS.mcpSignInSeconds * 1000)]);
    const saved = await this.#readSaved();
    // A renewed token would have no more rights than the old one.
    if (refusal.status === 403) saved.tokens = undefined;
    const callback = await listenForCallback(this.#server.oauth?.callbackPort ?? saved.port ?? 0, signal);
    const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(refusal);
    const fetchFn: FetchLike = (url, init) => this.#send(url, { ...init, signal });
    const options = { serverUrl: this.#server.url, resourceMetadataUrl, scope, fetchFn };
    try {
      const url = (await this.#signIn.forward?.(callback.url)) ?? callback.url;
      const provider = this.#createProvider(saved, { ...callback, url }, signal);
      if ((await auth(provider, options)) === "REDIRECT") {
        await auth(provider, { ...options, ...(await callback.answer) });
      }
    } catch (error) {
      const text = l10n.t("It asks for a sign-in (HTTP {0}), which failed: {1}", refusal.status, describeError(error));
      throw new Error(text);
    } finally {
      callback.close();
    }
  }

  #createProvider(saved: Saved, callback: SignInCallback, signal: AbortSignal): OAuthClientProvider {
    const { url, oauth } = this.#server;
    const save = (change: Saved): Promise<void> =>
      this.#signIn.write(url, JSON.stringify(Object.assign(saved, change)));
    const own = oauth?.clientId ? { client_id: oauth.clientId, client_secret: oauth.clientSecret } : undefined;
    const fitsCallback = (): boolean =>
      (saved.client as { redirect_uris?: string[] } | undefined)?.redirect_uris?.includes(callback.url) ??
      saved.port === callback.port;
    let verifier = "";
    let discovered: OAuthDiscoveryState | undefined;
    return {
      redirectUrl: callback.url,
      clientMetadata: {
        client_name: "Tokenfold",
        redirect_uris: [callback.url],
        grant_types: ["authorization_code", "refresh_token"],
        response_types: ["code"],
        token_endpoint_auth_method: "none",
      },
      state: () => callback.state,
      clientInformation: (context) =>
        own ? { ...own, issuer: context?.issuer } : fitsCallback() || saved.tokens ? saved.client : undefined,
      saveClientInformation: (client) => (own ? undefined : save({ client, port: callback.port })),
      tokens: () => saved.tokens,
      saveTokens: (tokens) => save({ tokens }),
      invalidateCredentials: (scope) =>
        save(scope === "tokens" ? { tokens: undefined } : { tokens: undefined, client: undefined }),
      saveCodeVerifier: (given) => void (verifier = given),
      codeVerifier: () => verifier,
      // The library uses the discovery state to check that the code goes back to the server that issued it.
      saveDiscoveryState: (state) => void (discovered = state),
      discoveryState: () => discovered,
      redirectToAuthorization: async (page) => {
        if (!/^https?:$/.test(page.protocol)) throw new Error(l10n.t("Its sign-in page is no web address."));
        const isShown = await unlessAborted(this.#signIn.show(this.#name, page), signal);
        if (!isShown) throw new Error(l10n.t("The user did not sign in."));
      },
    };
  }
}

/** Listens on loopback: on `port` if that is free, else on any. */
async function listenForCallback(port: number, signal: AbortSignal): Promise<SignInCallback> {
  const state = randomUUID();
  const server = createServer();
  const answer: SignInCallback["answer"] = new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(new Error(l10n.t("The sign-in was not finished in time."))));
    server.on("request", (request, response) => {
      const query = new URLSearchParams(request.url?.split("?")[1]);
      if (query.get("state") !== state) return void response.writeHead(404).end();
      const given = query.get("code");
      response.writeHead(200, { "content-type": "text/plain; charset=utf-8", connection: "close" });
      response.end(l10n.t("Tokenfold has the answer. You can close this tab."));
      if (given) resolve({ authorizationCode: given, iss: query.get("iss") ?? undefined });
      else reject(new Error(query.get("error_description") ?? query.get("error") ?? "no code"));
    });
  });
  // If the token is refreshed without the browser, nothing awaits this promise, so its rejection is handled here.
  answer.catch(() => undefined);
  const listen = (on: number): Promise<unknown> => once(server.listen(on, "127.0.0.1"), "listening");
  await listen(port).catch(() => listen(0));
  const { port: bound } = server.address() as AddressInfo;
  return { port: bound, url: `http://127.0.0.1:${bound}/callback`, state, answer, close: () => void server.close() };
}
