import type { ReplyPart, ToolCall, ToolSpec } from "../../conversation/content.ts";
import { LIMITS } from "../../limits.ts";
import { asFields, asList, parseObject, asText } from "../../json.ts";
import { createCallId } from "../wires/wire.ts";
import { parseLoosely } from "./loose-json.ts";

/** Matches what a server's parser may leave after the arguments: closing brackets, and the model's own end tags. */
const TRAILING_JUNK = /^[\s}\]]*(<[^<>]{1,40}>\s*)*$/;
/** Matches arguments in a code fence, or after the `null` that a gateway wrote for an empty first chunk. */
const ARGUMENT_WRAPPER = /^(?:```(?:json)?(.*)```|null(\{.*))$/s;
/** OpenAI's models sometimes call the wrapper in which they were taught to make parallel calls. */
const PARALLEL_TOOL = /^(multi_tool_use\.)?parallel$/;

/** Repairs calls that a server garbled, where only one meaning is possible. Asking again would cost a request. */
export function repairCalls(parts: ReplyPart[], tools: ToolSpec[]): ReplyPart[] {
  return parts.flatMap((part): ReplyPart[] => {
    if (part.type !== "call") return [part];
    const calls = repairArguments(part.arguments).flatMap((written) =>
      unwrapParallelCall({ ...part, arguments: written }),
    );
    return calls.map((call, at) => ({
      ...fitToTool(call, tools),
      ...(at > 0 && { id: createCallId(), opaque: undefined }),
    }));
  });
}

function fitToTool(call: ToolCall, tools: ToolSpec[]): ToolCall {
  const tool = findTool(call.name, tools);
  if (!tool) return call;
  // A server's parser may pass the whole call on as its arguments.
  const { name = tool.name, arguments: inner, ...rest } = parseObject(call.arguments) ?? {};
  const isWrapped =
    name === tool.name && Object.keys(rest).length === 0 && !("arguments" in asFields(tool.parameters.properties));
  const written = asText(inner) || JSON.stringify(inner ?? null);
  return { ...call, name: tool.name, arguments: isWrapped && parseObject(written) ? written : call.arguments };
}

/** Finds the tool even if its name has a namespace, control tokens or capitals, or was repeated by a gateway. */
function findTool(name: string, tools: ToolSpec[]): ToolSpec | undefined {
  const bareName = name
    .trim()
    .toLowerCase()
    .replace(/^(functions|default_api|tools?)[.:]/, "")
    .replace(/(<\|.*|:\d+)$/s, "");
  return tools.find((tool) => tool.name === name || (bareName !== "" && bareName.replaceAll(tool.name, "") === ""));
}

function unwrapParallelCall(call: ToolCall): ToolCall[] {
  const uses = PARALLEL_TOOL.test(call.name) ? asList(parseObject(call.arguments)?.tool_uses) : [];
  if (uses.length === 0) return [call];
  return uses.map((use) => ({
    ...call,
    name: asText(use.recipient_name),
    arguments: JSON.stringify(use.parameters ?? {}),
  }));
}

/** Returns one JSON text for each call, since a server may join the arguments of several calls. */
function repairArguments(written: string): string[] {
  if (parseObject(written)) return [written];
  const inner = parseLoosely(written.trim().replace(ARGUMENT_WRAPPER, "$1$2"));
  if (inner === null) return ["{}"];
  const candidates = [inner].flat().map((value) => asText(value) || JSON.stringify(value ?? null));
  if (candidates.length === 1 && candidates.every(parseObject)) return candidates;
  return findObjects(written) ?? [dropPartialCopy(written) ?? written];
}

/** Splits JSON objects that follow one another, dropping repeats. Undefined if other text stands among them. */
function findObjects(written: string): string[] | undefined {
  const objects = new Set<string>();
  let rest = written.trim();
  for (let round = 0; rest.startsWith("{") && round < LIMITS.callsPerReply; round++) {
    const object = rest.slice(0, findObjectEnd(rest));
    if (!parseObject(object)) return undefined;
    objects.add(object);
    rest = rest.slice(object.length).trimStart();
  }
  if (objects.size > 1) objects.delete("{}");
  return objects.size > 0 && TRAILING_JUNK.test(rest) ? [...objects] : undefined;
}

function findObjectEnd(text: string): number {
  let [depth, isInString] = [0, false];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') isInString = !isInString;
    else if (character === "\\") at++;
    else if (!isInString && character === "{") depth++;
    else if (!isInString && character === "}" && --depth === 0) return at + 1;
  }
  return 0;
}

/** SGLang and vLLM may stream a part of the arguments, and then all of them. */
function dropPartialCopy(written: string): string | undefined {
  const head = /^\{\s*"[^"]*":/.exec(written)?.[0];
  const restart = head ? written.indexOf(head, 1) : -1;
  if (!head || restart < 0) return undefined;
  const stripSpaces = (text: string): string => text.replaceAll(/\s/g, "");
  const [start, whole] = [stripSpaces(written.slice(0, restart)), written.slice(restart)];
  return start !== stripSpaces(head) && parseObject(whole) && stripSpaces(whole).startsWith(start) ? whole : undefined;
}
