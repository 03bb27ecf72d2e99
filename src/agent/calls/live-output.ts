// Masks a running program's output before it is shown. The editor and the command line both get it from here.
import { setImmediate as nextTurn, setTimeout as delay } from "node:timers/promises";
import stripAnsi from "strip-ansi";
import type { MaskSecrets } from "../../context/index.ts";
import { sliceWhole } from "../../text.ts";
import { LIMITS } from "../../limits.ts";

/** Masking scans for new secret files, which can be slow. Each pass is followed by a pause this many times as long. */
const PAUSE_FACTOR = 4;

/**
 * Masks the latest output of a program, which may stop in the middle of a secret. So its last word is held back until
 * it is complete, and both ends are marked as clipped, which makes the mask look for pieces of secrets there.
 */
export async function maskLiveOutput(output: string, mask: MaskSecrets): Promise<string> {
  const plain = stripAnsi(output);
  const lastWord = plain.split(/\s/).at(-1) ?? "";
  const complete = /[A-Za-z\d]/.test(lastWord) ? plain.slice(0, -lastWord.length) : plain;
  const shown = complete.trimEnd();
  return sliceWhole((await mask(`…${shown}…`)).slice(1, -1), -LIMITS.liveOutputChars);
}

/** Shows one program's output until `end`. Output that arrives during the masking replaces any that still waits. */
export class LiveOutput {
  readonly #mask: MaskSecrets;
  readonly #show: (output: string) => void;
  #latest = "";
  #pending?: string;
  #isMasking = false;
  #hasEnded = false;

  constructor(mask: MaskSecrets, show: (output: string) => void) {
    this.#mask = mask;
    this.#show = show;
  }

  update(output: string): void {
    if (output === this.#latest) return;
    this.#latest = output;
    this.#pending = output;
    if (!this.#isMasking) void this.#drain();
  }

  end(): void {
    this.#hasEnded = true;
  }

  async #drain(): Promise<void> {
    this.#isMasking = true;
    // The last output of a call is followed at once by its result, and need not be shown.
    await nextTurn();
    for (let output = this.#pending; output !== undefined && !this.#hasEnded; output = this.#pending) {
      this.#pending = undefined;
      const start = performance.now();
      // What cannot be masked is not shown. The call's result reports the cause.
      const masked = await maskLiveOutput(output, (text) => this.#mask(text, true)).catch(() => "");
      if (!this.#hasEnded) this.#show(masked);
      await delay((performance.now() - start) * PAUSE_FACTOR, undefined, { ref: false });
    }
    this.#isMasking = false;
  }
}
