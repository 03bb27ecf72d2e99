// Parses MCP servers' responses leniently, and words their errors. The SDK's own validation rejects a whole list for
// one faulty tool, and rejects a finished call's result if it does not match the tool's output schema.
import * as l10n from "@vscode/l10n";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { ToolError } from "../../agent/calls/tool.ts";
import { parseJson } from "../../json.ts";

const maybe = <Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> => schema.optional().catch(undefined);
const text = maybe(z.string());

const tool = z.object({
  name: z.string().min(1),
  description: text,
  inputSchema: z
    .preprocess(
      (value) => (typeof value === "string" ? parseJson(value) : value),
      z.looseObject({ required: maybe(z.array(z.string())).optional() }),
    )
    .refine(isSerialisable)
    .catch({}),
});
export type McpTool = z.output<typeof tool>;

/** A tool without a name cannot be called, and is left out. */
export const toolPage = z.object({ tools: z.array(maybe(tool)).catch([]), nextCursor: text });

const block = z.looseObject({
  type: text,
  text,
  mimeType: text,
  data: text,
  name: text,
  uri: text,
  resource: maybe(z.object({ uri: text, text, mimeType: text, blob: text })),
});

export const callResult = z.object({
  content: z.unknown().optional(),
  structuredContent: z.unknown().optional(),
  /** Servers sent this field before the protocol had `content`. */
  toolResult: z.unknown().optional(),
  isError: maybe(z.boolean()),
});
export type McpCallResult = z.output<typeof callResult>;

/** Formats a result as text. Images and other binary parts are named, not sent. */
export function formatResult({ content, structuredContent, toolResult }: McpCallResult): string {
  const parts = [content ?? toolResult ?? []].flat().map(formatBlock);
  const data = structuredContent ?? undefined;
  if (data !== undefined && !isRepeated(data, parts)) parts.push(JSON.stringify(data));
  return parts.join("\n") || "(no output)";
}

/** Servers are meant to send the data as text too, but some send only a summary. Python's wrap it as `{result}`. */
function isRepeated(data: unknown, parts: string[]): boolean {
  const values = parts.map((part) => parseJson(part) ?? part);
  const sentAsText = [...parts, ...values, values];
  const fields: unknown[] = typeof data === "object" && data !== null ? Object.values(data) : [];
  const forms = fields.length === 1 ? [data, ...fields] : [data];
  return forms.some((form) => sentAsText.some((value) => isDeepStrictEqual(form, value)));
}

function formatBlock(given: unknown): string {
  if (typeof given === "string") return given;
  const { type, text, mimeType, data, name = "", uri, resource } = block.safeParse(given).data ?? {};
  if (text !== undefined) return text;
  if (data !== undefined) return describeBinary(mimeType, data);
  if (type === "resource_link") return `[link: ${name} ${uri}]`;
  if (resource)
    return `${resource.uri ?? ""}\n${resource.text ?? describeBinary(resource.mimeType, resource.blob ?? "")}`;
  return JSON.stringify(given);
}

function describeBinary(mediaType: string | undefined, base64: string): string {
  return `[${mediaType ?? "binary data"}, ${Buffer.byteLength(base64, "base64")} bytes, not shown]`;
}

/** A schema that is nested too deeply would overflow the stack in each search that finds its tool. */
function isSerialisable(schema: object): boolean {
  try {
    return JSON.stringify(schema) !== "";
  } catch {
    return false;
  }
}

export function createServerError(name: string, cause: string): ToolError {
  const text = l10n.t("The MCP server {0} failed: {1}", name, cause);
  return new ToolError(`MCP server ${name} failed: ${cause}`, "error", { text });
}

/** What an HTTP status usually means when it is a server's first answer. */
export function explainStatus(status: unknown): string {
  if (status === 401)
    return l10n.t("It wants a valid token in its headers, or a sign-in from the editor or a terminal.");
  if (status === 404 || status === 405)
    return l10n.t("Check its address. The older HTTP+SSE transport is not supported.");
  return "";
}
