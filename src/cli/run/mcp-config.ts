import * as l10n from "@vscode/l10n";
import * as z from "zod";
import type { Settings } from "../../agent/settings.ts";
import { messageOf } from "../../agent/stops.ts";
import { LIMITS } from "../../limits.ts";
import { UsageError } from "../exit-codes.ts";
import { readGiven } from "./files.ts";

const strings = z.record(z.string(), z.string()).optional();
const servers = z.record(
  z.string(),
  z.union(
    [
      z.object({ command: z.string().min(1), args: z.array(z.string()).optional(), env: strings }),
      z.object({ url: z.url({ protocol: /^https?$/ }), headers: strings }),
    ],
    { error: () => l10n.t("expected either command (with args and env) or url (with headers), all holding text") },
  ),
);
// Most agents write `mcpServers`, and VS Code writes `servers`.
const config = z.object({ mcpServers: servers.optional(), servers: servers.optional() });

export function readMcpConfig(path: string): Settings["mcpServers"] {
  const text = new TextDecoder().decode(readGiven(path, LIMITS.messageBytes));
  let problem = l10n.t('expected "mcpServers" or "servers" at the top');
  try {
    const found = config.parse(JSON.parse(text));
    if (found.mcpServers ?? found.servers) return { ...found.servers, ...found.mcpServers };
  } catch (error) {
    problem = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
  }
  throw new UsageError(l10n.t("{0} is not an MCP configuration in UTF-8 JSON: {1}", path, problem));
}
