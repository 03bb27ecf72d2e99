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

/** Alibaba keeps the tool name `search` for itself, so that tool travels under this name there. */
const SUBSTITUTE = "search_files";

/** Creates a model that makes one billable attempt per call, and reports its usage even when it fails. */
export function createWireModel(wire: Wire, connection: ModelConnection, description: ModelDescription): Model {
  const { endpoint, settings, info } = connection;
  const lacking = new Set<FeatureName>(reservesSearch(settings) ? ["tool-named-search"] : []);
  let { caveat } = description;

  /** Sends the request again, without each feature that the endpoint refuses. Such a refusal is not billed. */
  async function negotiate(request: Request, reply: ReplyDraft, options: CallOptions): Promise<void> {
    const features = new Features(lacking);
    const effort = chooseEffort(settings, info, request, options);
    for (;;) {
      try {
        const { signal, cacheKey, isRefresh } = options;
        const sent = features.use("tool-named-search") ? request : renameSearch(request);
        await wire(sent, reply, { signal, cacheKey, isRefresh, features, ...chooseTuning(settings, effort, features) });
        break;
      } catch (error) {
        // A cache refresh must equal the request before it, so it is never retried with fewer features.
        if (reply.begun || options.isRefresh || !features.giveUpRefused(explain(error, endpoint))) throw error;
      }
    }
    // Features are marked as lacking only after a success, because some errors merely quote the whole request.
    for (const name of features.lacking) {
      const isUnasked = name === "effort" && settings.effort === undefined;
      const text = lacking.has(name) || isUnasked ? undefined : describeLoss(name, info.id);
      if (text) options.onProgress({ type: "notice", kind: "other", text });
      lacking.add(name);
    }
  }

  function buildOutput(reply: ReplyDraft, estimate: number): ModelOutput {
    const { usage, reasoning, billed, isFlex } = reply;
    const parts = lacking.has("tool-named-search") ? restoreSearch(reply.parts) : reply.parts;
    const subject = lacking.has("long-cache") ? { ...settings, cacheLifetime: undefined } : settings;
    const { prices } = findPricing(subject, description.listedPrices, usage ? sumInputTokens(usage) : estimate);
    // What a provider says it charged is in dollars, and the user's own prices come first.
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
        await negotiate(request, reply, { ...options, signal: silence.signal });
        if (reply.finish) return { ...buildOutput(reply, options.estimate), finish: reply.finish };
        throw endpoint.createCutOffError();
      } catch (error) {
        const { aborted } = options.signal;
        const { kind, message, details } = aborted
          ? new ModelError("aborted", l10n.t("Stopped."))
          : (silence.error ?? explain(error, endpoint));
        const partial = reply.begun || aborted ? buildOutput(reply, options.estimate) : undefined;
        throw new ModelError(kind, message, { ...details, partial });
      } finally {
        silence.end();
      }
    },
  };
}

/** The SDK wraps our errors in its own, and has more of its own for answers that it cannot read. */
function explain(error: unknown, endpoint: Endpoint): ModelError {
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (cause instanceof ModelError) return cause;
  }
  const { message, responseBody, statusCode = 400 } = error as Error & { responseBody?: string; statusCode?: number };
  return endpoint.createRefusalError({ status: statusCode, body: responseBody ?? message });
}

/** OpenRouter passes a Qwen model's requests on to Alibaba. Any other gateway that does is known by its refusal. */
function reservesSearch(settings: ModelSettings): boolean {
  const dialect = findApiDialect(settings);
  return dialect === "qwen" || (dialect === "openrouter" && isQwen(settings.model));
}

function renameSearch(request: Request): Request {
  const rename = (name: string): string => (name === TOOL.search ? SUBSTITUTE : name);
  const messages = request.messages.map((message): Message => {
    if (message.role === "assistant") return { ...message, parts: renameCalls(message.parts, TOOL.search, SUBSTITUTE) };
    return message.role === "tool" ? { ...message, tool: rename(message.tool) } : message;
  });
  return { ...request, messages, tools: request.tools.map((tool) => ({ ...tool, name: rename(tool.name) })) };
}

/** The log and the tools know only the usual name. */
function restoreSearch(parts: ReplyPart[]): ReplyPart[] {
  return renameCalls(parts, SUBSTITUTE, TOOL.search);
}

function renameCalls(parts: ReplyPart[], from: string, to: string): ReplyPart[] {
  return parts.map((part) => (part.type === "call" && part.name === from ? { ...part, name: to } : part));
}
