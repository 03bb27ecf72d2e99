import * as l10n from "@vscode/l10n";
import { type CallOptions, type Model, ModelError, type ModelOutput } from "../agent/model/model.ts";
import type { ModelSettings } from "../agent/settings.ts";
import type { Message, Request } from "../context/index.ts";
import type { ReplyPart } from "../conversation/content.ts";
import { sumInputTokens } from "../conversation/measures.ts";
import { TOOL } from "../conversation/tool-names.ts";
import type { Endpoint } from "./endpoint/endpoint.ts";
import { chooseTimeout, SilenceWatch } from "./endpoint/timeout.ts";
import type { ModelDescription } from "./facts/describe.ts";
import { isQwen } from "./facts/families.ts";
import { applyFlexRate, findPricing } from "./facts/prices.ts";
import { findApiDialect } from "./providers.ts";
import { chooseEffort, chooseTuning, describeLoss, type FeatureName, Features } from "./wires/features.ts";
import { type ModelConnection, ReplyDraft, type Wire } from "./wires/wire.ts";

/** Alibaba reserves the tool name `search`, so that tool is renamed in requests to it. */
const SEARCH_ALIAS = "search_files";

/** Wraps a protocol client (`Wire`) as a model that makes one billable attempt, and reports usage even on failure. */
export function createWireModel(wire: Wire, connection: ModelConnection, description: ModelDescription): Model {
  const { endpoint, settings, info } = connection;
  const unsupported = new Set<FeatureName>(reservesSearch(settings) ? ["tool-named-search"] : []);
  let { caveat } = description;

  /** Sends the request, and resends it without each feature that the endpoint refuses. Refusals are not billed. */
  async function sendWithFallback(request: Request, reply: ReplyDraft, options: CallOptions): Promise<void> {
    const features = new Features(unsupported);
    const effort = chooseEffort(settings, info, request, options);
    for (;;) {
      try {
        const { signal, cacheKey, isRefresh } = options;
        const sent = features.use("tool-named-search") ? request : renameSearch(request);
        await wire(sent, reply, { signal, cacheKey, isRefresh, features, ...chooseTuning(settings, effort, features) });
        break;
      } catch (error) {
        // A cache refresh must equal the request before it, so it is never retried with fewer features.
        if (reply.hasStarted || options.isRefresh || !features.dropRefused(toModelError(error, endpoint))) throw error;
      }
    }
    // A feature is remembered as unsupported only after a success, because an error may just be quoting the request.
    for (const name of features.unsupported) {
      const isImplicit = name === "effort" && settings.effort === undefined;
      const text = unsupported.has(name) || isImplicit ? undefined : describeLoss(name, info.id);
      if (text) options.onProgress({ type: "notice", kind: "other", text });
      unsupported.add(name);
    }
  }

  function buildOutput(reply: ReplyDraft, estimate: number): ModelOutput {
    const { usage, reasoning, billed, isFlex } = reply;
    const parts = unsupported.has("tool-named-search") ? restoreSearch(reply.parts) : reply.parts;
    const effective = unsupported.has("long-cache") ? { ...settings, cacheLifetime: undefined } : settings;
    const { prices } = findPricing(effective, description.listedPrices, usage ? sumInputTokens(usage) : estimate);
    // The provider's own charge is in dollars, so it is ignored if the user set prices or another currency.
    if (settings.prices?.input !== undefined || (prices?.currency ?? "USD") !== "USD") {
      return { parts, usage, reasoning, prices };
    }
    return { parts, usage, reasoning, prices: prices && isFlex ? applyFlexRate(prices) : prices, billed };
  }

  return {
    info,
    async complete(request, options) {
      if (options.signal.aborted) throw new ModelError("aborted", l10n.t("Stopped."));
      if (caveat) options.onProgress({ type: "notice", kind: "other", text: caveat });
      caveat = undefined;
      const silence = new SilenceWatch(info.host, chooseTimeout(settings), options);
      const reply = new ReplyDraft((progress) => options.onProgress(progress), silence);
      try {
        await sendWithFallback(request, reply, { ...options, signal: silence.signal });
        if (reply.finish) return { ...buildOutput(reply, options.estimate), finish: reply.finish };
        throw endpoint.createCutOffError();
      } catch (error) {
        const { aborted } = options.signal;
        const { kind, message, details } = aborted
          ? new ModelError("aborted", l10n.t("Stopped."))
          : (silence.error ?? toModelError(error, endpoint));
        const partial = reply.hasStarted || aborted ? buildOutput(reply, options.estimate) : undefined;
        throw new ModelError(kind, message, { ...details, partial });
      } finally {
        silence.end();
      }
    },
  };
}

/** The SDK wraps our errors in its own, and has more of its own for answers that it cannot read. */
function toModelError(error: unknown, endpoint: Endpoint): ModelError {
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (cause instanceof ModelError) return cause;
  }
  const { message, responseBody, statusCode = 400 } = error as Error & { responseBody?: string; statusCode?: number };
  return endpoint.createRefusalError({ status: statusCode, body: responseBody ?? message });
}

/** OpenRouter forwards requests for Qwen to Alibaba. Other gateways that do so are detected when they refuse. */
function reservesSearch(settings: ModelSettings): boolean {
  const dialect = findApiDialect(settings);
  return dialect === "qwen" || (dialect === "openrouter" && isQwen(settings.model));
}

function renameSearch(request: Request): Request {
  const rename = (name: string): string => (name === TOOL.search ? SEARCH_ALIAS : name);
  const messages = request.messages.map((message): Message => {
    if (message.role === "assistant")
      return { ...message, parts: renameCalls(message.parts, TOOL.search, SEARCH_ALIAS) };
    return message.role === "tool" ? { ...message, tool: rename(message.tool) } : message;
  });
  return { ...request, messages, tools: request.tools.map((tool) => ({ ...tool, name: rename(tool.name) })) };
}

/** The log and the tools know only the usual name. */
function restoreSearch(parts: ReplyPart[]): ReplyPart[] {
  return renameCalls(parts, SEARCH_ALIAS, TOOL.search);
}

function renameCalls(parts: ReplyPart[], from: string, to: string): ReplyPart[] {
  return parts.map((part) => (part.type === "call" && part.name === from ? { ...part, name: to } : part));
}
