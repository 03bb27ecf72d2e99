import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { z } from "zod";
import { budgetOf, type Effort, levelOf } from "../../agent/model/effort.ts";
import type { ToolSpec } from "../../conversation/content.ts";
import { type Fields, fieldsOf, listOf, textIn } from "../json.ts";
import type { Connection, Wire } from "./wire.ts";
import { count } from "./chat/usage.ts";
import { finishFor } from "./ending.ts";
import { sdkPrompt } from "./sdk-prompt.ts";
import { streamSdk } from "./sdk.ts";

const THINKS = /gemini-(2\.5|[3-9]|\w+(-lite)?-latest)/;
/** Gemini 2.5 Pro cannot think less. */
const LEAST_PRO_BUDGET = 128;

const usageEvent = z.object({
  usageMetadata: z.object({
    promptTokenCount: z.number(),
    cachedContentTokenCount: count,
    candidatesTokenCount: count,
    thoughtsTokenCount: count,
    serviceTier: z.string().optional(),
  }),
});

/** Gemini's generateContent. The SDK puts Google's placeholder on calls that have no signature. */
export function geminiWire({ endpoint, settings }: Connection): Wire {
  const { model } = settings;
  return (request, reply, { signal, effort, temperature, flex }) => {
    // The SDK continues a long reply with further requests, and each is billed.
    let earlier = { input: 0, cacheRead: 0, output: 0, reasoning: 0 };
    const onEvent = (event: unknown): void => {
      const usage = usageEvent.safeParse(event).data?.usageMetadata;
      if (usage) {
        reply.usage = {
          input: earlier.input + usage.promptTokenCount - usage.cachedContentTokenCount,
          cacheRead: earlier.cacheRead + usage.cachedContentTokenCount,
          cacheWrite: 0,
          output: earlier.output + usage.candidatesTokenCount + usage.thoughtsTokenCount,
        };
        reply.reasoning = earlier.reasoning + usage.thoughtsTokenCount;
        reply.isFlex ||= /flex/i.test(usage.serviceTier ?? "");
      }
      const [{ finishReason, finishMessage } = {}] = listOf(fieldsOf(event).candidates);
      if (finishReason === "CONTINUATION") earlier = { ...earlier, ...reply.usage, reasoning: reply.reasoning ?? 0 };
      // Only here is there a cause beside the word.
      else if (finishMessage) finishFor(textIn(finishReason), reply, endpoint, textIn(finishMessage));
    };
    const thinkingConfig = THINKS.test(model) ? { includeThoughts: true, ...thinkingFor(model, effort) } : undefined;
    const fetch = endpoint.fetchWith(() => ({
      tools: declared(request.tools),
      generationConfig: { temperature, thinkingConfig },
      serviceTier: flex ? "flex" : undefined,
    }));
    const provider = createGoogleGenerativeAI({ baseURL: endpoint.base, apiKey: endpoint.key, fetch });
    const call = { prompt: sdkPrompt(request), tools: [], maxOutputTokens: settings.maxOutput, abortSignal: signal };
    return streamSdk(provider(model), { ...call, onEvent }, reply, endpoint);
  };
}

/** As JSON Schema. The SDK's older form cannot say that an object takes any key, and the model then leaves it empty. */
function declared(tools: ToolSpec[]): Fields["tools"] {
  const functionDeclarations = tools.map(({ parameters, ...tool }) => ({ ...tool, parametersJsonSchema: parameters }));
  return tools.length > 0 ? [{ functionDeclarations }] : undefined;
}

function thinkingFor(model: string, effort: Effort | undefined): Fields {
  if (effort === undefined) return {};
  if (model.includes("gemini-2.5")) {
    return { thinkingBudget: Math.max(budgetOf(effort), model.includes("pro") ? LEAST_PRO_BUDGET : 0) };
  }
  if (typeof effort === "number" && model.includes("gemini-3")) return { thinkingBudget: effort };
  if (effort !== "off") return { thinkingLevel: levelOf(effort) };
  return { thinkingLevel: /gemini-3(\.[0-6])?-flash/.test(model) ? "minimal" : "low" };
}
