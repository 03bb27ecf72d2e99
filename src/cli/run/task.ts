import * as l10n from "@vscode/l10n";
import { once } from "node:events";
import { basename, extname } from "node:path";
import { checkInput, type Mention, type UserInput } from "../../agent/session/input.ts";
import { describeError } from "../../errors.ts";
import { LIMITS, MB } from "../../limits.ts";
import { UsageError } from "../exit-codes.ts";
import { printError, withProgress } from "../terminal.ts";
import { decodeText, readFlagFile } from "./files.ts";
import type { RunFlags } from "./flags.ts";

/** The task with all that goes with it. Undefined where a conversation is resumed without a new message. */
export async function readTask(words: string[], flags: RunFlags): Promise<UserInput | undefined> {
  if (words.length === 0) {
    if ((flags.resume !== undefined || flags.continue) && !flags.attach && !flags.image) return undefined;
    throw new UsageError(l10n.t('Give a task, as in: tokenfold run "Fix the failing test"'));
  }
  const text = words.join(" ");
  const { attach = [] } = flags;
  const mentions = attach.filter((path) => path !== "-").map((path): Mention => ({ kind: "path", path }));
  const input: UserInput = {
    text: text === "-" ? await readStandardInput() : text,
    mentions,
    images: flags.image?.map((path) => ({
      label: basename(path),
      mediaType: `image/${extname(path).slice(1).toLowerCase().replace("jpg", "jpeg")}`,
      base64: readFlagFile(path, LIMITS.imageBytes).toString("base64"),
    })),
  };
  try {
    checkInput(input);
  } catch (error) {
    throw new UsageError(describeError(error));
  }
  const piped = text === "-" ? "" : await (attach.includes("-") ? readStandardInput() : readPipedInput());
  if (piped !== "") mentions.push({ kind: "text", label: "standard input", text: piped });
  return input;
}

/** Many programs start others with an input that they never write to or close, so silence is not waited out. */
async function readPipedInput(): Promise<string> {
  const { stdin } = process;
  if (stdin.isTTY) return "";
  try {
    await once(stdin, "readable", { signal: AbortSignal.timeout(LIMITS.pipedInputSeconds * 1000) });
  } catch {
    stdin.destroy();
    printError(
      l10n.t(
        "Standard input was silent for {0} s and is left out. Give --attach - to wait for it, or close it to start at once.",
        LIMITS.pipedInputSeconds,
      ),
    );
    return "";
  }
  return readStandardInput();
}

export function readStandardInput(): Promise<string> {
  return withProgress(l10n.t("Waiting for standard input to end"), async () => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes <= LIMITS.messageBytes) continue;
      throw new UsageError(
        l10n.t("Standard input is over {0} MB. Save it to a file and use --attach.", LIMITS.messageBytes / MB),
      );
    }
    return decodeText(Buffer.concat(chunks), l10n.t("Standard input")).replaceAll("\r\n", "\n").trimEnd();
  });
}
