import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { toBudget, type Effort, toLevel } from "../../../agent/model/effort.ts";
import type { ToolSpec } from "../../../conversation/content.ts";
import type { JsonFields } from "../../../json.ts";
import { readReply } from "../events.ts";
import { buildSdkPrompt, sendThroughSdk } from "../sdk.ts";
import type { ModelConnection, Wire } from "../wire.ts";
import { GeminiReader } from "./reader.ts";

const THINKS = /gemini-(2\.5|[3-9]|\w+(-lite)?-latest)/;
/** Gemini 2.5 Pro cannot think less. */
const LEAST_PRO_BUDGET = 128;

/** Gemini's generateContent. The SDK puts Google's placeholder on calls that have no signature. */
export function createGeminiWire({ endpoint, settings }: ModelConnection): Wire {
  const { model } = settings;
  return async (request, reply, { signal, effort, temperature, flex }) => {
    const thinkingConfig = THINKS.test(model)
      ? { includeThoughts: true, ...configureThinking(model, effort) }
      : undefined;
    const call = {
      prompt: buildSdkPrompt(request),
      tools: [],
      maxOutputTokens: settings.maxOutput,
      abortSignal: signal,
    };
    const fields: JsonFields = {
      tools: declareTools(request.tools),
      generationConfig: { temperature, thinkingConfig },
      serviceTier: flex ? "flex" : undefined,
    };
    do {
      const response = await sendThroughSdk(
        (fetch) => createGoogleGenerativeAI({ baseURL: endpoint.base, apiKey: endpoint.key, fetch })(model),
        call,
        endpoint.createSdkFetch(() => fields),
      );
      const reader = new GeminiReader(reply, endpoint);
      await readReply(response, reader, reply, endpoint);
      fields.continuationToken = reader.continuationToken;
    } while (fields.continuationToken);
  };
}

/**
 * Declares tools as JSON Schema. The SDK's older form cannot say that an object takes any key, so the model leaves it
 * empty.
 */
function declareTools(tools: ToolSpec[]): JsonFields["tools"] {
  const functionDeclarations = tools.map(({ parameters, ...tool }) => ({ ...tool, parametersJsonSchema: parameters }));
  return tools.length > 0 ? [{ functionDeclarations }] : undefined;
}

function configureThinking(model: string, effort: Effort | undefined): JsonFields {
  if (effort === undefined) return {};
  if (model.includes("gemini-2.5")) {
    return { thinkingBudget: Math.max(toBudget(effort), model.includes("pro") ? LEAST_PRO_BUDGET : 0) };
  }
  if (typeof effort === "number" && model.includes("gemini-3")) return { thinkingBudget: effort };
  if (effort !== "off") return { thinkingLevel: toLevel(effort) };
  return { thinkingLevel: /gemini-3(\.[0-6])?-flash/.test(model) ? "minimal" : "low" };
}
