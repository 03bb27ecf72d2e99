import type { Json } from "../../conversation/content.ts";
import type { Endpoint } from "../endpoint/endpoint.ts";
import { type Fields, fieldsOf, listOf, textIn } from "../json.ts";
import { readEvents, type StreamEvent } from "./events.ts";

/** The SDK leaves out fields that OpenAI's schema requires. OpenAI does without them, but other servers do not. */
export function repairedItem(item: Fields): Fields {
  const parts = listOf(item.content);
  if (item.role === "user") {
    const content = parts.map((part) => (part.type === "input_image" ? { ...part, detail: "auto" } : part));
    return { ...item, content: content as Json };
  }
  if (item.role !== "assistant" || parts.length === 0) return item;
  if (!item.id) return { ...item, type: "message", content: parts.map(({ text }) => textIn(text)).join("") };
  const content = parts.map((part) => ({ ...part, annotations: [] }));
  return { ...item, type: "message", status: "completed", content: content as Json };
}

/** Other servers in turn leave out fields that the SDK requires, and it would lose their calls in silence. */
export function repairedStream(response: Response, endpoint: Endpoint): Response {
  const indexes = new Map<string, number>();
  const encoder = new TextEncoder();
  const body = new ReadableStream<Uint8Array>({
    start(stream) {
      const pass = (event: StreamEvent): void =>
        stream.enqueue(encoder.encode(`data: ${JSON.stringify(repairedEvent(event, indexes))}\n\n`));
      readEvents(response, endpoint, pass)
        .then(() => stream.close())
        .catch((error: unknown) => stream.error(error));
    },
  });
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

function repairedEvent(event: StreamEvent, indexes: Map<string, number>): Fields {
  const item = fieldsOf(event.item);
  const id = textIn(event.item_id ?? item.id ?? item.call_id);
  if (id && !indexes.has(id)) indexes.set(id, indexes.size);
  return {
    sequence_number: 0,
    output_index: indexes.get(id),
    ...event,
    // Open models show their reasoning itself, where OpenAI shows a summary.
    ...(event.type === "response.reasoning_text.delta" && {
      type: "response.reasoning_summary_text.delta",
      summary_index: 0,
    }),
    response: event.response && { created_at: 0, model: "", ...fieldsOf(event.response) },
    item: event.item && {
      id,
      arguments: "",
      status: "completed",
      ...item,
      encrypted_content: item.encrypted_content || undefined,
    },
  };
}
