import { execa } from "execa";
import { symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, it } from "vitest";
import type { ModelSettings } from "../../src/agent/settings.ts";
import { STAND_INS } from "../support/servers/providers.ts";
import { ask, connect, kept, requestOf, scratch, turnOf } from "./support.ts";

const TYPES = `
import type Anthropic from "@anthropic-ai/sdk";
import type * as Google from "@google/genai";
import type { ChatRequest, Message, ToolCall } from "ollama";
import type OpenAI from "openai";

/** Google's REST API takes the members of enums as strings, in either case. */
type Plain<T> = T extends string ? \`\${T}\` | Lowercase<\`\${T}\`> : T extends object ? { [K in keyof T]: Plain<T[K]> } : T;
/** Ollama's Go server reads these fields, which its JavaScript client does not declare. */
type OllamaMessage = Omit<Message, "tool_calls"> & { tool_call_id?: string; tool_calls?: (ToolCall & { id: string })[] };

interface Bodies {
  anthropic: Anthropic.MessageCreateParamsStreaming;
  openai: OpenAI.Responses.ResponseCreateParamsStreaming;
  "openai-chat": OpenAI.ChatCompletionCreateParamsStreaming;
  gemini: Plain<{ contents: Google.Content[]; systemInstruction: Google.Content; tools: Google.Tool[]; generationConfig: Google.GenerationConfig; serviceTier?: Google.ServiceTier }>;
  ollama: Omit<ChatRequest, "messages"> & { messages: OllamaMessage[]; truncate: boolean; shift: boolean };
}
`;

const CASES: (Pick<ModelSettings, "provider"> & Partial<ModelSettings>)[] = [
  { provider: "anthropic", effort: "off" },
  { provider: "anthropic", effort: "high", cacheLifetime: "long" },
  { provider: "anthropic", model: "claude-sonnet-4-5", effort: 2000 },
  { provider: "openai", effort: "low", flex: true, maxOutput: 900 },
  { provider: "openai", model: "gpt-5.2", effort: "off", temperature: 0, cacheLifetime: "long" },
  { provider: "openai-chat", effort: "off", flex: true, maxOutput: 900, temperature: 0 },
  { provider: "gemini", effort: "low", flex: true, maxOutput: 900, temperature: 0 },
  { provider: "gemini", model: "gemini-2.5-flash", effort: 2000 },
  { provider: "ollama", effort: "off", maxOutput: 900, temperature: 0 },
];

it("sends bodies that the official SDKs' types accept", async () => {
  const image = { role: "user", text: "See.", image: { mediaType: "image/png", base64: "iVBORw0KGgo=" } } as const;
  const respond = () => ({ reasoning: "Hm.", text: "Reading.", calls: [{ name: "read_file", args: { path: "a" } }] });
  const lines = [
    '// @ts-expect-error The check can fail.\n({ model: "m", messages: [], stream: true, effort: 1 }) satisfies Bodies["openai-chat"];',
  ];
  for (const settings of CASES) {
    const { start, model: id } = STAND_INS.find(({ provider }) => provider === settings.provider)!;
    const server = await kept(start({ respond }));
    const model = await connect(server.url, { model: id, ...settings });
    await ask(model, requestOf(image, ...turnOf(model, (await ask(model, requestOf(image))).parts), "More."));
    lines.push(`(${JSON.stringify(server.requests.at(-1))}) satisfies Bodies["${settings.provider}"];`);
  }
  const dir = scratch();
  symlinkSync(resolve("node_modules"), join(dir, "node_modules"), "junction");
  writeFileSync(join(dir, "bodies.mts"), TYPES + lines.join("\n"));
  const args = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "bodies.mts"];
  const { stdout, exitCode } = await execa("tsc", args, { cwd: dir, preferLocal: true, localDir: ".", reject: false });
  expect([stdout, exitCode]).toEqual(["", 0]);
});
