import * as l10n from "@vscode/l10n";
import { type Completion, ModelError } from "../../agent/model/model.ts";
import { listCalls, joinText } from "../../conversation/content.ts";
import type { Endpoint } from "../endpoint/endpoint.ts";
import { createMalformedCallError } from "../endpoint/failures.ts";
import type { ReplyDraft } from "./wire.ts";

const CALLED = /^(tool_calls|tool_use|function_call)$/;
const MALFORMED = /malformed|unexpected_tool_call|too_many_tool_calls/i;
const WINDOW_FULL = /context_(window|length)/i;
const LENGTH = /length|max_(output_)?tokens|^continuation$/i;
const REFUSED = /filter|refus|safety|sensitive|recitation|blocklist|prohibited|spii|guardrail/i;
const FAILED = /error|fail|abort|cancel|resource|timeout|^other$|unspecified|missing/i;

/** Interprets a provider's finish reason, and throws for a failure. An unknown word counts as a normal end. */
export function readFinish(word: string, reply: ReplyDraft, endpoint: Endpoint, detail = word): Completion["finish"] {
  const { parts } = reply;
  if (CALLED.test(word) && listCalls(parts).length === 0) {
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
