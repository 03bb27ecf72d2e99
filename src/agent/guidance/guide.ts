import { homedir } from "node:os";
import type { Guidance } from "../../conversation/events.ts";
import type { Tool } from "../calls/tool.ts";
import type { Mention } from "../session/input.ts";

/** Tells the user, in their language, of a file that is left out. */
export type Warn = (text: string) => void;

/** What the user's set-up puts at the start of every request. */
export interface StartingGuidance {
  /** The rules' text for the system prompt. It is empty if there are none. */
  rules: string;
  /** What `rules` is made of. */
  ruleFiles: { name: string; text: string }[];
  /** The tool that loads skills, where there are any. */
  tools: Tool[];
}

/** What `/name` stands for at the start of a message. */
export interface Shortcut {
  kind: "skill" | "prompt";
  name: string;
  description: string;
}

/** What is sent in place of a message that starts with `/name`. */
export interface Expansion {
  text: string;
  mentions: Mention[];
  /** The agent may only read, until the next message. */
  readOnly?: boolean;
}

/** The rules, skills and saved prompts of the user and the repository. They are text, and grant no right. */
export interface Guide {
  readStartingGuidance(warn: Warn): Promise<StartingGuidance>;
  /** The rules of the folders between the workspace's top and each path, outermost first. */
  findRulesAlong(paths: string[], warn: Warn): Promise<Guidance[]>;
  /** The skill that a message names. */
  findSkill(message: string): Promise<Guidance | undefined>;
  /** Expands `/name`, or returns undefined if it is no saved prompt. Throws if `/review` has nothing to review. */
  expand(message: string): Promise<Expansion | undefined>;
  shortcuts(): Promise<Shortcut[]>;
}

/** The folder of the user's own rules, skills and prompts. Scripts can set `TOKENFOLD_HOME` to an empty one. */
export function findUserHome(): string {
  return process.env.TOKENFOLD_HOME || homedir();
}

export function isReview(text: string): boolean {
  return /^\s*\/(tokenfold:)?review(\s|$)/i.test(text);
}
