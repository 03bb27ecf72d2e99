import * as l10n from "@vscode/l10n";
import { asFields, isRecord } from "../../json.ts";
import type { RecordedRun } from "../recorded.ts";
import {
  type CountSkipped,
  type ImportFormat,
  type LogReader,
  type LogRecord,
  readArgumentText,
  readContentText,
  readRecordList,
  readString,
  readTime,
  readUsage,
} from "./format.ts";
import { type RecordedReply, TranscriptBuilder } from "./transcript.ts";

/** A log of OpenAI Chat Completions messages. Each record is one message, or one record has all under `messages`. */
export const messageList: ImportFormat = {
  recognises: (record) => typeof record.role === "string" || Array.isArray(record.messages),
  createReader: (skip) => new MessageListReader(skip),
};

class MessageListReader implements LogReader {
  readonly #skip: CountSkipped;
  readonly #transcript: TranscriptBuilder;
  readonly #replies: RecordedReply[] = [];
  #model?: string;
  #hasList = false;
  /** Older logs pair by position: a result without an id answers the next call of the last reply. */
  #answered = 0;

  constructor(skip: CountSkipped) {
    this.#skip = skip;
    this.#transcript = new TranscriptBuilder(skip);
  }

  add(record: LogRecord): void {
    if (Array.isArray(record.messages)) this.#addList(record, record.messages);
    else this.#addMessage(record);
  }

  finish(): Omit<RecordedRun, "skipped"> {
    return { messages: this.#transcript.finish(), sidechains: [], model: this.#model };
  }

  #addList(list: LogRecord, messages: unknown[]): void {
    if (this.#hasList) throw new Error(l10n.t("This file holds several conversations. Put each in a file of its own."));
    this.#hasList = true;
    this.#model = readString(list.model) ?? readString(asFields(list.source).model);
    for (const message of messages) this.#addMessage(asFields(message));
    const { usage } = list;
    if (Array.isArray(usage) && usage.length === this.#replies.length) {
      for (const [index, reply] of this.#replies.entries()) reply.usage ??= readUsage(usage[index]);
    } else if (usage) this.#skip("usage-without-reply");
  }

  #addMessage(message: LogRecord): void {
    const role = readString(message.role)?.trim().toLowerCase();
    const at = readTime(message.timestamp);
    const text = (): string => readContentText(message.content ?? message.refusal, this.#skip);
    if (role === "user") this.#transcript.addText("user", text(), at);
    else if (role === "assistant") this.#addReply(message, text(), at);
    else if (role === "tool" || role === "function") {
      const callId = readString(message.tool_call_id) || this.#replies.at(-1)?.calls[this.#answered]?.id || "";
      this.#answered += 1;
      this.#transcript.addResult({ callId, text: text(), failed: message.is_error === true || undefined, at });
    } else this.#skip(role ? `role/${role}` : "no-role");
  }

  #addReply(message: LogRecord, text: string, at?: number): void {
    const reply = this.#transcript.addReply({
      text,
      at,
      usage: readUsage(message.usage),
      model: readString(message.model),
    });
    this.#replies.push(reply);
    this.#answered = 0;
    const calls = readRecordList(message.tool_calls);
    if (calls.length === 0 && isRecord(message.function_call)) calls.push(message.function_call);
    for (const [index, call] of calls.entries()) {
      const target = asFields(call.function ?? call.custom ?? call);
      this.#transcript.addCall(reply, {
        id: readString(call.id) || `call_${this.#replies.length}_${index}`,
        name: readString(target.name) ?? "unknown",
        arguments: readArgumentText(target.arguments ?? target.input),
      });
    }
  }
}
