import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import stripAnsi from "strip-ansi";
import { ToolError } from "../../agent/calls/tool.ts";
import { readSmallFile } from "../../files/disk.ts";
import { isSecret } from "../../files/special-files.ts";
import { LIMITS } from "../../limits.ts";
import { surveyFolder } from "../sandbox/survey.ts";
import { SecretCopies } from "./copies.ts";
import { MASK, type MaskedText, maskSecrets, SHAPE_MASKS } from "./mask.ts";
import { findInFile, findInVariables, type Secret } from "./values.ts";

/** Programs that a command starts read these by themselves, and may print what they hold. */
const IN_HOME = [
  ".npmrc",
  ".pypirc",
  ".netrc",
  ".pgpass",
  ".git-credentials",
  ".aws/credentials",
  ".docker/config.json",
];
/** Libraries look for these in the folders above a project too. */
const USUAL_NAMES = [".env", ".env.local", ".envrc"];
/** A walk of the workspace is cached for this multiple of the time that it took, or until a program runs. */
const WALK_CACHE_FACTOR = 50;

/** Knows a workspace's secrets, and keeps them out of what the model is sent and the log stores. */
export class Secrets {
  readonly #roots: string[];
  readonly #variables: () => Record<string, string | undefined>[];
  readonly #copies?: SecretCopies;
  /** The secrets by value. One that has left its file may still be valid, so none is forgotten. */
  readonly #known = new Map<string, Secret>();
  /** What each file held when it was last read, with its size and time then. */
  readonly #files = new Map<string, { stamp: string; secrets: Secret[] }>();
  readonly #sharedTexts = new Set<string>();
  #walk?: { paths: Promise<string[]>; validUntil: number };

  /** `variables` are those that programs get beside the host's own, such as an MCP server's. */
  constructor(roots: string[], storeDir?: string, variables: () => Record<string, string | undefined>[] = () => []) {
    this.#roots = roots;
    if (storeDir !== undefined) this.#copies = new SecretCopies(storeDir);
    this.#variables = variables;
  }

  /** `followsProgram`: something may have made a new secret file since the last call. */
  async mask(text: string, followsProgram = false): Promise<string> {
    if (followsProgram) this.#walk = undefined;
    await this.#collectSecrets();
    const masked = this.#mask(text).text;
    if (!masked.includes("\x1b")) return masked;
    // Colour codes may stand inside a secret, as around a match of grep's. They are removed before the text is read.
    const plain = this.#mask(stripAnsi(masked));
    return plain.found.length > 0 ? plain.text : masked;
  }

  /** Whether a file that is not UTF-8 text holds a secret, as plain bytes or in UTF-16. */
  async areInside(bytes: Buffer): Promise<boolean> {
    const text = `${bytes.toString()}\n${bytes.toString("utf16le")}`;
    return (await this.mask(text)) !== text;
  }

  /**
   * Call it before a command, which may move a secret file. The function that it returns remembers which of the
   * `paths` hold a secret afterwards.
   */
  async watchCopies(paths: string[]): Promise<() => Promise<void>> {
    await this.#collectSecrets();
    return async () => {
      for (const path of paths.filter((each) => !isSecret(each))) {
        const text = await readSmallText(path);
        if (![...this.#known.keys()].some((value) => text.includes(value))) continue;
        const held = findInFile(path, text).filter(({ value }) => this.#known.has(value));
        if (held.length > 0) await this.#copies?.add(path, held);
      }
    };
  }

  /** The user chose to send this secret file, so what it holds now is no longer masked. */
  share(text: string): void {
    this.#sharedTexts.add(text);
  }

  /**
   * Replaces each mask in the model's text with the secret of that name in `target`, the file's current text. Throws
   * for a mask of any other secret, so that secrets are not copied between files and masks are not written.
   */
  async unmask(text: string, target: string): Promise<string> {
    if (!text.includes("[secret:")) return text;
    await this.#collectSecrets();
    const { found } = this.#mask(target);
    return text.replace(MASK, (mask, name: string) => {
      const [value, ...others] = new Set(found.filter((each) => each.name === name).map((each) => each.value));
      if (value !== undefined && others.length === 0) return value;
      const isKnownMask = SHAPE_MASKS.has(name) || [...this.#known.values()].some((each) => each.name === name);
      if (!isKnownMask || target.includes(mask)) return mask;
      const advice = "Leave the lines that hold it as they are, or read the value from its variable.";
      throw new ToolError(`Not done: ${mask} is a mask for a secret, not its text. ${advice}`, "bad-arguments");
    });
  }

  #mask(text: string): MaskedText {
    const isShared = (value: string): boolean => [...this.#sharedTexts].some((shared) => shared.includes(value));
    return maskSecrets(text, [...this.#known.values()], isShared);
  }

  async #collectSecrets(): Promise<void> {
    const inFiles = await Promise.all((await this.#listFiles()).map((path) => this.#readSecrets(path)));
    for (const { path, holds } of (await this.#copies?.list()) ?? [])
      inFiles.push((await this.#readSecrets(path)).filter(holds));
    for (const secret of [...inFiles.flat(), ...[process.env, ...this.#variables()].flatMap(findInVariables)]) {
      if (!this.#known.has(secret.value)) this.#known.set(secret.value, secret);
    }
  }

  async #readSecrets(path: string): Promise<Secret[]> {
    const stats = await stat(path).catch(() => undefined);
    if (!stats) return [];
    const stamp = `${stats.size} ${stats.ctimeMs}`;
    const last = this.#files.get(path);
    // The call that read the file may still be waiting for others, so its secrets need not be known yet.
    if (last?.stamp === stamp) return last.secrets;
    const text = await readSmallText(path);
    const secrets = findInFile(path, text);
    if (text !== "") this.#files.set(path, { stamp, secrets });
    return secrets;
  }

  async #listFiles(): Promise<string[]> {
    if (!this.#walk || performance.now() > this.#walk.validUntil) {
      const start = performance.now();
      const paths = Promise.all(this.#roots.map(listSecretFiles)).then((lists) => {
        walk.validUntil = start + (performance.now() - start) * WALK_CACHE_FACTOR;
        return lists.flat();
      });
      const walk = { paths, validUntil: Infinity };
      this.#walk = walk;
    }
    const usual = this.#roots.flatMap(listAncestors).flatMap((folder) => USUAL_NAMES.map((name) => join(folder, name)));
    const paths = new Set([...usual, ...(await this.#walk.paths), ...IN_HOME.map((name) => join(homedir(), name))]);
    // This runs for every result and most of these files are missing, which is far cheaper to learn without an error.
    return [...paths].filter((path) => existsSync(path));
  }
}

/** It is empty for anything but a small text file that can be read. */
async function readSmallText(path: string): Promise<string> {
  const bytes = await readSmallFile(path, LIMITS.secretFileBytes);
  // Windows PowerShell saves text as UTF-16.
  const text = new TextDecoder(bytes?.[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
  return text.includes("\0") ? "" : text;
}

async function listSecretFiles(root: string): Promise<string[]> {
  // An ignored folder may hold secret files too.
  const found = await surveyFolder({ absolutePath: root, hides: () => false }).catch(() => undefined);
  const lists = (found?.hidden ?? []).map(async ({ path, isFolder }) => (isFolder ? listChildren(path) : [path]));
  return (await Promise.all(lists)).flat();
}

function listAncestors(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...listAncestors(dirname(folder))];
}

async function listChildren(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.map((name) => join(folder, name));
}
