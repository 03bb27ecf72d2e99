import { readdir } from "node:fs/promises";
import { join, parse } from "node:path";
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

export const claudeCode: ImportFormat = {
  recognises: (record) =>
    typeof record.type === "string" && (isRecord(record.message) || "sessionId" in record || "session_id" in record),
  createReader: (skip) => new ClaudeCodeReader(skip),
  async listCompanions(path) {
    const { dir, name } = parse(path);
    const folder = join(dir, name, "subagents");
    const names = await readdir(folder).catch(() => []);
    return names
      .filter((file) => file.endsWith(".jsonl"))
      .sort()
      .map((file) => join(folder, file));
  },
};

interface SplitReply {
  reply: RecordedReply;
  transcript: TranscriptBuilder;
  blocks: Set<string>;
}

class ClaudeCodeReader implements LogReader {
  readonly #skip: CountSkipped;
  readonly #main: TranscriptBuilder;
  readonly #agents = new Map<string, TranscriptBuilder>();
  /** Maps each record's uuid to its conversation. A resumed session repeats earlier records. */
  readonly #seen = new Map<string, TranscriptBuilder>();
  /** Replies by the API's message id, since each block of a reply is a record of its own. */
  readonly #replies = new Map<string, SplitReply>();

  constructor(skip: CountSkipped) {
    this.#skip = skip;
    this.#main = new TranscriptBuilder(skip);
  }

  add(record: LogRecord): void {
    const data = asFields(record.data);
    if (data.type === "agent_progress" && isRecord(data.message)) {
      this.add({ ...data.message, isSidechain: true, agentId: data.agentId ?? record.parentToolUseID });
      return;
    }
    const uuid = readString(record.uuid);
    const isRepeat = uuid !== undefined && this.#seen.has(uuid);
    const transcript = this.#findTranscript(record);
    if (uuid) this.#seen.set(uuid, transcript);
    const at = readTime(record.timestamp);
    // A later copy of a reply may hold its final usage.
    if (record.type === "assistant") this.#addAssistant(record, transcript, at);
    else if (isRepeat) this.#skip("repeated-record");
    else if (record.type === "user") this.#addUser(record, transcript, at);
    else if (record.type === "attachment") this.#addAttachment(asFields(record.attachment), transcript, at);
    else this.#skip([readType(record), readString(record.subtype)].filter(Boolean).join("/"));
  }

  finish(): Omit<RecordedRun, "skipped"> {
    // A sub-agent's own file has no main conversation, so its first conversation takes that place.
    const [messages = [], ...sidechains] = [this.#main, ...this.#agents.values()]
      .map((transcript) => transcript.finish())
      .filter((conversation) => conversation.length > 0);
    return { messages, sidechains };
  }

  #findTranscript(record: LogRecord): TranscriptBuilder {
    const agent = readString(record.agentId) ?? readString(record.parent_tool_use_id);
    if (record.isSidechain !== true && !record.parent_tool_use_id) return this.#main;
    // Before records named their agent, only the chain of parents told sub-agents apart.
    const ofParent = agent === undefined ? this.#seen.get(readString(record.parentUuid) ?? "") : undefined;
    if (ofParent && ofParent !== this.#main) return ofParent;
    const key = agent ?? readString(record.uuid) ?? "";
    const transcript = this.#agents.get(key) ?? new TranscriptBuilder(this.#skip);
    this.#agents.set(key, transcript);
    return transcript;
  }

  #addAssistant(record: LogRecord, transcript: TranscriptBuilder, at?: number): void {
    const message = asFields(record.message);
    const model = readString(message.model);
    if (model === "<synthetic>") return this.#skip("synthetic-reply");
    const key =
      readString(message.id) || readString(record.requestId) || readString(record.uuid) || `#${this.#replies.size}`;
    const split = this.#replies.get(key) ?? {
      reply: transcript.addReply({ model, at }),
      transcript,
      blocks: new Set(),
    };
    this.#replies.set(key, split);
    split.reply.usage = pickLaterUsage(split.reply.usage, readUsage(message.usage));
    for (const block of readBlocks(message)) this.#addBlock(block, split);
  }

  #addBlock(block: LogRecord, { reply, transcript, blocks }: SplitReply): void {
    const type = readType(block);
    const id = readString(block.id);
    const text = readString(block.text);
    const identity = id ?? text;
    if (identity !== undefined && blocks.has(identity)) return this.#skip("repeated-record");
    if (identity !== undefined) blocks.add(identity);
    if (text !== undefined) appendText(reply, text);
    else if (type.endsWith("tool_use") && id) {
      transcript.addCall(reply, {
        id,
        name: readString(block.name) ?? "unknown",
        arguments: readArgumentText(block.input),
      });
    } else if (type.endsWith("tool_result")) this.#addResult(block, transcript, reply.at);
    else this.#skip(type.endsWith("thinking") ? "reasoning" : `content/${type}`);
  }

  #addUser(record: LogRecord, transcript: TranscriptBuilder, at?: number): void {
    const blocks = readBlocks(asFields(record.message));
    if (blocks.length === 0) return this.#skip("empty-message");
    for (const block of blocks) if (block.type === "tool_result") this.#addResult(block, transcript, at);
    const rest = blocks.filter((block) => block.type !== "tool_result");
    const role = record.isCompactSummary === true ? "compaction" : "user";
    if (rest.length > 0) transcript.addText(role, readContentText(rest, this.#skip), at);
  }

  #addResult(block: LogRecord, transcript: TranscriptBuilder, at?: number): void {
    const text = readContentText(block.content, this.#skip);
    const failed = block.is_error === true || undefined;
    transcript.addResult({ callId: readString(block.tool_use_id) ?? "", text, failed, at });
  }

  /** Keeps what the user typed, mentioned or selected. The rest is the agent's own prompt and reminders. */
  #addAttachment(attachment: LogRecord, transcript: TranscriptBuilder, at?: number): void {
    const type = readType(attachment);
    const excerpt = readString(attachment.content) ?? readString(asFields(asFields(attachment.content).file).content);
    if (type === "queued_command") transcript.addText("user", readContentText(attachment.prompt, this.#skip), at);
    else if ((type === "file" || type === "selected_lines_in_ide") && excerpt !== undefined) {
      transcript.addText("user", `${readString(attachment.filename) ?? ""}\n${excerpt}`, at);
    } else this.#skip(`attachment/${type}`);
  }
}

function readBlocks({ content }: LogRecord): LogRecord[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : readRecordList(content);
}

/** Each record of a reply repeats its usage so far, of which only the output grows. */
function pickLaterUsage(a?: Usage, b?: Usage): Usage | undefined {
  return a && (!b || a.output > b.output) ? a : b;
}
