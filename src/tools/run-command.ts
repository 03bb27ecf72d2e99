import { constants } from "node:os";
import { resolve } from "node:path";
import { z } from "zod";
import { type Tool, type ToolContext, ToolError, type ToolOutput } from "../agent/calls/tool.ts";
import type { Settings } from "../agent/settings.ts";
import type { WorkspaceCopy } from "../changes/copy/workspace-copy.ts";
import type { Failure } from "../conversation/events.ts";
import { TOOL } from "../conversation/tool-names.ts";
import { LIMITS } from "../limits.ts";
import { analyseCommand } from "../shell/analysis.ts";
import { type CommandJob, watchJob } from "./commands/job.ts";
import type { CommandJobs } from "./commands/jobs.ts";
import { Launcher, type PermittedLaunch } from "./commands/launcher.ts";
import { runCountingOldErrors, runOnBothVersions } from "./commands/old-code.ts";
import type { RightsSource } from "./commands/permission.ts";
import { findShell, type Shell, suggestSyntax } from "./commands/shell.ts";
import type { Workspace } from "./files/workspace.ts";
import type { SandboxOptions } from "./sandbox/sandbox.ts";

/** This is long enough for a server to say where it listens, or why it cannot. */
const BACKGROUND_WAIT_SECONDS = 2;

const schema = z.object({
  command: z.string().describe("The command line. It runs with no input."),
  cwd: z.string().optional().describe("The folder to run it in, if not the workspace's."),
  timeout: z.number().optional().describe("Seconds to wait for it."),
  compare: z
    .boolean()
    .optional()
    .describe("Also run it on the code as it was before your edits, and mark what differs."),
  ref: z.string().optional().describe("With compare: the git branch or commit to compare with instead."),
  background: z
    .enum(["start", "read", "stop"])
    .optional()
    .describe("For a server or watcher: start it, then repeat the same command to read new output or stop it."),
});

const sandboxSchema = schema.extend({
  unsandboxed: z
    .boolean()
    .optional()
    .describe("Asks the user to run it outside the sandbox, after that has stopped it."),
});

type Arguments = z.infer<typeof sandboxSchema>;

export interface CommandOptions extends RightsSource, SandboxOptions {
  /** Call it at each use, so that a change applies at once. */
  settings: () => Settings;
  /** Present where the workspace is a copy. Paths of the original are then mapped into it. */
  copy?: WorkspaceCopy;
}

export function runCommandTool(workspace: Workspace, jobs: CommandJobs, options: CommandOptions): Tool<Arguments> {
  const launcher = new Launcher(workspace, options);
  return {
    name: TOOL.command,
    get description() {
      const more = options.rights().sandbox ? "; unsandboxed only once the sandbox stopped it" : "";
      return `Run a shell command (timeout in seconds; background for servers${more}). compare also runs it on a copy without your edits (or at git ref), and shows what differs.`;
    },
    get schema() {
      return options.rights().sandbox ? sandboxSchema : schema;
    },
    readOnly: false,
    checksPlanMode: true,
    stages: ["test"],
    async run({ command, cwd, timeout, compare, ref, background, unsandboxed = false }, context) {
      assertRunnable(command);
      // This throws if the command holds a secret's mask, which it could otherwise write into a file.
      await workspace.secrets.unmask(command, "");
      const shell = findShell(options.settings().shell);
      const defaultSeconds = background ? BACKGROUND_WAIT_SECONDS : options.settings().commandTimeoutSeconds;
      const seconds = timeout && timeout > 0 ? Math.min(timeout, LIMITS.commandSeconds) : defaultSeconds;
      const call = { command, shell, seconds, context };
      const folder = await resolveFolder(workspace, cwd);
      const named = { command, cwd: folder.name };
      if (background === "read") {
        const job = jobs.background.find(named);
        if (!context.isPlanning?.()) await context.beforeProgram?.(command);
        return poll(job, call);
      }
      if (background === "stop") return stop(jobs.background.find(named), call);

      const prepare = (): Promise<PermittedLaunch> =>
        launcher.prepare({ named, folder: folder.path, shell }, unsandboxed, context);
      const start = async (launch: PermittedLaunch): Promise<CommandJob> => {
        try {
          if (!launch.changesNothing || !context.isPlanning?.()) {
            const checkpoint = await context.beforeProgram?.(command, launch.alsoCover);
            if (checkpoint?.hasFailed) await launch.permitWithoutCheckpoint?.();
          }
          context.signal.throwIfAborted();
          return jobs.start(launch);
        } catch (error) {
          await launch.afterwards?.();
          throw error;
        }
      };
      const { words, onlyReads } = analyseCommand(command);
      const noteCopies = await workspace.secrets.watchCopies(
        onlyReads ? [] : words.map((word) => resolve(folder.path, word)),
      );
      if (background) return poll(await jobs.background.start(named, async () => start(await prepare())), call);
      const launch = await prepare();
      const runNow = async (): Promise<ToolOutput> => runToEnd(await start(launch), call).finally(noteCopies);
      const { repeatInCopy } = launch;
      const runOld =
        repeatInCopy && (async (copy: WorkspaceCopy) => runToEnd(jobs.start(await repeatInCopy(copy)), call));
      const run = { workspace, assets: options.assets, storeDir: options.storeDir, context, ref, runNow, runOld };
      return compare || ref ? runOnBothVersions(run) : runCountingOldErrors(run);
    },
  };
}

