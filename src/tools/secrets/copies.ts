import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readCacheFile, writeCacheFile } from "../../conversation/store/private-files.ts";
import type { Secret } from "./values.ts";

/** This tells the values of one file apart, and is too short to stand for a value. */
const FINGERPRINT_CHARS = 6;
/** The fingerprints of each file's secrets, by its absolute path. */
const schema = z.record(z.string(), z.array(z.string()));

/**
 * Remembers the ordinary files to which commands copied or moved secrets. A later process could not tell them from
 * other files once the values have left the secret file. The values themselves are not stored.
 */
export class SecretCopies {
  readonly #file: string;

  constructor(storeDir: string) {
    this.#file = join(storeDir, "secret-copies.json");
  }

  async list(): Promise<{ path: string; holds: (secret: Secret) => boolean }[]> {
    return Object.entries(await this.#read()).map(([path, prints]) => ({
      path,
      holds: (secret) => prints.includes(fingerprint(secret)),
    }));
  }

  async add(path: string, secrets: Secret[]): Promise<void> {
    const others = Object.entries(await this.#read()).filter(([other]) => existsSync(other));
    writeCacheFile(this.#file, { ...Object.fromEntries(others), [path]: secrets.map(fingerprint) });
  }

  async #read(): Promise<z.infer<typeof schema>> {
    return (await readCacheFile(this.#file, schema)) ?? {};
  }
}

function fingerprint({ value }: Secret): string {
  return createHash("sha256").update(value).digest("hex").slice(0, FINGERPRINT_CHARS);
}
