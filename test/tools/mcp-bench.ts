import { onTestFinished } from "vitest";
import type { McpServer } from "../../src/agent/settings.ts";
import { createEnvironmentFetch } from "../../src/models/endpoint/environment-fetch.ts";
import { connectMcp, type McpOptions } from "../../src/tools/mcp/index.ts";
import { workbench } from "./workbench.ts";

export function mcpBench(servers: Record<string, McpServer>, options: Partial<McpOptions> = {}) {
  const bench = workbench({}, { approvals: "all" });
  const { tools, close } = connectMcp({
    servers,
    cwd: bench.root,
    fetch: createEnvironmentFetch({}),
    takesFreeObjects: () => true,
    rights: () => bench.rights,
    ...options,
  });
  onTestFinished(close);
  bench.toolbox.tools.push(...tools());
  return {
    ...bench,
    close,
    find: (find: string) => bench.call("mcp", { find }),
    use: (name: string, args?: unknown) => bench.call("mcp", { call: name, arguments: args }),
  };
}
