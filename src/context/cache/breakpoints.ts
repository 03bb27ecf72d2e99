/** The cache breakpoints of earlier requests that are still valid. Each is the number of blocks before it. */
export class Breakpoints {
  /** The counts are kept in rising order. */
  readonly #counts: number[] = [];

  add(counts: number[]): void {
    for (const count of counts) {
      const below = this.#countUpTo(count);
      if (this.#counts[below - 1] !== count) this.#counts.splice(below, 0, count);
    }
  }

  dropAfter(count: number): void {
    this.#counts.length = this.#countUpTo(count);
  }

  /** How many of the first `count` blocks a cache that needs marks would still serve if the next one changed. */
  countServed(count: number): number {
    return this.#counts[this.#countUpTo(count) - 1] ?? 0;
  }

  /** A binary search, since a long conversation has a mark for each of its requests. */
  #countUpTo(count: number): number {
    let [low, high] = [0, this.#counts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#counts[middle] ?? 0) <= count) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
