import {
  Client,
  type FetchLike,
  ProtocolError,
  ProtocolErrorCode,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type Tool,
} from "@modelcontextprotocol/client";
import * as l10n from "@vscode/l10n";
import manifest from "../../../package.json" with { type: "json" };
import type { McpServer } from "../../agent/settings.ts";
import { type ToolContext, ToolError } from "../../agent/calls/tool.ts";
import { describeError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { callResult, createServerError, explainStatus, type McpCallResult, type McpTool, toolPage } from "./answers.ts";
import type { OAuth } from "./oauth.ts";
import { type McpLink, reachRemoteServer, startLocalServer } from "./transports.ts";

const SHORTEST_SECRET = 8;

export interface ConnectionOptions {
  fetch: FetchLike;
  oauth?: OAuth;
  /** How long a call may stay silent. */
  timeoutSeconds: number;
  /** These values are removed from error messages. */
  secrets: string[];
}

/** One session with one server. Failures are `ToolError`s; after one that ends the session, `isClosed` is true. */
export class McpConnection {
  readonly #name: string;
  readonly #server: McpServer;
  readonly #options: ConnectionOptions;
  readonly #connected: Promise<void>;
  #client!: Client;
  #link?: McpLink;
  #closing?: Promise<void>;
  #hasAnswered = false;

  constructor(name: string, server: McpServer, options: ConnectionOptions) {
    this.#name = name;
    this.#server = server;
    this.#options = options;
    this.#connected = this.#connect();
  }

  get isClosed(): boolean {
    return this.#closing !== undefined;
  }

  /** Whether it has listed its tools before. */
  get hasAnswered(): boolean {
    return this.#hasAnswered;
  }

  /** How the server wants its tools to be used. */
  get instructions(): string | undefined {
    return this.#client.getInstructions();
  }

  /** Lists the tools again on each call, since a server's tools may change. */
  async tools(): Promise<McpTool[]> {
    try {
      await this.#connected;
      const tools = await this.#list().catch((error: unknown) => {
        // Some servers have tools without declaring so, which is why all are asked.
        if (error instanceof ProtocolError && !this.#client.getServerCapabilities()?.tools) return [];
        throw error;
      });
      this.#hasAnswered = true;
      return tools;
    } catch (error) {
      await this.close();
      throw this.#explain(error);
    }
  }

  async call(
    { name, inputSchema }: McpTool,
    args: Record<string, unknown>,
    context: ToolContext,
  ): Promise<McpCallResult> {
    const options: RequestOptions = {
      // The SDK never removes its listener, so it gets a derived signal. The run's own would cancel finished calls.
      signal: AbortSignal.any([context.signal]),
      timeout: this.#options.timeoutSeconds * 1000,
      resetTimeoutOnProgress: true,
      onprogress: ({ progress, total, message }) => context.onOutput(`${message ?? `${progress}/${total ?? "?"}`}\n`),
    };
    try {
      const params = { name, arguments: args };
      // The current protocol version repeats some arguments in HTTP headers, which only `callTool` does.
      if (this.#client.getProtocolEra() === "modern") {
        const toolDefinition = { name, inputSchema } as Tool;
        return callResult.parse(await this.#client.callTool(params, { ...options, toolDefinition }));
      }
      return await this.#client.request({ method: "tools/call", params }, callResult, options);
    } catch (error) {
      const isUsable =
        error instanceof ProtocolError || hasCode(error, SdkErrorCode.RequestTimeout) || context.signal.aborted;
      // A call that waits for a sign-in must not go out once it has been given up.
      if (!isUsable || this.#options.oauth?.isUnderWay) await this.close();
      context.signal.throwIfAborted();
      throw this.#explain(error);
    }
  }

  close(): Promise<void> {
    this.#closing ??= (async () => {
      await this.#link?.end();
      await this.#link?.transport.close();
    })();
    return this.#closing;
  }

  /**
   * Protocol versions from 2026-07-28 on are negotiated by a probe request, and earlier ones by a handshake. A local
   * server gets the handshake first, because many older ones exit or hang on a probe. A remote one is probed first.
   */
  async #connect(): Promise<void> {
    const isRemote = "url" in this.#server;
    try {
      await this.#open(isRemote ? "auto" : "legacy");
    } catch (error) {
      const failedAtProbe = error instanceof SdkHttpError && error.code === SdkErrorCode.EraNegotiationFailed;
      if (!(isRemote ? failedAtProbe : error instanceof ProtocolError)) throw error;
      await this.#link?.end();
      if (this.isClosed) throw error;
      await this.#open(isRemote ? "legacy" : "auto");
    }
    this.#client.onclose = () => queueMicrotask(() => void this.close());
  }

  async #open(mode: "auto" | "legacy"): Promise<void> {
    const [server, { oauth, fetch }] = [this.#server, this.#options];
    this.#client = new Client({ name: manifest.name, version: manifest.version }, { versionNegotiation: { mode } });
    this.#link = "url" in server ? reachRemoteServer(server, oauth?.fetch ?? fetch) : startLocalServer(server);
    await this.#client.connect(this.#link.transport, { timeout: LIMITS.mcpStartSeconds * 1000 });
  }

  async #list(): Promise<McpTool[]> {
    const tools = new Map<string, McpTool>();
    const seenCursors = new Set<string | undefined>();
    const options = { timeout: LIMITS.mcpStartSeconds * 1000 };
    for (let cursor: string | undefined; !seenCursors.has(cursor) && seenCursors.size < LIMITS.mcpToolPages;) {
      seenCursors.add(cursor);
      const page = await this.#client
        .request({ method: "tools/list", params: { cursor } }, toolPage, options)
        .catch((error: unknown) => {
          // Some servers end their last page with a cursor that they then refuse.
          if (tools.size === 0 || !hasCode(error, ProtocolErrorCode.InvalidParams)) throw error;
          return toolPage.parse({});
        });
      for (const tool of page.tools) if (tool && !tools.has(tool.name)) tools.set(tool.name, tool);
      cursor = page.nextCursor || undefined;
    }
    return [...tools.values()];
  }

  #explain(error: unknown): ToolError {
    const message = describeError(error).replace(/^Version negotiation (probe )?failed: /, "");
    const cause = findRootCause((error as Error).cause);
    const name = this.#name;
    if (this.#options.oauth?.isUnderWay) {
      const text = l10n.t("The MCP server {0} waits for you to sign in.", name);
      return new ToolError(`MCP server ${name} waits for the user to sign in.`, "timeout", { text });
    }
    if (hasCode(error, SdkErrorCode.RequestTimeout)) {
      const text = l10n.t("The MCP server {0} did not answer in time.", name);
      return new ToolError(`MCP server ${name} did not answer in time. Effects unknown.`, "timeout", { text });
    }
    const status = error instanceof SdkHttpError ? error.status : undefined;
    const details = [
      status && !message.includes(`${status}`) ? `${message} (HTTP ${status})` : message,
      message.includes(cause) ? "" : cause,
      this.isClosed ? this.#link?.readCloseReason() : "",
      this.#hasAnswered ? "" : explainStatus(status),
    ];
    return createServerError(name, this.#hideSecrets(details.filter(Boolean).join("\n")));
  }

  #hideSecrets(text: string): string {
    const server = this.#server;
    const values =
      "url" in server ? [server.url, ...Object.values(server.headers ?? {})] : Object.values(server.env ?? {});
    const secrets = values.flatMap((value) => value.split(" ")).filter((word) => word.length >= SHORTEST_SECRET);
    return [...this.#options.secrets.filter(Boolean), ...secrets].reduce(
      (rest, secret) => rest.replaceAll(secret, "[hidden]"),
      text,
    );
  }
}

function hasCode(error: unknown, code: SdkErrorCode | number): boolean {
  return (error instanceof SdkError || error instanceof ProtocolError) && error.code === code;
}

function findRootCause(cause: unknown): string {
  return cause instanceof Error ? findRootCause(cause.cause) || cause.message : "";
}
