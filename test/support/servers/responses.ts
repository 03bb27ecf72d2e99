import { sumInputTokens } from "../../../src/conversation/measures.ts";
import { contentText, isJsonObject } from "./chat.ts";
import { digest, type Segment } from "./prefix-cache.ts";
import { bearer, demand, inTwo, type Protocol, type ServerOptions, sse, startServer, withRules } from "./server.ts";
import { openAiRules } from "./rules.ts";

const isFromModel = (item: any) => item?.type === "function_call" || item?.role === "assistant";

/** The rules are those of the `openai` package, in resources/responses. */
function read(body: any): Segment[] {
  demand(body.store === false, "This account stores nothing: set 'store' to false.");
  demand(
    (body.tools ?? []).every((tool: any) => tool.strict === false),
    "Strict schemas must require every property.",
  );
  const open = new Set<string>();
  const segments = body.input.map((item: any, at: number): Segment => {
    demand(item.type !== "item_reference", "Items are not persisted when `store` is set to false.");
    if (item.type === "reasoning") {
      demand(item.encrypted_content === digest(body.model, item.id), "The encrypted content could not be verified.");
      demand(
        isFromModel(body.input[at + 1]),
        "Item of type 'reasoning' was provided without its required following item.",
      );
    } else if (item.type === "function_call") {
      demand(isJsonObject(item.arguments) && /^[\w-]+$/.test(item.name), "Invalid function call.");
      open.add(item.call_id);
    } else if (item.type === "function_call_output") {
      demand(open.delete(item.call_id), "No tool call found for function call output.");
    }
    const content = item.content ?? item.output;
    const isMarked = Array.isArray(content) && content.some((part) => part.prompt_cache_breakpoint);
    const text = item.arguments ?? contentText(content ?? item.summary);
    return { text: `${item.role ?? item.type}\n${text}`, stored: isMarked || at === body.input.length - 1 };
  });
  demand(open.size === 0, "No tool output found for function call.");
  demand(segments.filter((segment: Segment) => segment.stored).length <= 4, "At most 4 cache breakpoints are written.");
  return [{ text: JSON.stringify(body.tools ?? []), stored: false }, ...segments];
}

const protocol: Protocol = {
  basePath: "/v1",
  path: /^\/v1\/responses$/,
  billsWrites: true,
  keyOf: bearer,
  read,
  overflow: () => "Your input exceeds the context window of this model. Please adjust your input and try again.",
  error: (message, param) => ({ error: { message, type: "invalid_request_error", param } }),
  stream({ id, reasoning, text, calls, end, usage }, body) {
    const events: object[] = [
      { type: "response.created", response: { id: `resp_${id}`, created_at: 1, model: body.model } },
    ];
    let index = 0;
    const add = (item: { id: string; [field: string]: unknown }, steps: object[], done: object) => {
      const place = { item_id: item.id, output_index: index++ };
      events.push(
        { type: "response.output_item.added", ...place, item },
        ...steps.map((step) => ({ ...step, ...place })),
        { type: "response.output_item.done", ...place, item: { ...item, status: "completed", ...done } },
      );
    };
    const deltas = (type: string, whole: string) => inTwo(whole).map((delta) => ({ type, delta, summary_index: 0 }));
    if (reasoning) {
      const steps = [
        { type: "response.reasoning_summary_part.added", summary_index: 0 },
        ...deltas("response.reasoning_summary_text.delta", reasoning),
        { type: "response.reasoning_summary_part.done", summary_index: 0 },
      ];
      const encrypted = body.include?.includes("reasoning.encrypted_content") ? digest(body.model, `rs_${id}`) : null;
      add({ type: "reasoning", id: `rs_${id}`, encrypted_content: "unfinished" }, steps, {
        encrypted_content: encrypted,
      });
    }
    if (text) {
      const phase = calls.length > 0 ? "commentary" : "final_answer";
      add({ type: "message", id: `msg_${id}`, phase }, deltas("response.output_text.delta", text), {});
    }
    for (const [at, call] of calls.entries()) {
      const item = {
        type: "function_call",
        id: `fc_${id}_${at}`,
        call_id: `call_${id}_${at}`,
        name: call.name,
        arguments: "",
      };
      add(item, deltas("response.function_call_arguments.delta", call.arguments), { arguments: call.arguments });
    }
    const response = {
      incomplete_details: end ? { reason: "max_output_tokens" } : null,
      usage: usage && {
        input_tokens: sumInputTokens(usage),
        input_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
        output_tokens: usage.output,
      },
    };
    return {
      content: events.map(sse),
      closing: [sse({ type: end ? "response.incomplete" : "response.completed", response })],
    };
  },
};

export const startResponsesServer = (options: ServerOptions) => startServer(withRules(protocol, openAiRules), options);
