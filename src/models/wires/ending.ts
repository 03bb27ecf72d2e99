import * as l10n from "@vscode/l10n";
import { type Completion, ModelError } from "../../agent/model/model.ts";
import type { Endpoint } from "../endpoint/endpoint.ts";
import { malformedCall } from "../endpoint/failures.ts";
import type { ReplyDraft } from "./wire.ts";

const MALFORMED = /malformed|unexpected_tool_call|too_many_tool_calls/i;
const WINDOW_FULL = /context_(window|length)/i;
const LENGTH = /length|max_(output_)?tokens|^continuation$/i;
const REFUSED = /filter|refus|safety|sensitive|recitation|blocklist|prohibited|spii|guardrail/i;
const FAILED = /error|fail|abort|cancel|resource|timeout|^other$|unspecified|missing/i;

/** What a provider's word for the end of a reply means. Throws where it is a failure. Servers invent words for a normal end. */
export function finishFor(
  word: string,
  { parts }: ReplyDraft,
  endpoint: Endpoint,
  detail = word,
): Completion["finish"] {
  if (MALFORMED.test(word)) throw malformedCall(endpoint.url.host, detail);
  if (WINDOW_FULL.test(word) && parts.length === 0) throw endpoint.refused({ body: word });
  if (WINDOW_FULL.test(word) || LENGTH.test(word)) return "length";
  if (REFUSED.test(word)) return "refused";
  if (!FAILED.test(word)) return "complete";
  throw new ModelError("server", l10n.t("{0} broke off its reply. Try again later. ({1})", endpoint.url.host, word));
}
