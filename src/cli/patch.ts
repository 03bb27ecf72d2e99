import { formatPatch, OMIT_HEADERS, structuredPatch } from "diff";
import { isUtf8 } from "node:buffer";
import { deflateSync } from "node:zlib";
import type { ChangedFile } from "../changes/change-set.ts";
import type { Checkpoints } from "../changes/store/checkpoints.ts";
import { hashBlob } from "../changes/store/git-index.ts";
import { isExecutable } from "../changes/store/versions.ts";
import type { Secrets } from "../tools/secrets/secrets.ts";

const NO_BLOB = "0".repeat(40);
const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const BASE_85 = `0123456789${LETTERS}!#$%&()*+-;<=>?@^_\`{|}~`;

/**
 * One file's change in git's format, so that `git apply` takes it. Byte order marks and line endings are kept. Secrets
 * are masked, and a binary file that holds one is only named.
 */
export async function writePatch(
  { path, before, after }: ChangedFile,
  checkpoints: Checkpoints,
  secrets: Secrets,
): Promise<{ patch: string; isMasked: boolean }> {
  const read = async (version?: string): Promise<Buffer> =>
    Buffer.from(version ? await checkpoints.readBytes(version) : []);
  const [old, now] = await Promise.all([read(before), read(after)]);
  const [oldMode, newMode] = [before, after].map((version) => version && (isExecutable(version) ? "100755" : "100644"));
  const name = (side: string): string =>
    /["\\\n\t]/.test(path) ? JSON.stringify(`${side}/${path}`) : `${side}/${path}`;
  const [from, to] = [before ? name("a") : "/dev/null", after ? name("b") : "/dev/null"];

  const lines = [`diff --git ${name("a")} ${name("b")}`];
  if (!oldMode) lines.push(`new file mode ${newMode}`);
  else if (!newMode) lines.push(`deleted file mode ${oldMode}`);
  else if (oldMode !== newMode) lines.push(`old mode ${oldMode}`, `new mode ${newMode}`);
  const finish = (body: string[], isMasked = false): { patch: string; isMasked: boolean } => {
    return { patch: [...lines, ...body].join("\n"), isMasked };
  };
  if (old.equals(now)) return finish([""]);
  if ([old, now].some((bytes) => bytes.includes(0) || !isUtf8(bytes))) {
    if ((await secrets.areInside(old)) || (await secrets.areInside(now)))
      return finish([`Binary files ${from} and ${to} differ`, ""], true);
    const [oldId, newId] = [before && old, after && now].map((bytes) => (bytes ? hashBlob(bytes) : NO_BLOB));
    return finish([
      `index ${oldId}..${newId}`,
      "GIT binary patch",
      encodeBinaryLiteral(now),
      encodeBinaryLiteral(old),
      "",
    ]);
  }
  const hunks = structuredPatch(path, path, old.toString(), now.toString(), "", "", { context: 3 });
  const exact = formatPatch(hunks, OMIT_HEADERS);
  const masked = await secrets.mask(exact);
  return finish([`--- ${from}`, `+++ ${to}`, masked], masked !== exact);
}

/** Git's form for a whole file: deflated, in base 85, with a letter before each line that gives its length. */
function encodeBinaryLiteral(bytes: Buffer): string {
  const packed = deflateSync(bytes);
  let text = `literal ${bytes.length}\n`;
  for (let at = 0; at < packed.length; at += LETTERS.length) {
    const line = packed.subarray(at, at + LETTERS.length);
    const padded = Buffer.concat([line], Math.ceil(line.length / 4) * 4);
    text += LETTERS.charAt(line.length - 1);
    for (let word = 0; word < padded.length; word += 4) {
      const value = padded.readUInt32BE(word);
      text += [4, 3, 2, 1, 0].map((power) => BASE_85.charAt(Math.floor(value / 85 ** power) % 85)).join("");
    }
    text += "\n";
  }
  return text;
}
