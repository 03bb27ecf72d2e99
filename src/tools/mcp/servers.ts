import type { FetchLike } from "@modelcontextprotocol/client";
import { ToolError } from "../../agent/calls/tool.ts";
import type { McpServer, McpSignIn } from "../../agent/settings.ts";
import { describeError } from "../../errors.ts";
import { unlessAborted } from "../../waiting.ts";
import { createServerError, type McpTool } from "./answers.ts";
import type { CatalogEntry } from "./catalog.ts";
import type { McpConnection } from "./connection.ts";
import type { OAuth } from "./oauth.ts";
import { readEnteredInputs, resolveServer } from "../../agent/mcp-variables.ts";

const DEFAULT_TIMEOUT_SECONDS = 120;

export interface McpServersOptions {
  /** The workspace's first folder. */
  cwd: string;
  /** How long a call may stay silent. */
  timeoutSeconds?: number;
  /** Reaches remote servers, through the user's proxy. */
  fetch: (url: string, init: RequestInit) => Promise<Response>;
  /** Absent where no user is there to sign in. */
  signIn?: McpSignIn;
}

/** The user's servers, each started when it is first needed, and again after it has failed. */
export class McpServers {
  readonly names: string[];
  readonly #servers: Map<string, McpServer>;
  readonly #options: McpServersOptions;
  readonly #connections = new Map<string, McpConnection>();
  readonly #signIns = new Map<string, OAuth>();
  #isClosed = false;

  constructor(servers: Record<string, McpServer>, options: McpServersOptions) {
    this.#servers = new Map(Object.entries(servers));
    this.#options = options;
    this.names = [...this.#servers.keys()].sort();
  }

  /** Rejects once `signal` is aborted, while the server goes on starting. */
  async loadCatalog(name: string, signal: AbortSignal): Promise<CatalogEntry[]> {
    signal.throwIfAborted();
    const tools = await unlessAborted(this.#fetchTools(name), signal);
    return tools.map((tool) => ({ name: `${name}/${tool.name}`, description: tool.description, tool }));
  }

  /** Known only while the server is connected. */
  getInstructions(name: string): string | undefined {
    return this.#connections.get(name)?.instructions;
  }

  async connect(name: string): Promise<McpConnection> {
    const [{ McpConnection }, { OAuth }] = await Promise.all([import("./connection.ts"), import("./oauth.ts")]);
    const open = this.#findOpen(name);
    if (open) return open;
    const configured = this.#servers.get(name);
    const entered = configured ? await readEnteredInputs(name, configured, this.#options.signIn) : {};
    // Another call may have connected while the inputs were read.
    const opened = this.#findOpen(name);
    if (opened) return opened;
    const server = this.#resolveServer(name, entered);
    const { signIn, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = this.#options;
    const fetch = adaptFetch(this.#options.fetch);
    if (signIn && "url" in server && !this.#signIns.has(name)) {
      const hasToken = Object.keys(server.headers ?? {}).some((header) => header.toLowerCase() === "authorization");
      if (!hasToken) this.#signIns.set(name, new OAuth(name, server, signIn, fetch));
    }
    const connection = new McpConnection(name, server, {
      timeoutSeconds,
      fetch,
      oauth: this.#signIns.get(name),
      secrets: Object.values(entered),
    });
    this.#connections.set(name, connection);
    return connection;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const oauth of this.#signIns.values()) oauth.close();
    await Promise.all([...this.#connections.values()].map((connection) => connection.close()));
  }

  #findOpen(name: string): McpConnection | undefined {
    const last = this.#connections.get(name);
    return last?.isClosed ? undefined : last;
  }

  #resolveServer(name: string, entered: Record<string, string>): McpServer {
    const server = this.#servers.get(name);
    if (!server || this.#isClosed) throw new ToolError(`MCP server ${name} is no longer set.`);
    try {
      return resolveServer(server, this.#options.cwd, { ...process.env, ...entered });
    } catch (error) {
      throw createServerError(name, describeError(error));
    }
  }

  /** A session that worked before may only have lapsed, so it gets a second try on a new one. */
  async #fetchTools(name: string): Promise<McpTool[]> {
    const connection = await this.connect(name);
    try {
      return await connection.tools();
    } catch (error) {
      if (!connection.hasAnswered) throw error;
      return (await this.connect(name)).tools();
    }
  }
}

/** The SDK sends forms as objects, and recognises only this runtime's own `Response`. */
function adaptFetch(send: McpServersOptions["fetch"]): FetchLike {
  return async (url, { body, ...init } = {}) => {
    const response = await send(String(url), { ...init, body: body instanceof URLSearchParams ? String(body) : body });
    return new Response(response.body, response);
  };
}
