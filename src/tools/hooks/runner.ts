import * as l10n from "@vscode/l10n";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import stripAnsi from "strip-ansi";
import * as z from "zod";
import { refuseIfStopped, ToolError, type ToolOutput } from "../../agent/calls/tool.ts";
import { warnOnce } from "../../agent/guidance/deliver.ts";
import type { Warn } from "../../agent/guidance/guide.ts";
import type { HookContext, Hooks } from "../../agent/hooks.ts";
import type { Settings } from "../../agent/settings.ts";
import { describeCall } from "../../conversation/calls.ts";
import { STDERR_HEADING, type ToolCall } from "../../conversation/content.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import { writeWhole } from "../../conversation/store/private-files.ts";
import { parseJson } from "../../json.ts";
import { LIMITS } from "../../limits.ts";
import { Signal } from "../../signal.ts";
import { Mutex, unlessAborted } from "../../waiting.ts";
import { CommandJobs } from "../commands/jobs.ts";
import { prepareLaunch } from "../commands/launch.ts";
import { findShell } from "../commands/shell.ts";
import { hashHooks, type Hook, type HookEvent, type HookFile, readHookFiles } from "./config.ts";
import { EDIT_NAMES, isMatch, listToolUses, type ToolUse } from "./tool-uses.ts";

/** In Claude Code's format, only this exit code blocks a call. */
const BLOCKING_CODE = 2;
const CANNOT_START_CODES = [126, 127];

const answerSchema = z.object({
  continue: z.boolean().optional(),
  stopReason: z.string().optional(),
  decision: z.string().optional(),
  reason: z.string().optional(),
  hookSpecificOutput: z
    .object({
      permissionDecision: z.string().optional(),
      permissionDecisionReason: z.string().optional(),
      additionalContext: z.string().optional(),
    })
    .optional(),
});

/** A hook's response to an event. A hook that passes has none. */
interface Objection {
  kind: "block" | "ask" | "tell";
  text: string;
}

export interface HookOptions {
  conversation: Conversation;
  /** The workspace's first folder. */
  folder: string;
  storeDir: string;
  /** Tags the hooks' processes, so that leftovers can be found and ended. */
  owner: string;
  settings: () => Settings;
  locate: (path: string) => Promise<string>;
}

/** Runs the Claude Code hooks that the user has approved. A hook can block a call, but its "allow" is ignored. */
export class HookRunner implements Hooks {
  readonly running: string[] = [];
  readonly #runningChanged = new Signal();
  readonly onDidChangeRunning = this.#runningChanged.on;
  readonly #options: HookOptions;
  readonly #warn: Warn;
  readonly #jobs: CommandJobs;
  readonly #declined = new Set<string>();
  /** Calls that run side by side must not ask twice for one file. */
  readonly #importing = new Mutex();

  constructor(options: HookOptions) {
    this.#options = options;
    this.#warn = warnOnce(options.conversation);
    this.#jobs = new CommandJobs(undefined, options.owner);
  }

  async beforeTool(call: ToolCall, { ask, signal }: HookContext): Promise<string[]> {
    const objections = await this.#fire("PreToolUse", () => this.#listUses(call), {}, { ask, signal });
    for (const { kind, text } of objections.toSorted(
      (a, b) => Number(b.kind === "block") - Number(a.kind === "block"),
    )) {
      const allow = l10n.t("Allow");
      const question = l10n.t("A hook wants you to decide on {0}: {1}", describeCall(call).subject, text);
      const verdict = kind === "ask" && (await ask({ kind: "question", question, choices: [allow, l10n.t("Reject")] }));
      if (kind === "tell" || (verdict && verdict.allow && verdict.answer === allow)) continue;
      throw new ToolError(`Not run. ${text}`, "denied", { text: l10n.t("Blocked by a hook") });
    }
    return objections.flatMap(({ kind, text }) => (kind === "tell" ? text : []));
  }

