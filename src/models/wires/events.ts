import * as l10n from "@vscode/l10n";
import { createParser } from "eventsource-parser";
import { type Completion, ModelError } from "../../agent/model/model.ts";
import { joinText, listCalls } from "../../conversation/content.ts";
import { asFields, type Json, parseObject } from "../../json.ts";
import { LIMITS } from "../../limits.ts";
import type { Endpoint } from "../endpoint/endpoint.ts";
import { createMalformedCallError } from "../endpoint/failures.ts";
import type { SilenceWatch } from "../endpoint/timeout.ts";
import type { ReplyDraft } from "./wire.ts";

export type WireEvent = Record<string, Json | undefined>;

/** After `[DONE]` some servers still send usage, and some never close the stream. */
const AFTER_DONE_MS = 250;
/** How long to wait for `[DONE]` once a reply has its end and its usage. */
const AFTER_END_MS = 2000;
/** Matches a stray `data:`. A gateway may write it twice, or lose the line break before it. */
const STRAY_FIELD = /(?:^|(?<=\}))data: ?(?=\{"|\[DONE\])/;

/** Reads the events of one protocol into a reply. */
export interface StreamReader {
  /** The server has said how the reply ended. */
  readonly hasEnded: boolean;
  /** Returns false where the event does not belong to this protocol. */
  take(event: WireEvent): boolean;
  /** `sawDoneMarker`: the stream closed with `[DONE]`. */
  end(sawDoneMarker: boolean): void;
}

const TOOL_CALLED = /^(tool_calls|tool_use|function_call)$/;
const MALFORMED = /malformed|unexpected_tool_call|too_many_tool_calls/i;
const WINDOW_FULL = /context_(window|length)/i;
const LENGTH = /length|max_(output_)?tokens|^continuation$/i;
const REFUSED = /filter|refus|safety|sensitive|recitation|blocklist|prohibited|spii|guardrail/i;
const FAILED = /error|fail|abort|cancel|resource|timeout|^other$|unspecified|missing/i;

export async function readReply(
  response: Response,
  reader: StreamReader,
  reply: ReplyDraft,
  endpoint: Endpoint,
): Promise<void> {
  let sawKnownEvent = false;
  const take = (event: WireEvent): boolean => {
    // The reader sees errors too, because one may carry usage.
    const isKnown = reader.take(event);
    if (isError(event)) {
      // An error as the first event means that the request was refused, which is not billed.
      reply.hasStarted = sawKnownEvent || reply.usage !== undefined;
      throw endpoint.createRefusalError({ body: JSON.stringify(event) });
    }
    sawKnownEvent ||= isKnown;
    return reader.hasEnded && reply.usage !== undefined;
  };
  reply.hasStarted = true;
  const sawDoneMarker = await readEvents(response, endpoint, reply.silence, take).catch((error: unknown) => {
    // A connection that breaks after the reply has ended loses only its usage.
    if (reader.hasEnded && error instanceof ModelError && error.kind === "cut") return false;
    throw error;
  });
  if (!sawKnownEvent && !response.headers.get("content-type")?.includes("stream")) throw endpoint.createNotAnApiError();
  reader.end(sawDoneMarker);
}

/** Most servers have `error`; Responses, vLLM, MiniMax and DashScope each have a form of their own. */
function isError({ type, error, object, base_resp: base, choices, message, msg, detail }: WireEvent): boolean {
  const hasError = typeof error === "object" ? Object.values(asFields(error)).some(Boolean) : Boolean(error);
  const isBareMessage = !choices && !type && typeof (message ?? msg ?? detail) === "string";
  return hasError || (type ?? object) === "error" || Boolean(asFields(base).status_code) || isBareMessage;
}

/**
 * Passes each JSON object of a response to `take`, which returns whether the reply is complete. The body may be
 * server-sent events, JSON lines or one document, whatever its content type. Returns whether `[DONE]` came.
 */
async function readEvents(
  response: Response,
  endpoint: Endpoint,
  silence: SilenceWatch,
  take: (event: WireEvent) => boolean,
): Promise<boolean> {
  const reader = (response.body ?? new ReadableStream()).pipeThrough(new TextDecoderStream()).getReader();
  const close = (): void => void reader.cancel().catch(() => {});
  let closeTimer: NodeJS.Timeout | undefined;
  let sawDoneMarker = false;
  let count = 0;
  /** This collects lines that are not events, in case they form one JSON document together. */
  let otherLines = "";

  function scheduleClose(delayMs: number | undefined): void {
    if (sawDoneMarker) return;
    clearTimeout(closeTimer);
    closeTimer = delayMs === undefined ? undefined : setTimeout(close, delayMs);
  }

  function takeObject(text: string, type?: string): boolean {
    const event = text.trimStart().startsWith("{") ? parseObject(text) : undefined;
    if (event) count++;
    if (type === "error") take({ error: event?.error ?? event ?? text });
    else if (event) scheduleClose(take(type ? { type, ...event } : event) ? AFTER_END_MS : undefined);
    return type === "error" || event !== undefined;
  }

  const parser = createParser({
    maxBufferSize: LIMITS.outputBytes,
    onEvent({ event, data }) {
      if (takeObject(data, event === "message" ? undefined : event)) return;
      // Where a server omits the blank lines between events, they arrive as the lines of a single event.
      for (const line of data.split("\n").flatMap((line) => (parseObject(line) ? line : line.split(STRAY_FIELD)))) {
        if (line.trim() === "[DONE]") {
          scheduleClose(AFTER_DONE_MS);
          sawDoneMarker = true;
        } else if (!takeObject(line) && line.startsWith("{")) throw endpoint.createCutOffError();
      }
    },
    onError({ type, field, value = "", line = "" }) {
      if (type === "max-buffer-size-exceeded" || otherLines.length > LIMITS.outputBytes)
        throw endpoint.createNotAnApiError();
      if (field === "error") takeObject(value, field);
      else if (!line.startsWith("{") || !takeObject(line)) otherLines += line;
    },
  });

  try {
    for (let chunk; !(chunk = await reader.read()).done;) {
      silence.noteBytes();
      parser.feed(chunk.value);
    }
    parser.feed("\n\n");
  } catch (error) {
    if (!sawDoneMarker) throw error;
  } finally {
    clearTimeout(closeTimer);
    close();
  }
  const isStream = response.headers.get("content-type")?.includes("event-stream") && otherLines === "";
  if (count === 0 && !takeObject(otherLines) && !isStream) throw endpoint.createNotAnApiError();
  return sawDoneMarker;
}

/** Interprets a provider's finish reason, and throws for a failure. An unknown one counts as a normal end. */
export function readFinish(word: string, reply: ReplyDraft, endpoint: Endpoint, detail = word): Completion["finish"] {
  const { parts } = reply;
  if (TOOL_CALLED.test(word) && listCalls(parts).length === 0) {
    const text = l10n.t(
      "{0} announced a tool call but sent none. If the task stops short, check the server's parser of tool calls.",
      endpoint.url.host,
    );
    if (joinText(parts).trim() === "") throw new ModelError("malformed", text, { fix: "check" });
    // Some servers end every reply with this reason, so the text is accepted as the answer.
    reply.notify(text);
  }
  if (MALFORMED.test(word)) throw createMalformedCallError(endpoint.url.host, detail);
  if (WINDOW_FULL.test(word) && parts.length === 0) throw endpoint.createRefusalError({ body: word });
  if (WINDOW_FULL.test(word) || LENGTH.test(word)) return "length";
  if (REFUSED.test(word)) return "refused";
  if (!FAILED.test(word)) return "complete";
  throw new ModelError("server", l10n.t("{0} broke off its reply. Try again later. ({1})", endpoint.url.host, word));
}
