import { type Block, tokensOf } from "../../context/index.ts";

/** Follows one side's requests. Most only append to the one before, and then cost no more than what they add. */
export class Growth {
  #blocks: readonly Block[] = [];
  #length = 0;
  #tokens = 0;

  /** `shared` is the size of the start that it has in common with the last; `appended` is all that is new, if known. */
  next(blocks: readonly Block[]): { shared: number; appended?: readonly Block[] } {
    const [before, length, tokens] = [this.#blocks, this.#length, this.#tokens];
    [this.#blocks, this.#length] = [blocks, blocks.length];
    // A layout keeps its list until something earlier changes.
    if (blocks === before) {
      const appended = blocks.slice(length);
      this.#tokens += tokensOf(appended);
      return { shared: tokens, appended };
    }
    this.#tokens = tokensOf(blocks);
    const differs = blocks.findIndex((block, at) => at >= length || !isSame(block, before[at]));
    return { shared: differs < 0 ? this.#tokens : tokensOf(blocks.slice(0, differs)) };
  }
}

function isSame(a: Block, b: Block | undefined): boolean {
  return a.id === b?.id && a.tokens === b.tokens && (a.state === b.state || (a.complete && b.complete));
}