  async afterTool(call: ToolCall, { text }: ToolOutput, { ask, signal }: HookContext): Promise<string[]> {
    if (describeCall(call).kind === "edit") return [];
    const fields = { tool_response: { stdout: text } };
    return toLines(await this.#fire("PostToolUse", () => this.#listUses(call), fields, { ask, signal }));
  }

  async afterEdit(files: readonly { absolutePath: string; text: string }[], context: HookContext): Promise<string[]> {
    const uses = files.map(({ absolutePath, text }) => ({
      names: EDIT_NAMES,
      input: { file_path: absolutePath, content: text },
    }));
    return toLines(await this.#fire("PostToolUse", async () => uses, { tool_response: { success: true } }, context));
  }

  async beforeStop(run: Parameters<Hooks["beforeStop"]>[0], context: HookContext): Promise<string[]> {
    const objections = await this.#fire("Stop", async () => [undefined], { stop_hook_active: run.isRepeat }, context);
    // If the run changed no file, a failing hook is not the model's to fix, so only a blocking one is passed on.
    return toLines(objections.filter(({ kind }) => kind === "block" || run.hasChangedFiles));
  }

  /** Ends what hooks have left running. */
  close(): Promise<void> {
    return this.#jobs.stopAll();
  }

  #listUses(call: ToolCall): Promise<ToolUse[]> {
    const { locate, folder } = this.#options;
    return listToolUses(call, (path) => locate(path).catch(() => resolve(folder, path)));
  }

  /** Runs each hook of the event once for each use that it matches. The files are read anew each time. */
  async #fire(
    event: HookEvent,
    listUses: () => Promise<(ToolUse | undefined)[]>,
    fields: object,
    context: HookContext,
  ): Promise<Objection[]> {
    const { conversation, folder, settings } = this.#options;
    const objections: Objection[] = [];
    for (const file of settings().hooks === false ? [] : await readHookFiles(folder, this.#warn)) {
      const hooks = file.hooks.filter((hook) => hook.event === event);
      for (const use of hooks.length > 0 ? await listUses() : []) {
        for (const hook of hooks.filter((each) => !use || isMatch(each, use, folder))) {
          if (!(await this.#importing.run(() => this.#isImported(file, context)))) break;
          const tool = use && { tool_name: use.names[0], tool_input: use.input };
          const input = { session_id: conversation.header.id, cwd: folder, hook_event_name: event, ...tool, ...fields };
          const objection = await this.#trackRunning(hook.command, this.#run(hook, JSON.stringify(input), context));
          if (objection) objections.push(objection);
        }
      }
    }
    return objections;
  }

  /** A hook may take minutes, so the user is told what the run waits for. */
  #trackRunning<T>(command: string, work: Promise<T>): Promise<T> {
    this.running.push(command);
    this.#runningChanged.fire();
    return work.finally(() => {
      this.running.splice(this.running.indexOf(command), 1);
      this.#runningChanged.fire();
    });
  }

  async #isImported(file: HookFile, { ask, signal }: HookContext): Promise<boolean> {
    const { conversation, folder, storeDir } = this.#options;
    const consent = join(storeDir, "hooks", await hashHooks(file, folder, conversation.header.project));
    if (existsSync(consent)) return true;
    if (this.#declined.has(consent)) return false;
    const commands = file.hooks.map(({ event, matcher, command }) => `${`${event} ${matcher}`.trim()}: ${command}`);
    const { allow } = await ask({ kind: "hooks", file: file.name, commands });
    refuseIfStopped(signal);
    if (allow) writeWhole(consent, "");
    else {
      this.#declined.add(consent);
      this.#warn(l10n.t("The hooks in {0} are skipped: they were not imported.", file.name));
    }
    return allow;
  }

  async #run({ command, seconds, event }: Hook, input: string, context: HookContext): Promise<Objection | undefined> {
    const { folder, settings } = this.#options;
    await context.beforeProgram?.(command);
    refuseIfStopped(context.signal);
    const job = this.#jobs.start({
      ...prepareLaunch(findShell(settings().shell), command, folder, { CLAUDE_PROJECT_DIR: folder }),
      input,
    });
    const limit = AbortSignal.any([context.signal, AbortSignal.timeout(Math.ceil(seconds * 1000))]);
    const exit = await unlessAborted(job.ended, limit).catch(async (error: unknown) => {
      await job.stop();
      if (!limit.aborted || context.signal.aborted) throw error;
    });
    const output = stripAnsi(job.takeOutput());
    const name = `The hook \`${shorten(command, 100)}\``;
    if (exit?.code === 0) return readAnswer(output.split(STDERR_HEADING, 1)[0] ?? "", name, event);
    const blocks = exit?.code === BLOCKING_CODE;
    if (!blocks) this.#warn(l10n.t("A hook failed: {0}", command));
    // The model cannot mend a program that is not installed, and would be told of it at every call.
    if (CANNOT_START_CODES.includes(exit?.code ?? 0)) return undefined;
    const how = exit ? `failed (exit code ${exit.code ?? exit.signal})` : `was ended after ${seconds} seconds`;
    const text = shorten(output.replace(`${STDERR_HEADING}\n`, ""), LIMITS.hookOutputChars);
    return { kind: blocks ? "block" : "tell", text: `${name} ${how}.\n${text}`.trim() };
  }
}

/** A hook that exits with 0 may still object, in JSON. */
function readAnswer(stdout: string, name: string, event: HookEvent): Objection | undefined {
  const answer = answerSchema.safeParse(parseJson(stdout)).data ?? {};
  const { permissionDecision, permissionDecisionReason, additionalContext } = answer.hookSpecificOutput ?? {};
  const say = (kind: Objection["kind"], text = "no reason given"): Objection => {
    return { kind, text: `${name} says: ${shorten(text, LIMITS.hookOutputChars)}` };
  };
  if (answer.continue === false) return event === "Stop" ? undefined : say("block", answer.stopReason);
  if (answer.decision === "block") return say("block", answer.reason);
  if (permissionDecision === "deny") return say("block", permissionDecisionReason);
  if (permissionDecision === "ask") return say("ask", permissionDecisionReason);
  return additionalContext ? say("tell", additionalContext) : undefined;
}

function toLines(objections: Objection[]): string[] {
  return [...new Set(objections.map(({ text }) => text))];
}

/** Keeps both ends, where programs put the first error and the totals. */
function shorten(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most / 2)} […] ${text.slice(-most / 2)}`.toWellFormed();
}
