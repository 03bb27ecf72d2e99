import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike, Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import * as l10n from "@vscode/l10n";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import type { Readable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import type { LocalMcpServer, McpServer, RemoteMcpServer } from "../../agent/settings.ts";
import { LIMITS } from "../../limits.ts";
import { endProcesses, TAG_VARIABLE } from "../commands/processes.ts";

const STDERR_CHARS = 2000;
const GOODBYE_MS = 1000;
/** Beyond the few that the SDK passes on. A launcher such as npx needs them behind a proxy. */
const NETWORK_VARIABLES = /^((https?|all|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR))$/i;
const TOO_LARGE = `It sent more than ${LIMITS.outputBytes / 2 ** 20} MB at once. Ask for less.`;

/** The way to one server. */
export interface Link {
  transport: Transport;
  /** What is known about why the server is gone, or "". */
  lastWords(): string;
  /** Ends the server's processes, or its session. */
  end(): Promise<void>;
}

export function linkTo(server: McpServer, fetch: FetchLike): Link {
  return "url" in server ? overHttp(server, fetch) : overStdio(server);
}

function overStdio({ command, args, env, cwd }: LocalMcpServer): Link {
  // Starting would fail with words that blame the command.
  if (cwd && !existsSync(cwd)) throw new Error(l10n.t("Its folder {0} does not exist.", cwd));
  const network = Object.entries(process.env).filter(([name]) => NETWORK_VARIABLES.test(name));
  const tag = randomUUID();
  const transport = new StdioClientTransport({
    command,
    args,
    cwd,
    env: { ...(Object.fromEntries(network) as Record<string, string>), ...env, [TAG_VARIABLE]: tag },
    stderr: "pipe",
    maxBufferSize: LIMITS.outputBytes,
  });
  let stderr = "";
  let isFlooded = false;
  (transport.stderr as Readable).setEncoding("utf8").on("data", (chunk: string) => {
    stderr = (stderr + chunk).slice(-STDERR_CHARS);
  });
  transport.onerror = (error) => void (isFlooded ||= error.message.includes("exceeded maximum size"));
  return {
    transport,
    lastWords: () => (isFlooded ? TOO_LARGE : stderr.trim()),
    // The SDK ends only the process that it started, which is often a launcher such as npx.
    end: () => endProcesses(transport.pid === null ? [] : [transport.pid], tag),
  };
}

function overHttp({ url, headers }: RemoteMcpServer, fetch: FetchLike): Link {
  let isFlooded = false;
  const transport: StreamableHTTPClientTransport = new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers },
    async fetch(address, init) {
      const response = await fetch(address, init);
      if (init?.method !== "POST" || !response.body) return response;
      let bytes = 0;
      const limit = new TransformStream<Uint8Array, Uint8Array>({
        async transform(chunk, output) {
          bytes += chunk.length;
          if (bytes <= LIMITS.outputBytes) return output.enqueue(chunk);
          isFlooded = true;
          await transport.close();
        },
      });
      return new Response(response.body.pipeThrough(limit), response);
    },
  });
  return {
    transport,
    lastWords: () => (isFlooded ? TOO_LARGE : ""),
    end: () =>
      Promise.race([transport.terminateSession().catch(() => {}), delay(GOODBYE_MS, undefined, { ref: false })]),
  };
}
