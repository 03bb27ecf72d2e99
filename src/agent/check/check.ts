// Tries an endpoint with four requests that hold nothing of the user's, and judges the answers.
import * as l10n from "@vscode/l10n";
import { randomUUID } from "node:crypto";
import type { Message, Request } from "../../context/index.ts";
import { joinText, listCalls, type ReplyPart, type ToolSpec } from "../../conversation/content.ts";
import type { Fix } from "../../conversation/fix.ts";
import { type Charge, type ModelInfo, sumInputTokens } from "../../conversation/measures.ts";
import { type CallProgress, type Completion, type Model, ModelError, type ModelOutput } from "../model/model.ts";
import type { ModelSettings } from "../settings.ts";

/** This limit leaves room for some reasoning, and bounds what a check can cost. */
const MAX_OUTPUT_TOKENS = 2048;

export type CheckTopic =
  | "answer"
  | "streaming"
  | "usage"
  | "prices"
  | "call"
  | "parallel"
  | "result"
  | "cache"
  | "fold";

export interface CheckFinding {
  subject: CheckTopic;
  /** `limited`: Tokenfold works without it, but worse. */
  status: "works" | "limited" | "fails";
  detail?: string;
  fix?: Fix;
}

export interface ModelCheckResult {
  findings: CheckFinding[];
  /** What the adapter said on the way, such as a field that it had to leave out. */
  notices: string[];
  charges: Pick<Charge, "usage" | "prices" | "billed">[];
}

type Judgement = Omit<CheckFinding, "subject">;
type Answer = Completion & { pieces: number };

const WORKS: Judgement = { status: "works" };

export const REQUESTS = 4;
/** What the tool answers, which the model cannot guess. */
const CODE = "4711";

/** Some providers cache nothing shorter than 4,096 tokens. */
const PADDING_TOKENS = 4500;
const PADDING_LINE = "This line only makes the request long enough to be cached.\n";
const LINE_TOKENS = 12;
/** The size of one request without the padding, including a provider's framing of tools. */
const BARE_TOKENS = 500;

const SYSTEM = "You are testing a connection. Do exactly as asked, briefly.";
const TASK = "Call get_code for apple and for pear, both in this one reply. Then tell me the codes.";
const TOOL: ToolSpec = {
  name: "get_code",
  description: "Gives the code of one fruit.",
  parameters: { type: "object", properties: { fruit: { type: "string" } }, required: ["fruit"] },
};

/** Used if the model makes no tool call, so that we can still test whether the endpoint accepts a call's result. */
const FALLBACK_REPLY: Extract<Message, { role: "assistant" }> = {
  role: "assistant",
  parts: [{ type: "call", id: "call_1", name: TOOL.name, arguments: '{"fruit":"apple"}' }],
  origin: { provider: "", model: "" },
  predatesRewrite: false,
};

interface Probe {
  request: Request;
  estimate: number;
}

/** The settings to connect with for a check. */
export function limitCheckOutput(settings: ModelSettings): ModelSettings {
  return { ...settings, maxOutput: Math.min(settings.maxOutput ?? MAX_OUTPUT_TOKENS, MAX_OUTPUT_TOKENS) };
}

/**
 * Tests what an agent needs of an endpoint, in four requests. A failed request becomes a finding. `onStep` is called
 * before each request, and again with a message whenever that request has to wait.
 */
export async function checkModel(
  model: Model,
  signal: AbortSignal,
  onStep: (wait?: string) => void = () => {},
): Promise<ModelCheckResult> {
  const { info } = model;
  const checked: ModelCheckResult = { findings: [], notices: [], charges: [] };
  const cacheKey = randomUUID();
  const addFinding = (subject: CheckTopic, verdict: Judgement): void =>
    void checked.findings.push({ subject, ...verdict });
  const recordCharge = ({ usage, prices = info.prices, billed }: Partial<ModelOutput> = {}): void => {
    if (usage) checked.charges.push({ usage, prices, billed });
  };

  /** Undefined where the request failed, which is then the finding on `subject`. */
  async function send(subject: CheckTopic, { request, estimate }: Probe, fix?: Fix): Promise<Answer | undefined> {
    let pieces = 0;
    const onProgress = (progress: CallProgress): void => {
      if ("delta" in progress) pieces++;
      if (progress.type === "notice") checked.notices.push(progress.text);
      if (progress.type === "silent") onStep(l10n.t("No answer from {0} yet", progress.host));
      if (progress.type === "wait") onStep(l10n.t("Waiting for the rate limit"));
      if (progress.type === "attempt-failed") recordCharge(progress.error.details.partial);
    };
    onStep();
    try {
      const completion = await model.complete(request, {
        signal,
        cacheKey,
        estimate,
        onProgress,
        isSingleAttempt: true,
      });
      recordCharge(completion);
      return { ...completion, pieces };
    } catch (error) {
      if (!(error instanceof ModelError) || error.kind === "aborted") throw error;
      recordCharge(error.details.partial);
      addFinding(subject, {
        status: "fails",
        detail: error.message,
        fix: error.details.fix === "check" ? fix : error.details.fix,
      });
      return undefined;
    }
  }

  const first = await send("answer", buildGreetingProbe(), "model");
  if (!first) return checked;
  addFinding("answer", judgeAnswer(first));
  addFinding(
    "streaming",
    first.pieces > 1 ? WORKS : reportLimited(l10n.t("The reply came in one piece, so it shows only at its end.")),
  );
  addFinding(
    "usage",
    first.usage ? WORKS : reportLimited(l10n.t("None are reported, so tokens and costs are estimates.")),
  );
  addFinding("prices", judgePrices(info, first));

  const second = await send("call", buildCallProbe(info), "model");
  const parts = second?.parts ?? [];
  const calls = listCalls(parts).length;
  if (second) addFinding("call", calls > 0 ? WORKS : judgeMissingCall(second));
  if (calls > 0)
    addFinding(
      "parallel",
      calls > 1 ? WORKS : reportLimited(l10n.t("It made one of two calls, so tasks take more requests.")),
    );

  const third = await send("result", buildResultProbe(info, parts), "model");
  if (!third) return checked;
  const isUsed = joinText(third.parts).includes(CODE) || listCalls(third.parts).length > 0;
  addFinding(
    "result",
    isUsed ? WORKS : reportLimited(l10n.t("The endpoint took the result, but the model did not use it.")),
  );
  addFinding("cache", judgeCache(third));

  if (await send("fold", buildFoldProbe(info, parts), "effort")) {
    const hasReasoned = calls > 0 && parts.some((part) => part.type === "reasoning" || part.opaque);
    addFinding("fold", hasReasoned ? WORKS : { ...WORKS, detail: l10n.t("There was no reasoning to send back.") });
  }
  return checked;
}

