// Finds a server's messages in what it writes, however it frames them.
import { ErrorCode, type JSONRPCMessage, type RequestId } from "@modelcontextprotocol/sdk/types.js";
import * as l10n from "@vscode/l10n";
import { createParser } from "eventsource-parser";
import { LIMITS } from "../../limits.ts";
import { messagesIn } from "./envelope.ts";

/** Takes the lines of a local server's output one by one, and gives the messages that each completes. */
export function lineReader(): (line: string) => JSONRPCMessage[] {
  /** An indented message, since its opening line. */
  let block = "";
  return (line) => {
    if (line.trimEnd() === "{") block = line;
    else if (block) block = /^[\s}]/.test(line) && block.length < LIMITS.outputBytes ? block + line : "";
    if (line.startsWith("}")) return messagesIn(block);
    const messages = messagesIn(line.trim());
    const start = line.search(/\{\s?"jsonrpc"/);
    // Behind a log's unfinished line. A request there is only our own, being logged.
    return messages.length > 0 || start <= 0
      ? messages
      : messagesIn(line.slice(start)).filter((message) => !("method" in message));
  };
}

/** Turns the body of the answer to the request `asked`, be it events or JSON, into events that the SDK takes. */
export function asEvents(asked: RequestId, contentType: string): TransformStream<string, string> {
  let output: TransformStreamDefaultController<string>;
  /** The lines that belong to no event. */
  let rest = "";
  /** The answer has come, or the SDK can ask for it from an event's id. */
  let isSettled = false;

  function pass(messages: JSONRPCMessage[]): void {
    isSettled ||= messages.some((message) => !("method" in message));
    for (const message of messages) output.enqueue(`data: ${JSON.stringify(message)}\n\n`);
  }

  const parser = createParser({
    onEvent({ id, data }) {
      if (id) output.enqueue(`id: ${id}\ndata:\n\n`);
      isSettled ||= Boolean(id);
      pass(messagesIn(data, asked));
    },
    onRetry: (delayMs) => output.enqueue(`retry: ${delayMs}\n\n`),
    onError: ({ line = "" }) => void (rest += line),
  });
  return new TransformStream({
    start: (controller) => void (output = controller),
    transform: (text) => parser.feed(text),
    flush() {
      parser.feed("\n\n");
      pass(messagesIn(rest, asked));
      const message = l10n.t("Its response ({0}) held no answer.", contentType);
      if (!isSettled) pass([{ jsonrpc: "2.0", id: asked, error: { code: ErrorCode.ConnectionClosed, message } }]);
    },
  });
}
