import type { Provider } from "../../../src/agent/model/providers.ts";
import { startAnthropicServer, startBedrockServer, startMiniMaxServer } from "./anthropic.ts";
import { startChatServer } from "./chat.ts";
import {
  startDeepSeekServer,
  startGlmServer,
  startKimiServer,
  startLlamaCppServer,
  startOpenAiChatServer,
  startOpenRouterServer,
  startQwenServer,
} from "./dialects.ts";
import { startGeminiServer } from "./gemini.ts";
import { startOllamaServer } from "./ollama.ts";
import { startResponsesServer } from "./responses.ts";

/** A provider of each wire and dialect, with its stand-in. */
export const STAND_INS: { provider: Provider; model: string; start: typeof startChatServer }[] = [
  { provider: "anthropic", model: "claude-sonnet-5-5", start: startAnthropicServer },
  { provider: "openai", model: "gpt-5.6", start: startResponsesServer },
  { provider: "openai-chat", model: "gpt-5.6", start: startOpenAiChatServer },
  { provider: "gemini", model: "gemini-3.5-flash", start: startGeminiServer },
  { provider: "deepseek", model: "deepseek-v4-flash", start: startDeepSeekServer },
  { provider: "qwen", model: "qwen3-coder-plus", start: startQwenServer },
  { provider: "openrouter", model: "anthropic/claude-sonnet-4.5", start: startOpenRouterServer },
  { provider: "ollama", model: "qwen3:8b", start: startOllamaServer },
  { provider: "lmstudio", model: "qwen3-8b", start: startChatServer },
  { provider: "llamacpp", model: "qwen3-8b", start: startLlamaCppServer },
  { provider: "openai-compatible", model: "mock", start: startChatServer },
];

/** Every provider that has an endpoint. */
export const ALL_STAND_INS: typeof STAND_INS = [
  ...STAND_INS,
  { provider: "kimi", model: "kimi-k3", start: startKimiServer },
  { provider: "glm", model: "glm-5.3", start: startGlmServer },
  { provider: "minimax", model: "MiniMax-M2.7", start: startMiniMaxServer },
  { provider: "azure", model: "gpt-5.6", start: startResponsesServer },
  { provider: "bedrock", model: "anthropic.claude-sonnet-5-5", start: startBedrockServer },
];
