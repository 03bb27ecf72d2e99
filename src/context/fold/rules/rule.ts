import type { Policy } from "../../policy.ts";
import type { Passage } from "../passages.ts";
import type { Work } from "../work.ts";

/**
 * How stale a passage is for one reason: the time that it has lain unused, over the time that such text may. From 1
 * on it is dead. 0 is for a passage that the rule has nothing against.
 */
export type Rule = (passage: Passage, work: Work, policy: Policy) => number;
