import { isDeepStrictEqual } from "node:util";
import type { Usage } from "../../conversation/measures.ts";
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
  readType,
  readUsage,
} from "./format.ts";
import { appendText, type RecordedReply, TranscriptBuilder } from "./transcript.ts";

/** Codex's rollouts: Responses API items, wrapped in `payload` or, in early versions, bare. */
export const codex: ImportFormat = {
  recognises: (record) =>
    (typeof record.type === "string" && isRecord(record.payload)) ||
    (record.type === "message" && readRecordList(record.content).some((part) => part.type === "input_text")),
  createReader: (skip) => new CodexReader(skip),
};

/** Codex sends these as the user's messages, but they are part of its own prompt. */
const INSTRUCTIONS = /^\s*(<(environment_context|user_instructions|recommended_plugins)>|# AGENTS\.md instructions)/;
const UNREADABLE_SUMMARY = "[The agent compacted its history. The log holds no readable summary.]";

class CodexReader implements LogReader {
  readonly #skip: CountSkipped;
  readonly #transcript: TranscriptBuilder;
  readonly #callIds = new Set<string>();
  #model?: string;
  #at?: number;
  /** The reply that further items belong to. */
  #currentReply?: RecordedReply;
  /** The last reply, while its usage may still come. */
  #awaitingUsage?: RecordedReply;
  /** Some versions log usage ahead of the reply's items. */
  #earlyUsage?: Usage;
  #total?: Usage;

  constructor(skip: CountSkipped) {
    this.#skip = skip;
    this.#transcript = new TranscriptBuilder(skip);
  }

  add(record: LogRecord): void {
    const payload = asFields(record.payload);
    this.#at = readTime(record.timestamp);
    if (!isRecord(record.payload)) this.#addItem(record);
    else if (record.type === "response_item") this.#addItem(payload);
    else if (record.type === "turn_context") this.#model = readString(payload.model) ?? this.#model;
    else if (record.type === "compacted")
      this.#addText("compaction", readString(payload.message) || UNREADABLE_SUMMARY);
    else if (payload.type === "token_count") this.#addUsage(asFields(payload.info));
    else this.#skip([readType(record), readString(payload.type)].filter(Boolean).join("/"));
  }

  finish(): Omit<RecordedRun, "skipped"> {
    this.#endTurn();
    return { messages: this.#transcript.finish(), sidechains: [] };
  }

  #addItem(item: LogRecord): void {
    const type = readType(item);
    if (type === "message") this.#addMessage(item);
    else if (type.endsWith("_call")) this.#addCall(item, type);
    else if (type.endsWith("_output")) this.#addOutput(item);
    else if (type === "reasoning") {
      this.#ensureReply();
      this.#skip("reasoning");
    } else this.#skip(type);
  }

  #addMessage({ role, content }: LogRecord): void {
    if (role === "assistant") return appendText(this.#ensureReply(), readContentText(content, this.#skip));
    if (role !== "user") return this.#skip(`role/${readString(role) ?? "none"}`);
    const parts = Array.isArray(content) ? content : [content];
    const typed = parts.filter((part) => !INSTRUCTIONS.test(readString(asFields(part).text) ?? ""));
    if (typed.length < parts.length) this.#skip("instructions");
    if (typed.length > 0) this.#addText("user", readContentText(typed, this.#skip));
  }

  #addText(role: "user" | "compaction", text: string): void {
    this.#endTurn();
    this.#transcript.addText(role, text, this.#at);
  }

  #addCall(item: LogRecord, type: string): void {
    const id = readString(item.call_id) || readString(item.id) || `call_${this.#callIds.size}`;
    if (item.call_id && this.#callIds.has(id)) return this.#skip("repeated-record");
    this.#callIds.add(id);
    const name = readString(item.name) ?? type.slice(0, -"_call".length);
    const input = item.arguments ?? item.action ?? (item.input === undefined ? {} : { input: item.input });
    this.#transcript.addCall(this.#ensureReply(), { id, name, arguments: readArgumentText(input) });
  }

  #addOutput(item: LogRecord): void {
    const { content, success } = asFields(item.output);
    const text = item.tools ? JSON.stringify(item.tools) : readContentText(content ?? item.output, this.#skip);
    const failed = success === false || undefined;
    this.#transcript.addResult({ callId: readString(item.call_id) ?? "", text, failed, at: this.#at });
    this.#currentReply = undefined;
  }

  /** A count is logged again with each rate-limit update. Only one that moves the running total is a new call. */
  #addUsage(info: LogRecord): void {
    const total = readUsage(info.total_token_usage);
    if (total && isDeepStrictEqual(total, this.#total)) return this.#skip("repeated-usage");
    const usage =
      "last_token_usage" in info ? readUsage(info.last_token_usage) : total && subtractUsage(this.#total, total);
    this.#total = total ?? this.#total;
    if (!usage) return this.#skip("event_msg/token_count");
    if (this.#awaitingUsage) {
      this.#awaitingUsage.usage = usage;
      this.#endTurn();
    } else {
      this.#endTurn();
      this.#earlyUsage = usage;
    }
  }

  #ensureReply(): RecordedReply {
    if (this.#currentReply) return this.#currentReply;
    const reply = this.#transcript.addReply({ model: this.#model, at: this.#at, usage: this.#earlyUsage });
    this.#awaitingUsage = this.#earlyUsage ? undefined : reply;
    this.#earlyUsage = undefined;
    this.#currentReply = reply;
    return reply;
  }

  /** Usage that no items followed, such as a compaction's, becomes an empty reply so that it still counts. */
  #endTurn(): void {
    if (this.#earlyUsage) this.#ensureReply();
    this.#currentReply = undefined;
    this.#awaitingUsage = undefined;
  }
}

function subtractUsage(before: Usage | undefined, after: Usage): Usage {
  const of = (bucket: keyof Usage): number => Math.max(0, after[bucket] - (before?.[bucket] ?? 0));
  return { input: of("input"), cacheRead: of("cacheRead"), cacheWrite: of("cacheWrite"), output: of("output") };
}
