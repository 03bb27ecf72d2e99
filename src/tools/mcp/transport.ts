import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { randomUUID } from "node:crypto";
import type { Readable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import type { McpServer } from "../../agent/settings.ts";
import { LIMITS } from "../../limits.ts";
import { endProcesses, TAG_VARIABLE } from "../commands/processes.ts";

const STDERR_CHARS = 2000;
const GOODBYE_MS = 1000;
const TOO_LARGE = `It sent more than ${LIMITS.outputBytes / 2 ** 20} MB at once. Ask for less.`;

/** The way to one server. */
export interface Link {
  transport: Transport;
  /** What is known about why the server is gone, or "". */
  lastWords(): string;
  /** Ends the server's processes, or its session. */
  end(): Promise<void>;
}

export function linkTo(server: McpServer, cwd: string): Link {
  return "url" in server ? overHttp(server) : overStdio(server, cwd);
}

function overStdio({ command, args, env }: Extract<McpServer, { command: string }>, cwd: string): Link {
  const tag = randomUUID();
  const transport = new StdioClientTransport({
    command,
    args,
    cwd,
    env: { ...env, [TAG_VARIABLE]: tag },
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

function overHttp({ url, headers }: Extract<McpServer, { url: string }>): Link {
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
