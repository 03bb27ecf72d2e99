import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { addAbortListener } from "node:events";
import type { McpServer } from "../../agent/settings.ts";
import { ToolError } from "../../agent/calls/tool.ts";
import type { CatalogEntry } from "./catalog.ts";
import type { Connection, ConnectionOptions } from "./connection.ts";

/** The user's servers, each started when it is first needed, and again after it has failed. */
export class Servers {
  readonly names: string[];
  readonly #servers: Map<string, McpServer>;
  readonly #options: ConnectionOptions;
  readonly #connections = new Map<string, Connection>();
  #isClosed = false;

  constructor(servers: Record<string, McpServer>, options: ConnectionOptions) {
    this.#servers = new Map(Object.entries(servers));
    this.#options = options;
    this.names = [...this.#servers.keys()].sort();
  }

  /** Rejects once `signal` is aborted, while the server goes on starting. */
  async catalogOf(name: string, signal: AbortSignal): Promise<CatalogEntry[]> {
    signal.throwIfAborted();
    const listed = this.#toolsOf(name);
    const tools = await new Promise<Tool[]>((resolve, reject) => {
      const listener = addAbortListener(signal, () => reject(signal.reason));
      void listed.then(resolve, reject).finally(() => listener[Symbol.dispose]());
    });
    return tools.map((tool) => ({ name: `${name}/${tool.name}`, tool }));
  }

  async connectionTo(name: string): Promise<Connection> {
    const { Connection } = await import("./connection.ts");
    const server = this.#servers.get(name);
    if (!server || this.#isClosed) throw new ToolError(`MCP server ${name} is no longer set.`);
    const last = this.#connections.get(name);
    const connection = last && !last.isClosed ? last : new Connection(name, server, this.#options);
    this.#connections.set(name, connection);
    return connection;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#connections.values()].map((connection) => connection.close()));
  }

  /** A session that worked before may only have lapsed, so it gets a second try on a new one. */
  async #toolsOf(name: string): Promise<Tool[]> {
    const connection = await this.connectionTo(name);
    try {
      return await connection.tools();
    } catch (error) {
      if (!connection.hasAnswered) throw error;
      return (await this.connectionTo(name)).tools();
    }
  }
}
