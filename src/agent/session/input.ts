import * as l10n from "@vscode/l10n";
import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import type { Image, Source } from "../../conversation/content.ts";
import { LIMITS, MB } from "../../limits.ts";

export type Mention = MentionTarget & {
  /** It is written in the message's text, so it is removed when that message is edited. */
  inText?: boolean;
};

type MentionTarget =
  /** A file or folder, read under the user's rights. `range` is a selection's lines, from 1 and inclusive. */
  | { kind: "path"; path: string; range?: { first: number; last: number } }
  /** Text that only the editor has, such as its list of problems. */
  | { kind: "text"; label: string; text: string; source?: Source };

/** The file in the user's active editor, and the lines that are selected in it. */
export interface ActiveFile {
  path: string;
  range?: { first: number; last: number };
  /** The selected lines themselves, where the conversation's worktree lacks them. */
  text?: string;
}

/** One message from the user. */
export interface UserInput {
  text: string;
  mentions?: Mention[];
  /** It is attached unless it is secret or ignored, or the same was attached last time. */
  activeFile?: ActiveFile;
  /** What the user typed, such as `/review`, if `text` was expanded from it. */
  typed?: string;
  readOnly?: boolean;
  images?: (Image & { label?: string })[];
}

const IMAGE_NAME = /\.(png|jpe?g|gif|webp)$/i;
/** The image formats that every provider accepts, each with its first bytes in hexadecimal. */
const SIGNATURES = {
  "image/png": /^89504e470d0a1a0a/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
};

/** Undefined for what is no image. Throws, with the fix, for one that is too large or only named like an image. */
export async function readImage(absolutePath: string): Promise<Image | undefined> {
  const stats = IMAGE_NAME.test(absolutePath) && (await stat(absolutePath).catch(() => undefined));
  if (!stats || !stats.isFile()) return undefined;
  checkImageSize(stats.size);
  return identifyImage(basename(absolutePath), await readFile(absolutePath, "base64"));
}

/** Goes by the content, since providers refuse a JPEG that is sent as a PNG. Throws, naming it, for anything else. */
export function identifyImage(name: string, base64: string): Image {
  checkImageSize(Buffer.byteLength(base64, "base64"));
  const start = Buffer.from(base64.slice(0, 16), "base64").toString("hex");
  const [mediaType] = Object.entries(SIGNATURES).find(([, signature]) => signature.test(start)) ?? [];
  if (!mediaType) throw new Error(l10n.t("{0} is empty, or is not a PNG, JPEG, GIF or WebP image.", name));
  return { mediaType, base64 };
}

function checkImageSize(bytes: number): void {
  if (bytes <= LIMITS.imageBytes) return;
  throw new Error(l10n.t("An image can be at most {0} MB. Crop it or scale it down.", LIMITS.imageBytes / MB));
}

/** Throws, with the cause and the fix, for a message that cannot be sent. */
export function checkInput({ text, images = [] }: UserInput): void {
  if (text.trim() === "") throw new Error(l10n.t("The message is empty. Say what you want done."));
  if (Buffer.byteLength(text) > LIMITS.messageBytes) throw new Error(describeMessageLimit());
  for (const { label = "pasted", base64 } of images) identifyImage(label, base64);
}

function describeMessageLimit(): string {
  return l10n.t("A message can be at most {0} MB. Save the text to a file and mention that.", LIMITS.messageBytes / MB);
}
