// An MCP server whose one tool returns a file whole.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { readFileSync } from "node:fs";
import * as z from "zod";

const server = new McpServer({ name: "files", version: "1.0.0" });
server.registerTool("dump", { description: "Returns a file.", inputSchema: { path: z.string() } }, ({ path }) => ({
  content: [{ type: "text", text: readFileSync(path, "utf8") }],
}));
await server.connect(new StdioServerTransport());