/** The first folder of the workspace needs no name. */
async function resolveFolder(workspace: Workspace, cwd: string | undefined): Promise<{ path: string; name?: string }> {
  if (!cwd) return { path: workspace.firstRoot };
  const { name, absolutePath, kind, readOnly } = await workspace.locate(cwd);
  // Otherwise an allow rule would apply in a dependency's folder too.
  if (readOnly)
    throw new ToolError(`Not run: cwd ${name} is outside the workspace. Use read_file or search.`, "denied");
  if (kind !== "folder") throw new ToolError(`Not run: cwd ${name} is not a directory.`, "bad-arguments");
  return { path: absolutePath, name: absolutePath === workspace.firstRoot ? undefined : name };
}

interface Call {
  command: string;
  shell: Shell;
  seconds: number;
  context: ToolContext;
}

async function runToEnd(job: CommandJob, call: Call): Promise<ToolOutput> {
  const outcome = await awaitJob(job, call);
  if (outcome === "ended") return reportExit(job, call);
  await job.stop();
  if (outcome === "stop") return report(job, call, "Interrupted by the user, effects unknown.", "interrupted");
  const advice = 'Raise timeout, or use background "start".';
  return report(job, call, `Timed out after ${call.seconds} s and was stopped. ${advice}`, "timeout");
}

async function poll(job: CommandJob, call: Call): Promise<ToolOutput> {
  const outcome = await awaitJob(job, call);
  if (outcome === "ended") return reportExit(job, call);
  if (outcome === "stop") return stop(job, call);
  return report(job, call, 'Running. Send the same command with background "read" or "stop".');
}

async function stop(job: CommandJob, call: Call): Promise<ToolOutput> {
  const hadEnded = job.exit !== undefined;
  await job.stop();
  return hadEnded ? reportExit(job, call) : report(job, call, "Stopped.");
}

function awaitJob(job: CommandJob, { shell, seconds, context }: Call): ReturnType<typeof watchJob> {
  return watchJob(job, seconds, context).catch((error: Error) => {
    throw new ToolError(`The shell ${shell.program} did not start (${error.message}). The user can choose another.`);
  });
}

async function reportExit(job: CommandJob, call: Call): Promise<ToolOutput> {
  const { command, shell } = call;
  const { code, signal } = await job.ended;
  // Shells report death by a signal as 128 plus its number.
  const exitCode = signal ? 128 + constants.signals[signal] : (code ?? 1);
  const remark = signal ?? (exitCode === 0 ? undefined : suggestSyntax(shell, command, job.latestOutput));
  const status = `Exit code ${exitCode}${remark ? ` (${remark})` : ""}`;
  const output = job.takeOutput();
  const explanation = reportSandboxEffects(job, output, call.context);
  return { text: joinLines(status, explanation, output), source: { kind: "command", command, exitCode } };
}

function report(job: CommandJob, { command, context }: Call, status: string, failure?: Failure): ToolOutput {
  const output = job.takeOutput();
  return {
    text: joinLines(status, reportSandboxEffects(job, output, context), output),
    source: { kind: "command", command },
    failure,
  };
}

/** Tells the user what the sandbox blocked, once per user message, and returns the model's version of that text. */
function reportSandboxEffects(job: CommandJob, output: string, { conversation }: ToolContext): string | undefined {
  const explanation = job.launch.explain?.(output, job.exit !== undefined && job.exit.code !== 0);
  if (!explanation) return undefined;
  const text = explanation.forUser;
  const last = conversation.events.findLast(
    (event) => event.type === "user" || (event.type === "notice" && event.text === text),
  );
  if (last?.type !== "notice") conversation.append({ type: "notice", kind: "other", text });
  return explanation.forModel;
}

function joinLines(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join("\n");
}

function assertRunnable(command: string): void {
  if (command.trim() === "" || command.includes("\0")) {
    throw new ToolError("command is empty or has a NUL character.", "bad-arguments");
  }
  if (command.length > LIMITS.commandChars) {
    throw new ToolError(`command is over ${LIMITS.commandChars} characters. Put it in a file.`, "bad-arguments");
  }
}
