import {
  type FetchLike,
  isJSONRPCRequest,
  ProtocolErrorCode,
  ReadBuffer,
  serializeMessage,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import * as l10n from "@vscode/l10n";
import { execa } from "execa";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import type { LocalMcpServer, RemoteMcpServer } from "../../agent/settings.ts";
import { findProgram } from "../../files/find-program.ts";
import { LIMITS, MB } from "../../limits.ts";
import { endProcesses, TAG_VARIABLE } from "../commands/processes.ts";

const TOO_LARGE = `It sent more than ${LIMITS.outputBytes / MB} MB at once. Ask for less.`;
const STDERR_CHARS = 2000;
/** How long a server's last output may take to arrive after its exit. */
const DRAIN_MS = 200;
const CLOSE_MS = 1000;
/** Passed on beyond the few variables that the library names. A launcher such as npx needs them behind a proxy. */
const NETWORK_VARIABLES = /^((https?|all|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR))$/i;

/** A transport to one server, and the means to shut it down. */
export interface McpLink {
  transport: Transport;
  /** What is known about why the server is gone, or "". */
  readCloseReason(): string;
  /** Ends the server's processes, or its session. */
  end(): Promise<void>;
}

/**
 * Starts a server with a transport of our own. The library's misses an exit while a child holds the pipes, and leaves
 * such children running.
 */
export function startLocalServer({ command, args = [], env, cwd }: LocalMcpServer): McpLink {
  // Without this check, the error would blame the command.
  if (cwd && !existsSync(cwd)) throw new Error(l10n.t("Its folder {0} does not exist.", cwd));
  const isPath = /[\\/]/.test(command);
  const program = isPath ? command : findProgram(command, { endings: [".exe", ".cmd", ".bat"], path: env?.PATH });
  if (!program) throw new Error(l10n.t("The program {0} is not on PATH.", command));
  const network = Object.fromEntries(Object.entries(process.env).filter(([name]) => NETWORK_VARIABLES.test(name)));
  const tag = randomUUID();
  const server = execa(program, args, {
    cwd,
    // A launcher's .cmd file would otherwise prefer a node.exe in the workspace.
    env: {
      ...getDefaultEnvironment(),
      NoDefaultCurrentDirectoryInExePath: "1",
      ...network,
      ...env,
      [TAG_VARIABLE]: tag,
    },
    extendEnv: false,
    buffer: false,
    reject: false,
  });
  const transport: Transport = {
    async start() {
      if (server.pid === undefined) throw new Error((await server).originalMessage);
    },
    send: async (message) => void server.stdin.write(serializeMessage(message)),
    async close() {
      server.stdin.end();
      transport.onclose?.();
    },
  };
  let readCloseReason = "";
  server.stderr.setEncoding("utf8").on("data", (text: string) => {
    readCloseReason = (readCloseReason + text).slice(-STDERR_CHARS);
  });
  const buffer = new ReadBuffer({ maxBufferSize: LIMITS.outputBytes });
  server.stdout.on("data", (chunk: Buffer) => {
    try {
      buffer.append(chunk);
    } catch {
      readCloseReason = TOO_LARGE;
      server.stdout.destroy();
      return transport.onclose?.();
    }
    deliverMessages(buffer, transport);
  });
  server.on("exit", () => setTimeout(() => setImmediate(() => transport.onclose?.()), DRAIN_MS));
  const isRunning = (): boolean => server.exitCode === null && server.signalCode === null;
  return {
    transport,
    readCloseReason: () => readCloseReason.trim(),
    // The whole process tree is ended, because the command is often only a launcher such as npx.
    end: () => endProcesses(isRunning() && server.pid ? [server.pid] : [], tag),
  };
}

function deliverMessages(buffer: ReadBuffer, transport: Transport): void {
  for (;;) {
    try {
      const message = buffer.readMessage();
      if (!message) return;
      transport.onmessage?.(message);
    } catch {
      // The line was JSON but no message, such as a line of the server's log.
    }
  }
}

export function reachRemoteServer({ url, headers }: RemoteMcpServer, fetch: FetchLike): McpLink {
  let isTooLarge = false;
  const transport: HttpTransport = new HttpTransport(new URL(url), {
    requestInit: { headers },
    async fetch(address, init) {
      const response = await fetch(address, init);
      if (init?.method !== "POST" || !response.body) return response;
      let bytes = 0;
      const limit = new TransformStream<Uint8Array, Uint8Array>({
        async transform(chunk, output) {
          bytes += chunk.length;
          if (bytes <= LIMITS.outputBytes) return output.enqueue(chunk);
          isTooLarge = true;
          await transport.close();
        },
      });
      return new Response(response.body.pipeThrough(limit), response);
    },
  });
  return {
    transport,
    readCloseReason: () => (isTooLarge ? TOO_LARGE : ""),
    end: () => Promise.race([transport.terminateSession().catch(() => {}), delay(CLOSE_MS, undefined, { ref: false })]),
  };
}

/** Fails a request whose stream has ended, where the library would wait for its timeout. A second answer is ignored. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send: StreamableHTTPClientTransport["send"] = (message, options) => {
    const onRequestStreamEnd = (): void => {
      options?.onRequestStreamEnd?.();
      const error = { code: ProtocolErrorCode.InternalError, message: l10n.t("Its response held no answer.") };
      if (isJSONRPCRequest(message)) this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    };
    return super.send(message, { ...options, onRequestStreamEnd });
  };
}
