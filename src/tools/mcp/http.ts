import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { setTimeout as delay } from "node:timers/promises";
import type { RemoteMcpServer } from "../../agent/settings.ts";
import { LIMITS } from "../../limits.ts";
import { mendedBody } from "./envelope.ts";
import { type Link, TOO_LARGE } from "./link.ts";

const GOODBYE_MS = 1000;

export function overHttp({ url, headers }: RemoteMcpServer, fetch: FetchLike): Link {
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
      const body = response.body.pipeThrough(limit);
      if (!response.ok) return new Response(body, response);
      const mending = mendedBody(Boolean(response.headers.get("content-type")?.includes("event-stream")));
      const text = body.pipeThrough(new TextDecoderStream()).pipeThrough(mending);
      return new Response(text.pipeThrough(new TextEncoderStream()), response);
    },
  });
  return {
    transport,
    lastWords: () => (isFlooded ? TOO_LARGE : ""),
    end: () =>
      Promise.race([transport.terminateSession().catch(() => {}), delay(GOODBYE_MS, undefined, { ref: false })]),
  };
}
