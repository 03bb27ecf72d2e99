import type { Rule } from "./rule.ts";

/** What an edit replaced is no longer in the file. */
export const replacedText: Rule = ({ kind }) => (kind === "replaced" ? 1 : 0);
