import * as l10n from "@vscode/l10n";
import * as z from "zod";
import type { McpServer, Settings } from "../../agent/settings.ts";
import { messageOf } from "../../agent/stops.ts";
import { LIMITS } from "../../limits.ts";
import { UsageError } from "../exit-codes.ts";
import { readGiven, utf8Of } from "./files.ts";

/** `${NAME}` as most agents write it, or `${env:NAME}` as VS Code does. */
const VARIABLE = /\$\{(?:env:)?([^}]*)\}/g;

// Most agents write `mcpServers`, and VS Code writes `servers`.
const entries = z.record(z.string(), z.looseObject({ disabled: z.boolean().optional() })).optional();
const config = z.object({ mcpServers: entries, servers: entries });

export function readMcpConfig(path: string, env: NodeJS.ProcessEnv): Settings["mcpServers"] {
  const text = utf8Of(readGiven(path, LIMITS.messageBytes), path);
  try {
    const { servers, mcpServers } = config.parse(JSON.parse(text));
    if (!servers && !mcpServers) throw new Error(l10n.t('expected "mcpServers" or "servers" at the top'));
    const enabled = Object.entries({ ...servers, ...mcpServers }).filter(([, { disabled }]) => !disabled);
    return Object.fromEntries(enabled.map(([name, entry]) => [name, serverOf(name, entry, env)]));
  } catch (error) {
    const problem = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new UsageError(l10n.t("{0} is not a usable MCP configuration in plain JSON: {1}", path, problem));
  }
}

function serverOf(name: string, entry: object, env: NodeJS.ProcessEnv): McpServer {
  const text = z.string().transform((written) => expand(written, env));
  const texts = z.record(z.string(), text).optional();
  const { data, error } = (
    "url" in entry
      ? z.object({ url: text.pipe(z.url({ protocol: /^https?$/ })), headers: texts })
      : z.object({ command: text.pipe(z.string().min(1)), args: z.array(text).optional(), env: texts })
  ).safeParse(entry);
  if (data) return data;
  throw new Error(error.issues.map(({ path, message }) => `${[name, ...path].join(".")}: ${message}`).join("; "));
}

function expand(text: string, env: NodeJS.ProcessEnv): string {
  return text.replace(VARIABLE, (written, name: string) => {
    const value = env[name];
    if (value === undefined) throw new Error(l10n.t("{0} is no environment variable that is set.", written));
    return value;
  });
}
