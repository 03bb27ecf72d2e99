// The MCP servers that a repository names. They are only ever offered: the user's settings alone start a server.
import { readFile, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { McpServer } from "../agent/settings.ts";
import { describeError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { type McpConfig, parseMcpConfig } from "./mcp-config.ts";

const FILES = [".mcp.json", ".vscode/mcp.json", ".cursor/mcp.json", ".roo/mcp.json"];

export interface McpOffer {
  name: string;
  file: string;
  server: McpServer;
  inputs: McpConfig["inputs"];
}

/**
 * Finds the servers that the workspace's files name, except those that the user's setting (`present`) already holds.
 */
export async function findOffers(
  roots: string[],
  present: unknown,
): Promise<{ offers: McpOffer[]; problems: string[] }> {
  const known: unknown[] = Object.values(present ?? {});
  const offers: McpOffer[] = [];
  const problems: string[] = [];
  for (const [root, file] of roots.flatMap((folder) => FILES.map((name) => [folder, name] as const))) {
    const stats = await stat(join(root, file)).catch(() => undefined);
    if (!stats?.isFile() || stats.size > LIMITS.messageBytes) continue;
    try {
      const config = parseMcpConfig(new TextDecoder().decode(await readFile(join(root, file))));
      problems.push(...config.problems.map((problem) => `${file}: ${problem}`));
      for (const [name, written] of Object.entries(config.servers)) {
        const server = bindToFolder(root, written);
        if (known.some((other) => isDeepStrictEqual(other, server))) continue;
        known.push(server);
        offers.push({ name, file, server, inputs: config.inputs });
      }
    } catch (error) {
      problems.push(`${file}: ${describeError(error)}`);
    }
  }
  return { offers, problems };
}

/** A name that is taken gets a number, since the user's rules for it were meant for the other server. */
export function addOfferedServers(present: Record<string, McpServer>, offers: McpOffer[]): Record<string, McpServer> {
  const servers = new Map(Object.entries(present));
  for (const { name, server } of offers) {
    let free = name;
    for (let number = 2; servers.has(free); number++) free = `${name}-${number}`;
    servers.set(free, server);
  }
  return Object.fromEntries(servers);
}

/** Shows on one line everything that the server would run or send, so that the user can judge it. */
export function describeServer(server: McpServer): string {
  const shown = (word: string): string => (/^[\w@%+=:,./${}-]+$/.test(word) ? word : JSON.stringify(word));
  const pairs = (texts: Record<string, string> = {}): string[] => Object.entries(texts).map((pair) => pair.join("="));
  const words =
    "url" in server
      ? [server.url, ...pairs(server.headers), ...(server.oauth ? [JSON.stringify(server.oauth)] : [])]
      : [...pairs(server.env), server.command, ...(server.args ?? [])];
  const place = "cwd" in server && server.cwd ? `cd ${shown(server.cwd)} && ` : "";
  const file = "envFile" in server && server.envFile ? `. ${shown(server.envFile)} && ` : "";
  return place + file + words.map(shown).join(" ");
}

/**
 * Makes a server's paths absolute. User settings apply in every workspace, so a relative `node server.js` would run
 * another repository's program.
 */
function bindToFolder(root: string, written: McpServer): McpServer {
  const server = JSON.parse(JSON.stringify(written), (_key, value: unknown) =>
    typeof value === "string" ? value.replace(/\$\{workspace(Folder|Root)\}/g, () => root) : value,
  ) as McpServer;
  if ("url" in server) return server;
  const { cwd = ".", envFile } = server;
  const bound = (path: string): string => (/^[~$]/.test(path) ? path : resolve(root, path));
  return { ...server, cwd: bound(cwd), ...(envFile && { envFile: bound(envFile) }) };
}
