import { createParser } from "eventsource-parser";
import type { Json } from "../../conversation/content.ts";
import { LIMITS } from "../../limits.ts";
import type { Endpoint } from "../endpoint/endpoint.ts";
import { parseObject } from "../json.ts";

export type StreamEvent = Record<string, Json | undefined>;

/** After `[DONE]` some servers still send usage, and some never close the stream. */
const AFTER_DONE_MS = 250;

/**
 * Hands each JSON object of an answer to `take`, and says whether `[DONE]` came. The answer may be server-sent events,
 * lines of JSON or one piece, whatever its content type says.
 */
export async function readEvents(
  response: Response,
  endpoint: Endpoint,
  take: (event: StreamEvent) => void,
): Promise<boolean> {
  const reader = (response.body ?? new ReadableStream()).pipeThrough(new TextDecoderStream()).getReader();
  const close = (): void => void reader.cancel().catch(() => {});
  let closing: NodeJS.Timeout | undefined;
  let count = 0;
  /** Lines that are no events, and no objects on their own. */
  let rest = "";

  function takeObject(text: string, isError = false): boolean {
    const event = text.trimStart().startsWith("{") ? parseObject(text) : undefined;
    if (event) count++;
    if (isError) take({ error: event?.error ?? event ?? text });
    else if (event) take(event);
    return isError || event !== undefined;
  }

  const parser = createParser({
    maxBufferSize: LIMITS.outputBytes,
    onEvent({ event, data }) {
      if (takeObject(data, event === "error")) return;
      // Without blank lines between them, events arrive as the lines of one.
      for (const line of data.split("\n")) {
        if (line.trim() === "[DONE]") closing ??= setTimeout(close, AFTER_DONE_MS);
        else if (!takeObject(line) && line.startsWith("{")) throw endpoint.cutOff();
      }
    },
    onError({ type, field, value = "", line = "" }) {
      if (type === "max-buffer-size-exceeded" || rest.length > LIMITS.outputBytes) throw endpoint.notAnApi();
      if (field === "error") takeObject(value, true);
      else if (!line.startsWith("{") || !takeObject(line)) rest += line;
    },
  });

  try {
    for (let chunk; !(chunk = await reader.read()).done;) parser.feed(chunk.value);
    parser.feed("\n\n");
  } catch (error) {
    if (!closing) throw error;
  } finally {
    clearTimeout(closing);
    close();
  }
  const isStream = response.headers.get("content-type")?.includes("event-stream") && rest === "";
  if (count === 0 && !takeObject(rest) && !isStream) throw endpoint.notAnApi();
  return closing !== undefined;
}
