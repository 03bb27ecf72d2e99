// Reads what a run is given: its task, standard input, and the files and folders that its flags name.
import * as l10n from "@vscode/l10n";
import { once } from "node:events";
import { basename, dirname, extname, resolve } from "node:path";
import { checkInput, type Mention, type UserInput } from "../../agent/session/input.ts";
import { describeError } from "../../errors.ts";
import { LIMITS, MB } from "../../limits.ts";
import { UsageError } from "../exit-codes.ts";
import { printError, withProgress } from "../terminal.ts";
import type { RunFlags } from "./flags.ts";
import { existsSync, readFileSync, statSync } from "node:fs";
import { resolveExistingFolder } from "../../settings/setting.ts";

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

/** Reads piped input, but gives up if none arrives: many programs leave a child's standard input open and unused. */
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

export function readFlagFile(path: string, maxBytes: number): Buffer {
  try {
    const file = statSync(path);
    if (file.isFile() && file.size <= maxBytes) return readFileSync(path);
  } catch (error) {
    throw new UsageError(l10n.t("{0} cannot be read. Check the path. ({1})", path, describeError(error)));
  }
  throw new UsageError(l10n.t("{0} must be a file of at most {1} MB.", path, maxBytes / 2 ** 20));
}

/** Windows PowerShell saves redirected output as UTF-16, with a byte order mark. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new UsageError(l10n.t("{0} is not UTF-8 text. Save it as UTF-8.", name));
  }
}

/** Throws if a file of `--attach` or `--pin` is missing, since nobody would see a warning in an unattended run. */
export function checkWorkspacePaths({ attach = [], pin = [] }: RunFlags, roots: string[]): void {
  // With several folders, a path may start with a folder's name.
  const bases = roots.length > 1 ? [...roots, ...roots.map((root) => dirname(root))] : roots;
  const missing = [...attach.filter((path) => path !== "-"), ...pin].find(
    (path) => !bases.some((base) => existsSync(resolve(base, path))),
  );
  if (missing === undefined) return;
  throw new UsageError(
    l10n.t("There is no {0} in {1}. Give a path from the top of the workspace.", missing, roots.join(", ")),
  );
}

export function resolveWorkspaceFolder(path: string): string {
  try {
    return resolveExistingFolder(path);
  } catch (error) {
    throw new UsageError(`--cwd: ${describeError(error)}`);
  }
}
