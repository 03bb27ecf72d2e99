import type * as z from "zod";

/** Markdown, in English and in Chinese. */
export interface Text {
  en: string;
  zh: string;
}

/** An option of the command line. Its setting's schema says whether it is a switch, a number, a list or JSON. */
export interface Flag {
  /** What the help shows after its name, such as `N`. */
  value?: string;
  /** Absent: the first sentence of the setting's text. */
  help?: string;
  /** The part of the setting that it gives. `THIS_MODEL` stands for the key of the model in use. */
  path?: string[];
  /** Makes the flag repeatable, and turns all that was given into the value. What it throws is shown to the user. */
  parse?: (given: string[]) => unknown;
}

export const THIS_MODEL = "*";

export interface Setting extends Text {
  schema: z.ZodType;
  /** Absent: an empty text, list or object, `false`, or no number. */
  default?: string | number | boolean;
  /** `user` if it names an endpoint, starts a program, grants a right or bounds spending: no repository can set it. */
  scope: "user" | "any";
  /** What each of its values or keys means. */
  choices?: Record<string, Text>;
  flags?: Record<string, Flag>;
}

export interface Section extends Text {
  settings: Record<string, Setting>;
}
