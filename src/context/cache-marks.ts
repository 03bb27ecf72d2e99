/** Where requests have marked the end of a prefix that is still unchanged, as numbers of blocks. */
export class CacheMarks {
  #marks = new Set<number>();

  add(counts: number[]): void {
    for (const count of counts) this.#marks.add(count);
  }

  dropAfter(count: number): void {
    this.#marks = new Set([...this.#marks].filter((mark) => mark <= count));
  }

  /** How many of the first `count` blocks a cache that needs marks would still serve if the next one changed. */
  servedOf(count: number): number {
    return [...this.#marks].reduce((best, mark) => (mark <= count ? Math.max(best, mark) : best), 0);
  }
}
