// The SDK drops a whole message for one stray field, such as `"error": null`, and the call then waits for its timeout.
import { ErrorCode, type JSONRPCMessage, type RequestId } from "@modelcontextprotocol/sdk/types.js";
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
/** Python writes these for numbers that JSON lacks. Strings are matched only to be passed over. */
const NO_NUMBER = /("[^"\\]*(?:\\.[^"\\]*)*"?)|-?Infinity|NaN/g;

/**
 * The messages in one piece of JSON, in the form that the SDK takes. None where it is something else, such as a log
 * line. An answer without an id is taken for that of `asked`.
 */
export function messagesIn(json: string, asked?: RequestId): JSONRPCMessage[] {
  const parsed = parseJson(json) ?? parseJson(json.replaceAll(NO_NUMBER, (_, text?: string) => text ?? "null"));
  return [pruned(parsed, LIMITS.nesting)].flat().flatMap((value): JSONRPCMessage[] => {
    const { method, params, result, error, id = method ? undefined : asked } = envelope.safeParse(value).data ?? {};
    const jsonrpc = "2.0";
    if (id !== undefined && error) {
      const message = typeof error === "string" ? error : JSON.stringify(error);
      return [{ jsonrpc, id, error: fault.safeParse(error).data ?? { code: ErrorCode.InternalError, message } }];
    }
    if (id !== undefined && result !== undefined) {
      const { _meta, ...rest }: Record<string, unknown> = fields.safeParse(result).data ?? { content: result };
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
