import * as l10n from "@vscode/l10n";
import { readFile, stat } from "node:fs/promises";
import { extname } from "node:path";
import type { Image } from "../../conversation/content.ts";
import { LIMITS, MB } from "../../limits.ts";

/** What every provider takes, by the ending of a file's name. */
const MEDIA_TYPES = new Map([
  [".png", "image/png"],
  [".jpg", "image/jpeg"],
  [".jpeg", "image/jpeg"],
  [".gif", "image/gif"],
  [".webp", "image/webp"],
]);

/** Undefined for what is no image. Throws, with the fix, for one that is too large. */
export async function readImage(absolutePath: string): Promise<Image | undefined> {
  const mediaType = MEDIA_TYPES.get(extname(absolutePath).toLowerCase());
  const stats = mediaType && (await stat(absolutePath).catch(() => undefined));
  if (!mediaType || !stats || !stats.isFile() || stats.size === 0) return undefined;
  checkSize(stats.size);
  return { mediaType, base64: await readFile(absolutePath, "base64") };
}

export function checkImage({ mediaType, base64 }: Image): void {
  if (![...MEDIA_TYPES.values()].includes(mediaType)) {
    throw new Error(l10n.t("An image must be PNG, JPEG, GIF or WebP."));
  }
  checkSize(Buffer.byteLength(base64, "base64"));
}

function checkSize(bytes: number): void {
  if (bytes <= LIMITS.imageBytes) return;
  throw new Error(l10n.t("An image can be at most {0} MB. Crop it or scale it down.", LIMITS.imageBytes / MB));
}
