/** A loss of this share of a request is more than the gap between our count and the provider's. */
const TELLING_MISS = 0.15;

/** Where a provider's cache holds prefixes of the request. Some hold any; some only those that a request marked. */
export class CacheMarks {
  /** Numbers of blocks, in rising order. */
  #marks: number[] = [];
  #servesOnlyMarks = false;

  add(...counts: number[]): void {
    this.#marks.push(...counts);
  }

  dropAfter(count: number): void {
    this.#marks = this.#marks.filter((mark) => mark <= count);
  }

  /** After a rewrite: the share of the request's price that went on text which had not changed. */
  recordMiss(share: number): void {
    this.#servesOnlyMarks ||= share > TELLING_MISS;
  }

  /** How many of the first `count` blocks the cache would still serve if the next one changed. */
  servedOf(count: number): number {
    return this.#servesOnlyMarks ? (this.#marks.findLast((mark) => mark <= count) ?? 0) : count;
  }
}
