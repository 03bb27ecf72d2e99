import { createInterface } from "node:readline";
import { expect, onTestFinished } from "vitest";
import type { CommandLine } from "../cli/support.ts";
import { runTokenfold, spawnTokenfold } from "../support/command-line.ts";
import { findSchemaViolations } from "./schema.ts";

interface ClientOptions {
  /** Runs the agent as a process of its own. */
  spawned?: boolean;
  flags?: string[];
  capabilities?: object;
  /** Answers to the agent's requests, by method. */
  handlers?: Record<string, (params: any) => unknown>;
}

export const choose = (optionId: string) => ({ outcome: { outcome: "selected", optionId } });

/** A bare JSON-RPC client of `tokenfold acp`, which fails the test for any message that breaks the schema. */
export async function connect(cli: CommandLine, options: ClientOptions = {}) {
  const { spawned, flags = [], capabilities = {}, handlers = {} } = options;
  const args = ["acp", ...cli.model, "--store", cli.storeDir, ...flags];
  const agent = spawned
    ? spawnTokenfold(args, { input: null, buffer: { stdout: false } })
    : runTokenfold(args, { input: null });
  const received: any[] = [];
  const methods = new Map<unknown, string>();
  const waiting = new Map<unknown, (response: any) => void>();
  const send = (message: object) => agent.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  createInterface({ input: agent.stdout }).on("line", async (line) => {
    const message = JSON.parse(line);
    received.push(message);
    if (!message.method) return waiting.get(message.id)?.(message);
    if ("id" in message) send({ id: message.id, result: await handlers[message.method](message.params) });
  });
  const close = () => (agent.stdin.end(), agent);
  onTestFinished(async () => {
    await close();
    expect(findSchemaViolations(received, methods)).toEqual([]);
  });

  async function request(method: string, params: object): Promise<any> {
    const id = methods.size;
    methods.set(id, method);
    send({ id, method, params });
    const { result, error } = await new Promise<any>((resolve) => waiting.set(id, resolve));
    return error ? { error } : result;
  }
  const updates = (kind: string) =>
    received.map(({ params }) => params?.update).filter((update) => update?.sessionUpdate === kind);
  const initialized = await request("initialize", { protocolVersion: 1, clientCapabilities: capabilities });
  return {
    agent,
    initialized,
    received,
    request,
    updates,
    close,
    text: (kind = "agent_message_chunk") =>
      updates(kind)
        .map(({ content }) => content.text)
        .join(""),
    asked: (method = "session/request_permission") =>
      received.filter((each) => each.method === method).map(({ params }) => params),
    async open(method = "session/new", params: { sessionId?: string; mcpServers?: object[] } = {}) {
      const opened = await request(method, { cwd: cli.project, mcpServers: [], ...params });
      const sessionId = opened.sessionId ?? params.sessionId;
      const toBlock = (part: string | object) => (typeof part === "string" ? { type: "text", text: part } : part);
      return {
        ...opened,
        sessionId,
        prompt: (...parts: (string | object)[]) => request("session/prompt", { sessionId, prompt: parts.map(toBlock) }),
        set: (configId: string, value: string) => request("session/set_config_option", { sessionId, configId, value }),
        cancel: () => send({ method: "session/cancel", params: { sessionId } }),
      };
    },
  };
}
