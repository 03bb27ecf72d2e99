import { existsSync } from "node:fs";
import { afterAll, afterEach, expect, vi } from "vitest";

// Files share a process, so the next one must find it as it was, even while it is being loaded.
afterEach(() => void vi.useRealTimers());
afterAll(() => void vi.unstubAllEnvs().restoreAllMocks());

expect.extend({
  /** Checks a path on disk, and names it when the check fails. */
  toExist(path: unknown) {
    if (typeof path !== "string") throw new TypeError(`toExist takes a path, not ${typeof path}`);
    return { pass: existsSync(path), message: () => `expected ${path} ${this.isNot ? "not to" : "to"} exist` };
  },
});

declare module "vitest" {
  interface Matchers {
    toExist(): void;
  }
}
