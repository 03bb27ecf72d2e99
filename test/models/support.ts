import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { CallOptions, CallProgress, Model, ModelError } from "../../src/agent/model/model.ts";
import type { ModelSettings } from "../../src/agent/settings.ts";
import type { Message, Request } from "../../src/context/view/block.ts";
import { listCalls, type ReplyPart } from "../../src/conversation/content.ts";
import { type EndpointAccess, connectModel } from "../../src/models/connect.ts";

export const READ_FILE = {
  name: "read_file",
  description: "Reads a file.",
  parameters: {
    type: "object",
    properties: { path: { type: "string" }, limit: { type: "integer" } },
    required: ["path"],
  },
};

export function scratch(): string {
  const dir = mkdtempSync(join(tmpdir(), "tokenfold-models-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** Closes the server when the test ends. */
export async function kept<Server extends { close(): Promise<void> }>(starting: Promise<Server>): Promise<Server> {
  const server = await starting;
  onTestFinished(() => server.close());
  return server;
}

export function connect(
  baseUrl: string,
  settings: Partial<ModelSettings> = {},
  access: EndpointAccess & { storeDir?: string } = {},
) {
  const all: ModelSettings = {
    provider: "openai-compatible",
    model: "mock",
    contextWindow: 100_000,
    baseUrl,
    ...settings,
  };
  return connectModel(all, { storeDir: scratch(), ...access });
}

export function requestOf(...messages: (Message | string)[]): Request {
  return {
    system: "Be brief.",
    tools: [READ_FILE],
    messages: messages.map((message) => (typeof message === "string" ? { role: "user", text: message } : message)),
    boundaries: [messages.length],
  };
}

export async function ask(model: Model, request = requestOf("hi"), options: Partial<CallOptions> = {}) {
  const progress: CallProgress[] = [];
  const onProgress = (event: CallProgress) => {
    progress.push(event);
    options.onProgress?.(event);
  };
  const defaults = { signal: new AbortController().signal, cacheKey: "run-1", estimate: 100 };
  return { ...(await model.complete(request, { ...defaults, ...options, onProgress })), progress };
}

export function failureOf(call: Promise<unknown>): Promise<ModelError> {
  return call.then(
    () => Promise.reject(new Error("The call succeeded.")),
    (error: ModelError) => error,
  );
}

/** The first failure of a call, and the wait before the next attempt if there is to be one. */
export async function firstFailure(model: Model) {
  const stop = new AbortController();
  const seen: CallProgress[] = [];
  const onProgress = (event: CallProgress) => {
    seen.push(event);
    if (event.type === "wait") stop.abort();
  };
  const last = await failureOf(ask(model, requestOf("hi"), { signal: stop.signal, onProgress }));
  const error = seen.find((event) => event.type === "attempt-failed")?.error ?? last;
  return { error, wait: seen.find((event) => event.type === "wait") };
}

/** A reply as it comes back from the log, with a result for each call. */
export function turnOf({ info }: Pick<Model, "info">, parts: ReplyPart[], predatesRewrite = false): Message[] {
  const origin = { provider: info.provider, model: info.id };
  return [
    { role: "assistant", parts: JSON.parse(JSON.stringify(parts)), origin, predatesRewrite },
    ...listCalls(parts).map(({ id, name }): Message => ({
      role: "tool",
      callId: id,
      tool: name,
      text: "1: x",
      failed: false,
    })),
  ];
}

export function noticesIn(progress: CallProgress[]) {
  return progress.flatMap((event) => (event.type === "notice" ? event.kind : []));
}
