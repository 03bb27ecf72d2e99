import type { Image } from "../../conversation/content.ts";

export type Mention = Subject & {
  /** The message's text names it, so it goes when that text is edited. */
  inText?: boolean;
};

type Subject =
  /** A file or folder, read under the user's rights. `range` is a selection's lines, from 1 and inclusive. */
  | { kind: "path"; path: string; range?: { first: number; last: number } }
  /** Text that only the editor has, such as its list of problems. */
  | { kind: "text"; label: string; text: string };

/** One message from the user. */
export interface Input {
  text: string;
  mentions?: Mention[];
  images?: (Image & { label?: string })[];
}