function reportLimited(detail: string, fix?: Fix): Judgement {
  return { status: "limited", detail, fix };
}

function judgeAnswer({ parts, finish }: Answer): Judgement {
  if (joinText(parts).trim() !== "") return WORKS;
  return finish === "length"
    ? reportReasoningOverrun()
    : { status: "fails", detail: l10n.t("The reply was empty."), fix: "model" };
}

function judgeMissingCall({ parts, finish }: Answer): Judgement {
  if (finish === "length" && joinText(parts).trim() === "") return reportReasoningOverrun();
  return {
    status: "fails",
    detail: l10n.t("It answered without the tool. Turn on tool calling in the server, or choose another model."),
    fix: "model",
  };
}

function reportReasoningOverrun(): Judgement {
  return reportLimited(l10n.t("It spent the check's whole allowance on reasoning."), "effort");
}

function judgePrices(info: ModelInfo, { billed }: Answer): Judgement {
  return info.prices || billed !== undefined
    ? WORKS
    : reportLimited(l10n.t("They are unknown, so caps on cost cannot hold."), "prices");
}

function judgeCache({ usage }: Answer): Judgement {
  if (usage?.cacheRead)
    return { ...WORKS, detail: l10n.t("{0} of {1} tokens were read from it.", usage.cacheRead, sumInputTokens(usage)) };
  return reportLimited(
    l10n.t(
      "None was reported for a repeated request. If input is billed in full here, prefer the model's own provider.",
    ),
  );
}

function buildGreetingProbe(): Probe {
  return buildProbe([{ role: "user", text: "Count from one to twenty in words." }], 0, []);
}

function buildCallProbe(info: ModelInfo): Probe {
  return buildProbe([padTask(info)], measurePadding(info));
}

/** The same request again, with the model's calls and their results. */
function buildResultProbe(info: ModelInfo, parts: ReplyPart[]): Probe {
  return buildProbe([padTask(info), ...buildToolTurn(info, parts, false)], measurePadding(info));
}

/** Imitates a fold by removing the padding that stood before the model's signed reasoning. */
function buildFoldProbe(info: ModelInfo, parts: ReplyPart[]): Probe {
  return buildProbe([{ role: "user", text: TASK }, ...buildToolTurn(info, parts, true)], 0);
}

export function estimateCheckInput(info: ModelInfo): number {
  return REQUESTS * BARE_TOKENS + 2 * measurePadding(info);
}

function measurePadding({ contextWindow }: ModelInfo): number {
  return Math.min(PADDING_TOKENS, Math.floor(contextWindow / 3));
}

function padTask(info: ModelInfo): Message {
  return { role: "user", text: `${PADDING_LINE.repeat(Math.ceil(measurePadding(info) / LINE_TOKENS))}\n${TASK}` };
}

function buildToolTurn({ provider, id }: ModelInfo, parts: ReplyPart[], predatesRewrite: boolean): Message[] {
  const reply =
    listCalls(parts).length > 0 ? { ...FALLBACK_REPLY, parts, origin: { provider, model: id } } : FALLBACK_REPLY;
  const answers = listCalls(reply.parts).map((call): Message => ({
    role: "tool",
    callId: call.id,
    tool: call.name,
    text: `The code is ${CODE}.`,
    failed: false,
  }));
  return [{ ...reply, predatesRewrite }, ...answers];
}

function buildProbe(messages: Message[], padding: number, tools = [TOOL]): Probe {
  return {
    request: { system: SYSTEM, tools, messages, boundaries: [1, messages.length] },
    estimate: BARE_TOKENS + padding,
  };
}
