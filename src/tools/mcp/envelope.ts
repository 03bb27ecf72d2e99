// The SDK drops a whole message for one stray field, such as `"error": null`, and the call then waits for its timeout.
import { ErrorCode, type JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { parseJson } from "../../conversation/lines.ts";
import { LIMITS } from "../../limits.ts";

const fields = z.record(z.string(), z.unknown());
const envelope = z.object({
  id: z.union([z.string(), z.int()]).optional().catch(undefined),
  method: z.string().optional().catch(undefined),
  params: fields.optional().catch(undefined),
  result: z.unknown().optional(),
  error: z.unknown().optional(),
});
const fault = z.object({ code: z.int().catch(ErrorCode.InternalError), message: z.string() });
/** Of the answer to `initialize`, all that is used. */
const greeting = z.object({
  protocolVersion: z.string(),
  capabilities: z.object({ tools: z.object({}).optional().catch({}) }).catch({}),
  serverInfo: z.object({ name: z.string(), version: z.string() }).catch({ name: "", version: "" }),
  instructions: z.string().optional().catch(undefined),
});

/** The messages in one piece of JSON, in the form that the SDK takes. None where it is something else, such as a log line. */
export function messagesIn(json: string): JSONRPCMessage[] {
  return [pruned(parseJson(json), LIMITS.nesting)].flat().flatMap((value): JSONRPCMessage[] => {
    const { id, method, params, result, error } = envelope.safeParse(value).data ?? {};
    const jsonrpc = "2.0";
    if (id !== undefined && error) {
      const message = typeof error === "string" ? error : JSON.stringify(error);
      return [{ jsonrpc, id, error: fault.safeParse(error).data ?? { code: ErrorCode.InternalError, message } }];
    }
    if (id !== undefined && result !== undefined) {
      const { _meta, ...rest }: Record<string, unknown> = greeting.safeParse(result).data ??
        fields.safeParse(result).data ?? { content: result };
      return [{ jsonrpc, id, result: rest }];
    }
    return method ? [{ jsonrpc, method, params, ...(id !== undefined && { id }) }] : [];
  });
}

/** One tool's endless schema would overflow the stack for the whole list. */
function pruned(value: unknown, depth: number): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (depth === 0) return "[nested too deeply]";
  if (Array.isArray(value)) return value.map((item) => pruned(item, depth - 1));
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, pruned(item, depth - 1)]));
}

/** Mends the messages in the body of an answer over HTTP. */
export function mendedBody(isEventStream: boolean): TransformStream<string, string> {
  let held = "";
  const mendEvents = (lines: string): string =>
    lines.replaceAll(/^data:([^\r\n]*)/gm, (line, json: string) => {
      const events = messagesIn(json).map((message) => `data: ${JSON.stringify(message)}`);
      return events.join("\n\n") || line;
    });
  return new TransformStream({
    transform(text, output) {
      const end = isEventStream ? text.lastIndexOf("\n") + 1 : 0;
      if (end > 0) output.enqueue(mendEvents(held + text.slice(0, end)));
      held = end > 0 ? text.slice(end) : held + text;
    },
    flush(output) {
      const messages = isEventStream ? [] : messagesIn(held);
      if (isEventStream) output.enqueue(`${mendEvents(held)}\n\n`);
      else output.enqueue(messages.length > 0 ? JSON.stringify(messages) : held);
    },
  });
}
