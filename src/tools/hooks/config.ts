// Reads hooks from Claude Code's settings files.
import * as l10n from "@vscode/l10n";
import { parse, type ParseError } from "jsonc-parser";
import { createHash } from "node:crypto";
import { join, resolve } from "node:path";
import * as z from "zod";
import { findUserHome, type Warn } from "../../agent/guidance/guide.ts";
import { readSmallFile } from "../../files/disk.ts";
import { LIMITS } from "../../limits.ts";
import { analyseCommand } from "../../shell/analysis.ts";

/** docs/architecture.md says how to add one. */
const EVENTS = ["PreToolUse", "PostToolUse", "Stop"] as const;
export type HookEvent = (typeof EVENTS)[number];

const SCRIPT_NAME = /\.([cm]?[jt]s|(ba|z)?sh|py|rb|pl|ps1|cmd|bat)$|\/[^./]+$/;

const handlerSchema = z.object({
  type: z.string(),
  command: z.string().optional(),
  timeout: z.number().positive().optional(),
  if: z.string().optional(),
});
const settingsSchema = z.object({
  disableAllHooks: z.boolean().optional(),
  hooks: z
    .record(z.string(), z.array(z.object({ matcher: z.string().optional(), hooks: z.array(handlerSchema) })))
    .optional(),
});

export interface Hook {
  event: HookEvent;
  /** `matcher` is the text as written, and `tools` is the pattern that it compiles to. */
  matcher: string;
  tools: RegExp;
  /** A further condition on the call, such as `Bash(git *)`. */
  condition?: string;
  command: string;
  seconds: number;
}

export interface HookFile {
  name: string;
  isUsers: boolean;
  hooks: Hook[];
}

/** Reads the user's settings file, then the project's two. Warns of whatever cannot be used. */
export async function readHookFiles(project: string, warn: Warn): Promise<HookFile[]> {
  const places = [
    { name: "~/.claude/settings.json", path: join(findUserHome(), ".claude/settings.json"), isUsers: true },
    ...[".claude/settings.json", ".claude/settings.local.json"].map((name) => ({
      name,
      path: join(project, name),
      isUsers: false,
    })),
  ];
  const files: HookFile[] = [];
  for (const { name, path, isUsers } of places) {
    const text = (await readSmallFile(path, LIMITS.guidanceBytes))?.toString().replace(/^\uFEFF/, "");
    if (!text?.trim()) continue;
    const errors: ParseError[] = [];
    const { data } = settingsSchema.safeParse(parse(text, errors, { allowTrailingComma: true }));
    if (!data || errors.length > 0) warn(l10n.t("The hooks in {0} are skipped: the file is not valid.", name));
    else if (!data.disableAllHooks) files.push({ name, isUsers, hooks: listHooks(data.hooks ?? {}, name, warn) });
  }
  return files;
}

function listHooks(byEvent: NonNullable<z.output<typeof settingsSchema>["hooks"]>, file: string, warn: Warn): Hook[] {
  const hooks: Hook[] = [];
  const skipped = new Set<string>();
  for (const [name, groups] of Object.entries(byEvent)) {
    const event = EVENTS.find((each) => each === name);
    for (const { matcher = "", hooks: handlers } of groups) {
      const tools = compileMatcher(matcher);
      for (const { type, command, timeout = LIMITS.hookSeconds, if: condition } of handlers) {
        const seconds = Math.min(timeout, LIMITS.commandSeconds);
        if (event && tools && type === "command" && command)
          hooks.push({ event, matcher, tools, condition, command, seconds });
        else skipped.add(event ? `${name} (${tools ? type : matcher})` : name);
      }
    }
  }
  if (skipped.size > 0)
    warn(l10n.t("These hooks in {0} are not supported, and are skipped: {1}", file, [...skipped].join(", ")));
  return hooks;
}

/** Plain names match exactly, and anything else is a regular expression. */
function compileMatcher(matcher: string): RegExp | undefined {
  try {
    return new RegExp(matcher === "*" ? "" : /^[\w|]+$/.test(matcher) ? `^(${matcher})$` : matcher);
  } catch {
    return undefined;
  }
}

/**
 * Hashes the hooks and the scripts that they name, so that a change needs new consent. They run in `folder`, but
 * consent is given for `project`, so a worktree shares it.
 */
export async function hashHooks({ name, isUsers, hooks }: HookFile, folder: string, project: string): Promise<string> {
  const hash = createHash("sha256").update(JSON.stringify([isUsers || project, name, hooks]));
  for (const path of hooks.flatMap(({ command }) => listScripts(command))) {
    hash.update(`\0${path}\0`).update((await readSmallFile(resolve(folder, path), LIMITS.guidanceBytes)) ?? "");
  }
  return hash.digest("hex");
}

/** Lists all that may be a script's path, since one too many costs nothing and one too few could change unnoticed. */
function listScripts(command: string): string[] {
  const line = command.replaceAll(/\$\{?CLAUDE_PROJECT_DIR\}?/g, ".");
  const { words, outputs } = analyseCommand(line);
  // The parser keeps a quoted path whole, but sees only text in a here-document, a loop's list or what `eval` runs.
  const pieces = line.replaceAll(/["']/g, "").split(/[\s;&|()<>=`]+/);
  // A redirect's target, as in `>> log.sh`, changes with each run.
  return [...new Set([...words, ...pieces])].filter((word) => SCRIPT_NAME.test(word) && !outputs.includes(word));
}
