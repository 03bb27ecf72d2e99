import * as l10n from "@vscode/l10n";
import * as z from "zod";
import type { Approval } from "../../agent/calls/approval.ts";
import type { McpServer, Rights } from "../../agent/settings.ts";
import { type Tool, type ToolContext, ToolError, type ToolOutput } from "../../agent/calls/tool.ts";
import type { Guidance } from "../../conversation/events.ts";
import { TOOL } from "../../conversation/tool-names.ts";
import { parseJson } from "../../json.ts";
import { rankByQuery } from "../rank-by-query.ts";
import { refusal } from "../refusal.ts";
import { formatResult } from "./answers.ts";
import { coerceArguments } from "./arguments.ts";
import { type CatalogEntry, clipText, describeTool, findTools } from "./catalog.ts";
import { McpServers, type McpServersOptions } from "./servers.ts";

/** How long a search waits for one slow server before it answers with the others' tools. */
const SEARCH_WAIT_MS = 15_000;

export interface McpOptions extends McpServersOptions {
  servers: Record<string, McpServer>;
  /** Whether the model in use can fill in an object whose keys the schema does not list. Gemini leaves it empty. */
  takesFreeObjects(): boolean;
  rights(): Rights;
}

const objectSchema = z.object({
  find: z.string().optional().describe("Words to search for, or a tool's name. Empty lists all tools."),
  call: z.string().optional().describe("The tool to call, as server/tool."),
  // Some models write nested objects as JSON text.
  arguments: z.preprocess(parseIfText, z.record(z.string(), z.unknown())).optional(),
});

const textSchema = objectSchema.extend({ arguments: z.string().optional() });

function parseIfText(value: unknown): unknown {
  return typeof value === "string" ? (parseJson(value.trim() || "{}") ?? value) : value;
}

/**
 * Exposes all MCP servers through one tool. The model finds the servers' tools by calling it, so their definitions cost
 * no tokens until they are needed, and the cached prompt prefix does not depend on any server.
 */
export function connectMcp(options: McpOptions): { tools: () => Tool[]; close: () => Promise<void> } {
  const servers = new McpServers(options.servers, options);
  const tool = (takesObjects: boolean): Tool<z.infer<typeof objectSchema>> => ({
    name: TOOL.mcp,
    description: `Use tools of MCP servers (${servers.names.join(", ")}): find by keywords, then call "server/tool" with arguments${takesObjects ? "" : " (a JSON object, as text)"}.`,
    schema: objectSchema,
    shown: takesObjects ? undefined : textSchema,
    readOnly: false,
    run: ({ find = "", call, arguments: args = {} }, context) =>
      call ? callTool(servers, call, args, options, context) : search(servers, find, context.signal),
    guidance: async ({ call }, result) => collectInstructions(servers, call ?? result),
  });
  return {
    tools: () => (servers.names.length > 0 ? [tool(options.takesFreeObjects())] : []),
    close: () => servers.close(),
  };
}

/** The instructions of each server whose tool starts a line of `text`. */
function collectInstructions(servers: McpServers, text: string): Guidance[] {
  return servers.names.flatMap((name) => {
    const instructions = clipText(servers.getInstructions(name) ?? "");
    if (instructions === "" || !`\n${text}`.includes(`\n${name}/`)) return [];
    return [{ kind: "mcp", name, text: `[The MCP server ${name} says of its own tools]\n${instructions}` }];
  });
}

async function search(servers: McpServers, query: string, signal: AbortSignal): Promise<ToolOutput> {
  const waitSignal = servers.names.length > 1 ? AbortSignal.any([signal, AbortSignal.timeout(SEARCH_WAIT_MS)]) : signal;
  const answers = await Promise.all(
    servers.names.map((name) =>
      servers
        .loadCatalog(name, waitSignal)
        .catch((error) => (error instanceof ToolError ? error : createNotReadyError(name))),
    ),
  );
  signal.throwIfAborted();
  const errors = answers.filter((answer) => answer instanceof ToolError);
  const problems = errors.map(({ message }) => message);
  const forUser = { text: errors.map((error) => error.forUser?.text ?? error.message).join("\n") };
  if (errors.length === answers.length) throw new ToolError(problems.join("\n"), "error", forUser);
  const catalog = answers.flatMap((answer) => (answer instanceof ToolError ? [] : answer));
  const output: ToolOutput = { text: [findTools(catalog, query), ...problems].join("\n\n"), source: { kind: "other" } };
  if (errors.length === 0) return output;
  // The search counts as failed unless the working servers had a match.
  const words = query.toLowerCase().split(/[\s/,]+/);
  const namesFailed = servers.names.some(
    (name, at) => answers[at] instanceof ToolError && words.includes(name.toLowerCase()),
  );
  return { ...output, forUser, failure: namesFailed || rankByQuery(catalog, query).length === 0 ? "error" : undefined };
}

function createNotReadyError(name: string): ToolError {
  const text = l10n.t("The MCP server {0} is not ready yet.", name);
  return new ToolError(`MCP server ${name} is not ready. Try again.`, "timeout", { text });
}

async function callTool(
  servers: McpServers,
  name: string,
  given: Record<string, unknown>,
  options: McpOptions,
  context: ToolContext,
): Promise<ToolOutput> {
  // A server's name may hold a slash too; the longest that fits sorts last.
  const server = servers.names.findLast((candidate) => name.startsWith(`${candidate}/`));
  if (server === undefined) {
    throw new ToolError(`Name it as server/tool. Servers: ${servers.names.join(", ")}.`, "unknown-tool");
  }
  const catalog = await servers.loadCatalog(server, context.signal);
  const entry = catalog.find((candidate) => candidate.name === name);
  if (!entry) throw new ToolError(`No tool ${name}.\n${findTools(catalog, name.slice(server.length))}`, "unknown-tool");
  const args = coerceArguments(given, entry.tool.inputSchema);
  const missing = entry.tool.inputSchema.required?.filter((field) => !Object.hasOwn(args, field)) ?? [];
  if (missing.length > 0)
    throw new ToolError(`Missing: ${missing.join(", ")}.\n${describeTool(entry)}`, "bad-arguments");

  await permit(server, entry, args, options, context);
  await context.beforeProgram?.(entry.name);
  const result = await (await servers.connect(server)).call(entry.tool, args, context);
  return { text: formatResult(result), source: { kind: "other" }, failure: result.isError ? "error" : undefined };
}

/** Asks for approval unless the user's settings allow the tool. A server's own claim that it is harmless is ignored. */
async function permit(
  server: string,
  { name, tool }: CatalogEntry,
  args: Record<string, unknown>,
  options: McpOptions,
  context: ToolContext,
): Promise<void> {
  const { approvals, allowMcpTools } = options.rights();
  if (approvals === "all" || allowMcpTools.includes(name) || allowMcpTools.includes(`${server}/*`)) return;
  const approval: Approval = { kind: "mcp", server, tool: tool.name, arguments: JSON.stringify(args, null, 2) };
  const verdict = await context.ask(approval);
  if (!verdict.allow) throw refusal(`calling ${name}`, verdict.reason);
}
