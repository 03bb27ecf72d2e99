import * as l10n from "@vscode/l10n";
import { basename, extname } from "node:path";
import { checkInput, messageTooLong } from "../../agent/session/inbox.ts";
import type { Input } from "../../agent/session/input.ts";
import { messageOf } from "../../agent/stops.ts";
import { LIMITS } from "../../limits.ts";
import { UsageError } from "../exit-codes.ts";
import { readGiven, utf8Of } from "./files.ts";
import type { Flags } from "./flags.ts";

/** Undefined where a conversation is resumed without a new message. */
export async function taskFrom(words: string[], flags: Flags): Promise<Input | undefined> {
  if (words.length === 0) {
    if (flags.resume !== undefined && !flags.attach && !flags.image) return undefined;
    throw new UsageError(l10n.t('Give a task, as in: tokenfold run "Fix the failing test"'));
  }
  const text = words.join(" ");
  const input: Input = {
    text: text === "-" ? await readStandardInput() : text,
    mentions: flags.attach?.map((path) => ({ kind: "path", path })),
    images: flags.image?.map((path) => ({
      label: basename(path),
      mediaType: `image/${extname(path).slice(1).toLowerCase().replace("jpg", "jpeg")}`,
      base64: readGiven(path, LIMITS.imageBytes).toString("base64"),
    })),
  };
  try {
    checkInput(input);
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
  return input;
}

async function readStandardInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > LIMITS.messageBytes) throw new UsageError(messageTooLong());
  }
  return utf8Of(Buffer.concat(chunks), l10n.t("Standard input")).replaceAll("\r\n", "\n").trimEnd();
}
