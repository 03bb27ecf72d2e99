import * as z from "zod";
import type { Approval, Remember } from "../../agent/calls/approval.ts";
import type { McpServer, Rights } from "../../agent/settings.ts";
import { type Tool, type ToolContext, ToolError, type ToolOutput } from "../../agent/calls/tool.ts";
import { parseJson } from "../../conversation/lines.ts";
import { refusal } from "../refusal.ts";
import { type CatalogEntry, definitionOf, findTools } from "./catalog.ts";
import { textOfResult } from "./result.ts";
import { Servers } from "./servers.ts";

/** How long a search waits for one slow server before it answers with the others' tools. */
const SEARCH_WAIT_MS = 15_000;
const DEFAULT_TIMEOUT_SECONDS = 120;

export interface McpOptions {
  servers: Record<string, McpServer>;
  cwd: string;
  /** How long a call may stay silent. */
  timeoutSeconds?: number;
  rights(): Rights;
  remember: Remember;
}

const schema = z.object({
  find: z.string().optional().describe("Words to search for, or a tool's name. Empty lists all tools."),
  call: z.string().optional().describe("The tool to call, as server/tool."),
  // Some models write nested objects as JSON text.
  arguments: z
    .preprocess(
      (value) => (typeof value === "string" ? (parseJson(value) ?? value) : value),
      z.record(z.string(), z.unknown()),
    )
    .optional(),
});

/**
 * One tool stands for all the servers' tools. Their definitions arrive as its results, so they cost nothing until
 * they are wanted, and the start of the request never depends on what a server says or when.
 */
export function connectMcp(options: McpOptions): { tools: Tool[]; close: () => Promise<void> } {
  const { cwd, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = options;
  const servers = new Servers(options.servers, { cwd, timeoutSeconds });
  const tool: Tool<z.infer<typeof schema>> = {
    name: "mcp",
    description: `Use tools of MCP servers (${servers.names.join(", ")}): find by keywords, then call "server/tool" with arguments.`,
    schema,
    readOnly: false,
    run: ({ find = "", call, arguments: args = {} }, context) =>
      call ? callTool(servers, call, args, options, context) : search(servers, find, context.signal),
  };
  return { tools: servers.names.length > 0 ? [tool] : [], close: () => servers.close() };
}

async function search(servers: Servers, query: string, signal: AbortSignal): Promise<ToolOutput> {
  const patience = servers.names.length > 1 ? AbortSignal.any([signal, AbortSignal.timeout(SEARCH_WAIT_MS)]) : signal;
  const answers = await Promise.all(
    servers.names.map((name) =>
      servers
        .catalogOf(name, patience)
        .catch((error) => (error instanceof ToolError ? error.message : `MCP server ${name} is not ready. Try again.`)),
    ),
  );
  signal.throwIfAborted();
  const problems = answers.filter((answer) => typeof answer === "string");
  if (problems.length === answers.length) throw new ToolError(problems.join("\n"));
  const catalog = answers.filter((answer) => typeof answer !== "string").flat();
  return { text: [findTools(catalog, query), ...problems].join("\n\n"), source: { kind: "other" } };
}

async function callTool(
  servers: Servers,
  name: string,
  args: Record<string, unknown>,
  options: McpOptions,
  context: ToolContext,
): Promise<ToolOutput> {
  // A server's name may hold a slash too; the longest that fits sorts last.
  const server = servers.names.findLast((candidate) => name.startsWith(`${candidate}/`));
  if (server === undefined) {
    throw new ToolError(`Name it as server/tool. Servers: ${servers.names.join(", ")}.`, "unknown-tool");
  }
  const catalog = await servers.catalogOf(server, context.signal);
  const entry = catalog.find((candidate) => candidate.name === name);
  if (!entry) throw new ToolError(`No tool ${name}.\n${findTools(catalog, name.slice(server.length))}`, "unknown-tool");
  const missing = entry.tool.inputSchema.required?.filter((field) => !Object.hasOwn(args, field)) ?? [];
  if (missing.length > 0)
    throw new ToolError(`Missing: ${missing.join(", ")}.\n${definitionOf(entry)}`, "bad-arguments");

  await permit(server, entry, args, options, context);
  await context.beforeProgram?.(entry.name);
  const result = await (await servers.connectionTo(server)).call(entry.tool.name, args, context);
  return { text: textOfResult(result), source: { kind: "other" }, failure: result.isError ? "error" : undefined };
}

/** Only the user's rules count, and never a server's word that a tool is harmless. */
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
  // A tool named "*" must not turn into a rule for its whole server.
  if (verdict.always && tool.name !== "*") await options.remember(approval);
}
