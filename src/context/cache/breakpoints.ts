/** Where requests have marked the end of a prefix that is still unchanged, as numbers of blocks. */
export class Breakpoints {
  #counts = new Set<number>();

  add(counts: number[]): void {
    for (const count of counts) this.#counts.add(count);
  }

  dropAfter(count: number): void {
    this.#counts = new Set([...this.#counts].filter((at) => at <= count));
  }

  /** How many of the first `count` blocks a cache that needs marks would still serve if the next one changed. */
  servedOf(count: number): number {
    return [...this.#counts].reduce((best, at) => (at <= count ? Math.max(best, at) : best), 0);
  }
}
