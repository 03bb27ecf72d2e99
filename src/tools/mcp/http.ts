import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { isJSONRPCRequest } from "@modelcontextprotocol/sdk/types.js";
import { text } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import type { RemoteMcpServer } from "../../agent/settings.ts";
import { LIMITS } from "../../limits.ts";
import { asEvents } from "./framing.ts";
import { type Link, TOO_LARGE } from "./link.ts";

const GOODBYE_MS = 1000;

export function overHttp({ url, headers }: RemoteMcpServer, fetch: FetchLike): Link {
  let isFlooded = false;
  const transport: StreamableHTTPClientTransport = new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers },
    async fetch(address, init) {
      const response = await fetch(address, init);
      if (init?.method !== "POST") return response;
      const sent: unknown = JSON.parse(init.body as string);
      if (!isJSONRPCRequest(sent)) {
        await response.body?.cancel();
        // Some servers refuse notifications and work all the same. Any real fault shows at the next request.
        return new Response(null, { status: response.ok ? response.status : 204 });
      }
      let bytes = 0;
      const limit = new TransformStream<Uint8Array, Uint8Array>({
        async transform(chunk, output) {
          bytes += chunk.length;
          if (bytes <= LIMITS.outputBytes) return output.enqueue(chunk);
          isFlooded = true;
          await transport.close();
        },
      });
      const body = (response.body ?? new Blob([]).stream()).pipeThrough(limit);
      if (!response.ok || response.status === 202) return new Response(body, response);
      const headers = new Headers(response.headers);
      const type = headers.get("content-type") ?? `HTTP ${response.status}`;
      const events = body.pipeThrough(new TextDecoderStream()).pipeThrough(asEvents(sent.id, type));
      headers.set("content-type", "text/event-stream");
      // Only a real stream can be resumed, so any other body must fail here if it breaks.
      const mended = type.includes("event-stream") ? events.pipeThrough(new TextEncoderStream()) : await text(events);
      return new Response(mended, { headers });
    },
  });
  return {
    transport,
    lastWords: () => (isFlooded ? TOO_LARGE : ""),
    end: () =>
      Promise.race([transport.terminateSession().catch(() => {}), delay(GOODBYE_MS, undefined, { ref: false })]),
  };
}
