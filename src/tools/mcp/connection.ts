import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import * as l10n from "@vscode/l10n";
import manifest from "../../../package.json" with { type: "json" };
import type { McpServer } from "../../agent/settings.ts";
import { type ToolContext, ToolError } from "../../agent/calls/tool.ts";
import { LIMITS } from "../../limits.ts";
import { type CallResult, callResult, type McpTool, toolPage } from "./answers.ts";
import { NegotiatingClient } from "./client.ts";
import { hintFor, serverFailure } from "./failure.ts";
import { overHttp } from "./http.ts";
import type { Link } from "./link.ts";
import type { OAuth } from "./oauth.ts";
import { overStdio } from "./stdio.ts";

const SHORTEST_SECRET = 8;

export interface ConnectionOptions {
  fetch: FetchLike;
  oauth?: OAuth;
  /** How long a call may stay silent. */
  timeoutSeconds: number;
  /** What no error may show, wherever in the server it was filled in. */
  secrets: string[];
}

/** One session with one server. Failures are `ToolError`s; after one that ends the session, `isClosed` is true. */
export class Connection {
  readonly #name: string;
  readonly #server: McpServer;
  readonly #options: ConnectionOptions;
  readonly #client = new NegotiatingClient({ name: manifest.name, version: manifest.version });
  readonly #connected: Promise<void>;
  #link?: Link;
  #closing?: Promise<void>;
  #hasAnswered = false;

  constructor(name: string, server: McpServer, options: ConnectionOptions) {
    this.#name = name;
    this.#server = server;
    this.#options = options;
    this.#client.onclose = () => queueMicrotask(() => void this.close());
    this.#client.onerror = ({ message }) => {
      if (message.startsWith("SSE stream disconnected")) void this.#closeIfGone();
    };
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

  /** Asked anew each time, since a server's tools may change. */
  async tools(): Promise<McpTool[]> {
    try {
      await this.#connected;
      const tools = await this.#list().catch((error: unknown) => {
        // Some servers have tools without declaring so, which is why all are asked.
        if (error instanceof McpError && !this.#client.getServerCapabilities()?.tools) return [];
        throw error;
      });
      this.#hasAnswered = true;
      return tools;
    } catch (error) {
      await this.close();
      throw this.#explain(error);
    }
  }

  async call(name: string, args: Record<string, unknown>, context: ToolContext): Promise<CallResult> {
    const options: RequestOptions = {
      // The SDK never lets go of a signal, and would cancel finished calls with the run's.
      signal: AbortSignal.any([context.signal]),
      timeout: this.#options.timeoutSeconds * 1000,
      resetTimeoutOnProgress: true,
      onprogress: ({ progress, total, message }) => context.onOutput(`${message ?? `${progress}/${total ?? "?"}`}\n`),
    };
    try {
      return await this.#client.request(
        { method: "tools/call", params: { name, arguments: args } },
        callResult,
        options,
      );
    } catch (error) {
      // A call that waits for a sign-in must not go out once it has been given up.
      if (!(error instanceof McpError || context.signal.aborted) || this.#options.oauth?.isUnderWay) await this.close();
      context.signal.throwIfAborted();
      throw this.#explain(error);
    }
  }

  close(): Promise<void> {
    this.#closing ??= (async () => {
      await this.#link?.end();
      await this.#client.close();
    })();
    return this.#closing;
  }

  async #connect(): Promise<void> {
    const [server, { oauth, fetch }] = [this.#server, this.#options];
    this.#link = "url" in server ? overHttp(server, oauth?.fetch ?? fetch) : overStdio(server);
    await this.#client.connect(this.#link.transport, { timeout: LIMITS.mcpStartSeconds * 1000 });
  }

  async #list(): Promise<McpTool[]> {
    const tools = new Map<string, McpTool>();
    const asked = new Set<string | undefined>();
    const options = { timeout: LIMITS.mcpStartSeconds * 1000 };
    for (let cursor: string | undefined; !asked.has(cursor) && asked.size < LIMITS.mcpToolPages;) {
      asked.add(cursor);
      const page = await this.#client
        .request({ method: "tools/list", params: { cursor } }, toolPage, options)
        .catch((error: unknown) => {
          // Some servers end their last page with a cursor that they then refuse.
          if (tools.size === 0 || (error as McpError).code !== ErrorCode.InvalidParams) throw error;
          return toolPage.parse({});
        });
      for (const tool of page.tools) if (tool && !tools.has(tool.name)) tools.set(tool.name, tool);
      cursor = page.nextCursor || undefined;
    }
    return [...tools.values()];
  }

  /** The SDK leaves a call whose stream broke waiting, in case the server is there to resume it. */
  async #closeIfGone(): Promise<void> {
    if (this.isClosed) return;
    await this.#client.ping().catch((error) => (error instanceof McpError ? undefined : this.close()));
  }

  #explain(error: unknown): ToolError {
    const { message, cause, code } = error as Error & { code?: unknown };
    const name = this.#name;
    if (this.#options.oauth?.isUnderWay) {
      const text = l10n.t("The MCP server {0} waits for you to sign in.", name);
      return new ToolError(`MCP server ${name} waits for the user to sign in.`, "timeout", { text });
    }
    if (code === ErrorCode.RequestTimeout) {
      const text = l10n.t("The MCP server {0} did not answer in time.", name);
      return new ToolError(`MCP server ${name} did not answer in time. Effects unknown.`, "timeout", { text });
    }
    const status = typeof code === "number" && code >= 400 ? ` (HTTP ${code})` : "";
    const details = [
      message + status,
      cause instanceof Error ? cause.message : "",
      this.isClosed ? this.#link?.lastWords() : "",
      this.#hasAnswered ? "" : hintFor(code),
    ];
    return serverFailure(name, this.#withoutSecrets(details.filter(Boolean).join("\n")));
  }

  #withoutSecrets(text: string): string {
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
