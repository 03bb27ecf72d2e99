import { randomUUID } from "node:crypto";
import { rmdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Files } from "../files/files.ts";
import type { McpSignIn, Rights, Settings } from "../agent/settings.ts";
import type { Toolbox } from "../agent/calls/toolbox.ts";
import type { WorkspaceCopy } from "../changes/copy/workspace-copy.ts";
import type { Shaper } from "../context/index.ts";
import type { Store } from "../conversation/store.ts";
import type { Fetch } from "../models/endpoint/endpoint.ts";
import type { AfterWrite } from "../tools/files/changer.ts";
import { connectMcp } from "../tools/mcp/index.ts";
import { recallTool } from "../tools/recall.ts";
import { Secrets } from "../tools/secrets/secrets.ts";
import { createToolbox } from "../tools/toolbox.ts";

export interface ToolOptions {
  store: Store;
  roots: string[];
  /** The absolute path of dist/. */
  assets: string;
  shaper: Shaper;
  settings: () => Settings;
  files?: Files;
  afterWrite?: AfterWrite;
  /** By default, requests go through the proxy that the environment names. */
  fetch?: Fetch;
  mcpSignIn?: McpSignIn;
  /** An id for the conversation, which names its scratch folder and tags its commands' processes. */
  owner?: string;
  /** Present where `roots` are a copy of the user's workspace. */
  copy?: WorkspaceCopy;
  onBackground?: (running: string[]) => void;
}

export function locateScratch(owner: string): string {
  return join(tmpdir(), `tokenfold-${owner}`);
}

/** A session's tools: the workspace's, `recall`, and those of the MCP servers in the present settings. */
export class SessionTools {
  readonly secrets: Secrets;
  readonly #options: ToolOptions;
  readonly #scratch: string;
  #workspace?: Toolbox;
  #fetch?: Fetch;
  #mcp?: { servers: Settings["mcpServers"]; connection: ReturnType<typeof connectMcp> };

  constructor(options: ToolOptions) {
    this.#options = options;
    this.secrets = new Secrets(options.roots, options.store.dir, () => listVariables(this.#mcp?.servers ?? {}));
    this.#scratch = locateScratch(options.owner ?? randomUUID());
  }

  /** Starts nothing unless the settings can be read, which they cannot in an untrusted workspace. */
  toolbox(): Toolbox {
    const { store, roots, assets, shaper, settings, files, onBackground } = this.#options;
    const { mcpServers: servers } = settings();
    const rights = (): Rights => settings().rights;
    this.#workspace ??= createToolbox({
      roots,
      scratch: this.#scratch,
      storeDir: store.dir,
      assets,
      shaper,
      files,
      afterWrite: this.#options.afterWrite,
      fetch: (url, init) => this.#send(url, init),
      secrets: this.secrets,
      owner: this.#options.owner,
      copy: this.#options.copy,
      onBackground,
      rights,
      settings,
    });
    if (!this.#mcp || !isDeepStrictEqual(this.#mcp.servers, servers)) {
      void this.#mcp?.connection.close();
      this.#mcp = {
        servers,
        connection: connectMcp({
          servers,
          rights,
          cwd: roots[0] ?? process.cwd(),
          fetch: (url, init) => this.#send(url, init),
          signIn: this.#options.mcpSignIn,
          takesFreeObjects: () => !isGemini(settings().model),
        }),
      };
    }
    const recall = recallTool(async (id) => (await store.read(id)).events);
    return { ...this.#workspace, tools: [...this.#workspace.tools, recall, ...this.#mcp.connection.tools()] };
  }

  backgroundOutput(name: string): string {
    return this.#workspace?.backgroundOutput(name) ?? "";
  }

  async stopBackground(name?: string): Promise<void> {
    await this.#workspace?.stopBackground(name);
  }

  async close(): Promise<void> {
    await this.#mcp?.connection.close();
    // Files in it stay for a resumed conversation, until the system clears its temporary folder.
    await rmdir(this.#scratch).catch(() => undefined);
  }

  async #send(url: string, init: RequestInit): Promise<Response> {
    this.#fetch ??=
      this.#options.fetch ??
      (await import("../models/endpoint/environment-fetch.ts")).createEnvironmentFetch(process.env);
    return this.#fetch(url, init);
  }
}

/** Lists each MCP server's headers or environment for masking, since a server may print the credentials in them. */
function listVariables(servers: Settings["mcpServers"]): Record<string, string>[] {
  return Object.values(servers).map((server) => ("url" in server ? server.headers : server.env) ?? {});
}

/** The name is checked too, since a gateway may serve Gemini under another provider. */
function isGemini({ provider, model }: Settings["model"]): boolean {
  return provider === "gemini" || /gemini/i.test(model);
}
