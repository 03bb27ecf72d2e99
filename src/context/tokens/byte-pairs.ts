// js-tiktoken's own encoder takes a second to load and looks every pair up again after each merge. Only counts are
// needed here, so its table is read directly. The tests hold the result equal to that encoder's.

const NO_MERGE = 2 ** 30;
/** This is over twice the number of tokens, so that a search soon meets an empty slot. */
const SLOTS = 2 ** 19;
const EMPTY = -1;

/**
 * Finds a token's merge rank by its bytes. It is a hash table in typed arrays, because filling a Map with 200,000
 * strings would be the slowest part of starting a run.
 */
export class TokenRanks {
  readonly #bytes: Buffer;
  /** Where each token lies in `#bytes`, by rank. */
  readonly #starts = new Uint32Array(SLOTS / 2);
  readonly #lengths = new Uint8Array(SLOTS / 2);
  readonly #slots = new Int32Array(SLOTS).fill(EMPTY);

  /** Reads js-tiktoken's table: `! 0`, then the tokens in base64 in the order of their ranks, with spaces between. */
  constructor(table: string) {
    const tokens = `${table.slice("! 0 ".length).trimEnd()} `;
    // With their padding turned into zero bytes, all tokens can be decoded in one call.
    this.#bytes = Buffer.from(tokens.replaceAll("=", "A"), "base64");
    for (let rank = 0, from = 0, start = 0; from < tokens.length; rank++) {
      const to = tokens.indexOf(" ", from);
      const padded = ((to - from) / 4) * 3;
      const length = padded - Number(tokens[to - 1] === "=") - Number(tokens[to - 2] === "=");
      this.#starts[rank] = start;
      this.#lengths[rank] = length;
      this.#slots[this.#findSlot(this.#bytes, start, start + length)] = rank;
      start += padded;
      from = to + 1;
    }
  }

  find(bytes: Uint8Array, start: number, end: number): number | undefined {
    const rank = this.#slots[this.#findSlot(bytes, start, end)];
    return rank === EMPTY ? undefined : rank;
  }

  /** Returns the slot that holds these bytes, or else the empty one where they would go. The hash is FNV-1a. */
  #findSlot(bytes: Uint8Array, start: number, end: number): number {
    let hash = 0x811c9dc5 | 0;
    for (let at = start; at < end; at++) hash = Math.imul(hash ^ (bytes[at] ?? 0), 0x01000193);
    for (let slot = hash & (SLOTS - 1); ; slot = (slot + 1) & (SLOTS - 1)) {
      const rank = this.#slots[slot] ?? EMPTY;
      if (rank === EMPTY || this.#equals(rank, bytes, start, end)) return slot;
    }
  }

  #equals(rank: number, bytes: Uint8Array, start: number, end: number): boolean {
    if (this.#lengths[rank] !== end - start) return false;
    const shift = (this.#starts[rank] ?? 0) - start;
    for (let at = start; at < end; at++) if (bytes[at] !== this.#bytes[at + shift]) return false;
    return true;
  }
}

/** Counts the tokens that are left once neighbours have been merged, lowest rank first. */
export function countAfterMerging(bytes: Uint8Array, ranks: TokenRanks): number {
  const starts = Array.from({ length: bytes.length + 1 }, (_, index) => index);
  const findPairRank = (part: number): number => {
    const end = starts[part + 2];
    return end === undefined ? NO_MERGE : (ranks.find(bytes, starts[part] ?? 0, end) ?? NO_MERGE);
  };
  const pairRanks = starts.map(findPairRank);
  for (;;) {
    const lowest = Math.min(...pairRanks);
    if (lowest === NO_MERGE) return starts.length - 1;
    const part = pairRanks.indexOf(lowest);
    starts.splice(part + 1, 1);
    pairRanks.splice(part + 1, 1);
    pairRanks[part] = findPairRank(part);
    if (part > 0) pairRanks[part - 1] = findPairRank(part - 1);
  }
}
