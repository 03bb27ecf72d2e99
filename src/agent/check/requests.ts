// The four requests of a check. They hold nothing of the user's.
import type { Message, Request } from "../../context/index.ts";
import { callsOf, type ReplyPart, type ToolSpec } from "../../conversation/content.ts";
import type { ModelInfo } from "../../conversation/measures.ts";

export const REQUESTS = 4;
/** What the tool answers, which the model cannot guess. */
export const CODE = "4711";

/** Some providers cache nothing shorter than 4,096 tokens. */
const PADDING_TOKENS = 4500;
const PADDING_LINE = "This line only makes the request long enough to be cached.\n";
const LINE_TOKENS = 12;
/** Of one request without the padding, with a provider's framing of tools. */
const BARE_TOKENS = 500;

const SYSTEM = "You are testing a connection. Do exactly as asked, briefly.";
const TASK = "Call get_code for apple and for pear, both in this one reply. Then tell me the codes.";
const TOOL: ToolSpec = {
  name: "get_code",
  description: "Gives the code of one fruit.",
  parameters: { type: "object", properties: { fruit: { type: "string" } }, required: ["fruit"] },
};

/** Stands in where the model makes no call, so that the endpoint is still sent one. */
const STAND_IN: Extract<Message, { role: "assistant" }> = {
  role: "assistant",
  parts: [{ type: "call", id: "call_1", name: TOOL.name, arguments: '{"fruit":"apple"}' }],
  origin: { provider: "", model: "" },
  predatesRewrite: false,
};

export interface Probe {
  request: Request;
  estimate: number;
}

export function greeting(): Probe {
  return probeOf([{ role: "user", text: "Count from one to twenty in words." }], 0, []);
}

export function task(info: ModelInfo): Probe {
  return probeOf([paddedTask(info)], paddingOf(info));
}

/** The same request again, with the model's calls and their results. */
export function results(info: ModelInfo, parts: ReplyPart[]): Probe {
  return probeOf([paddedTask(info), ...turnOf(info, parts, false)], paddingOf(info));
}

/** As after a fold: the padding is gone, from ahead of whatever the model signed. */
export function folded(info: ModelInfo, parts: ReplyPart[]): Probe {
  return probeOf([{ role: "user", text: TASK }, ...turnOf(info, parts, true)], 0);
}

export function inputOfCheck(info: ModelInfo): number {
  return REQUESTS * BARE_TOKENS + 2 * paddingOf(info);
}

function paddingOf({ contextWindow }: ModelInfo): number {
  return Math.min(PADDING_TOKENS, Math.floor(contextWindow / 3));
}

function paddedTask(info: ModelInfo): Message {
  return { role: "user", text: `${PADDING_LINE.repeat(Math.ceil(paddingOf(info) / LINE_TOKENS))}\n${TASK}` };
}

function turnOf({ provider, id }: ModelInfo, parts: ReplyPart[], predatesRewrite: boolean): Message[] {
  const reply = callsOf(parts).length > 0 ? { ...STAND_IN, parts, origin: { provider, model: id } } : STAND_IN;
  const answers = callsOf(reply.parts).map((call): Message => ({
    role: "tool",
    callId: call.id,
    tool: call.name,
    text: `The code is ${CODE}.`,
    failed: false,
  }));
  return [{ ...reply, predatesRewrite }, ...answers];
}

function probeOf(messages: Message[], padding: number, tools = [TOOL]): Probe {
  return {
    request: { system: SYSTEM, tools, messages, boundaries: [1, messages.length] },
    estimate: BARE_TOKENS + padding,
  };
}
