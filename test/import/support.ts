import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { importLog } from "../../src/replay/import/index.ts";
import type { RecordedMessage } from "../../src/replay/recorded.ts";
import { scratch } from "../store/support.ts";
import { jsonLines } from "./logs.ts";

export function load(log: unknown[] | string, dir = scratch()) {
  writeFileSync(join(dir, "log.jsonl"), typeof log === "string" ? log : jsonLines(log));
  return importLog(join(dir, "log.jsonl"));
}

export const outline = (messages: RecordedMessage[]) =>
  messages.map((message) => {
    if (message.role === "assistant")
      return `assistant(${message.calls.map(({ id }) => id).join()}) ${message.text}`.trim();
    return `${message.role === "tool" ? message.callId : message.role} ${message.text}`;
  });
export const usages = (messages: RecordedMessage[]) =>
  messages.filter((m) => m.role === "assistant").map((m) => m.usage);
