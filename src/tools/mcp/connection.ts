import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js";
import { type CallToolResult, ErrorCode, McpError, type Tool } from "@modelcontextprotocol/sdk/types.js";
import manifest from "../../../package.json" with { type: "json" };
import type { McpServer } from "../../agent/settings.ts";
import { type ToolContext, ToolError } from "../../agent/calls/tool.ts";
import { LIMITS } from "../../limits.ts";
import { type Link, linkTo } from "./transport.ts";

const SHORTEST_SECRET = 8;

export interface ConnectionOptions {
  cwd: string;
  /** How long a call may stay silent. */
  timeoutSeconds: number;
}

/** One session with one server. Failures are `ToolError`s; after one that ends the session, `isClosed` is true. */
export class Connection {
  readonly #name: string;
  readonly #server: McpServer;
  readonly #options: ConnectionOptions;
  readonly #client = new Client({ name: manifest.name, version: manifest.version });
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

  /** Asked anew each time, since a server's tools may change. */
  async tools(): Promise<Tool[]> {
    try {
      await this.#connected;
      if (!this.#client.getServerCapabilities()?.tools) return [];
      const tools: Tool[] = [];
      let cursor: string | undefined;
      for (let pages = 0; pages === 0 || (cursor && pages < LIMITS.mcpToolPages); pages++) {
        const page = await this.#client.listTools({ cursor }, { timeout: LIMITS.mcpStartSeconds * 1000 });
        tools.push(...page.tools);
        cursor = page.nextCursor;
      }
      this.#hasAnswered = true;
      return tools;
    } catch (error) {
      await this.close();
      throw this.#explain(error);
    }
  }

  async call(name: string, args: Record<string, unknown>, context: ToolContext): Promise<CallToolResult> {
    const options: RequestOptions = {
      // The SDK never lets go of a signal, and would cancel finished calls with the run's.
      signal: AbortSignal.any([context.signal]),
      timeout: this.#options.timeoutSeconds * 1000,
      resetTimeoutOnProgress: true,
      onprogress: ({ progress, total, message }) => context.onOutput(`${message ?? `${progress}/${total ?? "?"}`}\n`),
    };
    try {
      return (await this.#client.callTool({ name, arguments: args }, undefined, options)) as CallToolResult;
    } catch (error) {
      context.signal.throwIfAborted();
      if (!(error instanceof McpError)) await this.close();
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
    this.#link = linkTo(this.#server, this.#options.cwd);
    await this.#client.connect(this.#link.transport, { timeout: LIMITS.mcpStartSeconds * 1000 });
  }

  /** The SDK leaves a call whose stream broke waiting, in case the server is there to resume it. */
  async #closeIfGone(): Promise<void> {
    if (this.isClosed) return;
    await this.#client.ping().catch((error) => (error instanceof McpError ? undefined : this.close()));
  }

  #explain(error: unknown): ToolError {
    const { message, cause, code } = error as Error & { code?: unknown };
    if (code === ErrorCode.RequestTimeout) {
      return new ToolError(`MCP server ${this.#name} did not answer in time. Effects unknown.`, "timeout");
    }
    const status = typeof code === "number" && code >= 400 ? ` (HTTP ${code})` : "";
    const details = [
      message + status,
      cause instanceof Error ? cause.message : "",
      this.isClosed ? this.#link?.lastWords() : "",
    ];
    const text = `MCP server ${this.#name} failed: ${details.filter(Boolean).join("\n")}`;
    return new ToolError(this.#withoutSecrets(text));
  }

  #withoutSecrets(text: string): string {
    const server = this.#server;
    const values =
      "url" in server ? [server.url, ...Object.values(server.headers ?? {})] : Object.values(server.env ?? {});
    const secrets = values.flatMap((value) => value.split(" ")).filter((word) => word.length >= SHORTEST_SECRET);
    return secrets.reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), text);
  }
}
