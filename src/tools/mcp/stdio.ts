import { getDefaultEnvironment } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import * as l10n from "@vscode/l10n";
import { execa } from "execa";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import type { LocalMcpServer } from "../../agent/settings.ts";
import { LIMITS } from "../../limits.ts";
import { endProcesses, TAG_VARIABLE } from "../commands/processes.ts";
import { lineReader } from "./framing.ts";
import { type Link, TOO_LARGE } from "./link.ts";

const STDERR_CHARS = 2000;
/** Beyond the few that the SDK names. A launcher such as npx needs them behind a proxy. */
const NETWORK_VARIABLES = /^((https?|all|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR))$/i;

/** Starts a local server. The SDK's own transport has no place at which to mend a message. */
export function overStdio({ command, args = [], env, cwd }: LocalMcpServer): Link {
  // Starting would fail with words that blame the command.
  if (cwd && !existsSync(cwd)) throw new Error(l10n.t("Its folder {0} does not exist.", cwd));
  const network = Object.entries(process.env).filter(([name]) => NETWORK_VARIABLES.test(name));
  const tag = randomUUID();
  const server = execa(command, args, {
    cwd,
    env: { ...getDefaultEnvironment(), ...Object.fromEntries(network), ...env, [TAG_VARIABLE]: tag },
    extendEnv: false,
    buffer: false,
    reject: false,
  });
  let lastWords = "";
  let held = "";
  const messagesAt = lineReader();
  let isRunning = true;

  const transport: Transport = {
    async start() {
      if (server.pid === undefined) throw new Error((await server).originalMessage);
    },
    send: async (message) => void server.stdin.write(`${JSON.stringify(message)}\n`),
    async close() {
      server.stdin.end();
      transport.onclose?.();
    },
  };
  server.stderr.setEncoding("utf8").on("data", (text: string) => {
    lastWords = (lastWords + text).slice(-STDERR_CHARS);
  });
  server.stdout.setEncoding("utf8").on("data", (text: string) => {
    const lines = text.split("\n");
    lines[0] = held + lines[0];
    held = lines.pop() ?? "";
    for (const line of lines) for (const message of messagesAt(line)) transport.onmessage?.(message);
    if (held.length <= LIMITS.outputBytes) return;
    lastWords = TOO_LARGE;
    server.stdout.destroy();
    transport.onclose?.();
  });
  server.on("close", () => {
    isRunning = false;
    transport.onclose?.();
  });
  return {
    transport,
    lastWords: () => lastWords.trim(),
    // What was started is often only a launcher, such as npx.
    end: () => endProcesses(isRunning && server.pid ? [server.pid] : [], tag),
  };
}
