import * as l10n from "@vscode/l10n";
import { createHash } from "node:crypto";
import { existsSync, utimesSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { gunzip, gzip, gzipSync } from "node:zlib";
import { writeWhole } from "../../conversation/store/private-files.ts";

/** Smaller contents are compressed synchronously, which costs less than handing them to the thread pool. */
const SMALL_BYTES = 128 * 1024;
const FAST = { level: 1 };

export function hashContent(data: Uint8Array | string): string {
  return createHash("sha256").update(data).digest("hex");
}

/** Marks a file as in use, so that pruning spares it. False where there is none. */
export function touch(path: string): boolean {
  if (!existsSync(path)) return false;
  utimesSync(path, new Date(), new Date());
  return true;
}

/** Compressed contents, each stored once under its hash. */
export class ObjectStore {
  readonly dir: string;

  constructor(dir: string) {
    this.dir = dir;
  }

  async put(data: Uint8Array | string): Promise<string> {
    const hash = hashContent(data);
    const path = this.locate(hash);
    if (touch(path)) return hash;
    writeWhole(path, data.length < SMALL_BYTES ? gzipSync(data, FAST) : await promisify(gzip)(data, FAST));
    return hash;
  }

  async get(hash: string): Promise<Buffer> {
    try {
      return await promisify(gunzip)(await readFile(this.locate(hash)));
    } catch {
      throw new Error(
        l10n.t("This checkpoint is no longer in {0}. Old checkpoints are removed to save space.", this.dir),
      );
    }
  }

  locate(hash: string): string {
    if (!/^[\da-f]{64}$/.test(hash)) throw new RangeError(`Not a hash: ${hash}`);
    return join(this.dir, hash.slice(0, 2), hash);
  }
}
