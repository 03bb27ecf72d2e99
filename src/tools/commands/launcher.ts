import * as l10n from "@vscode/l10n";
import { createPlanModeError, type ToolContext } from "../../agent/calls/tool.ts";
import type { WorkspaceCopy } from "../../changes/copy/workspace-copy.ts";
import { describeError } from "../../errors.ts";
import { Workspace } from "../files/workspace.ts";
import { Sandbox, type SandboxOptions } from "../sandbox/sandbox.ts";
import { findMounter, leadIntoCopy, mountCopy } from "./in-copy.ts";
import { type Launch, prepareLaunch } from "./launch.ts";
import { CommandPermission, type CommandRequest, type RightsSource } from "./permission.ts";

/** A launch that may start. One that can change the workspace needs a checkpoint first. */
export type PermittedLaunch = Launch & {
  changesNothing: boolean;
  /**
   * A sandboxed command starts unasked only because it can be undone. If its checkpoint fails, this asks the user after
   * all.
   */
  permitWithoutCheckpoint?: () => Promise<unknown>;
  /** Prepares the same command, with the same rights, to run in a copy of the workspace. Absent in plan mode. */
  repeatInCopy?: (copy: WorkspaceCopy) => Promise<Launch>;
};

/** Decides whether a command runs, and whether inside the sandbox. */
export class Launcher {
  readonly #workspace: Workspace;
  readonly #source: RightsSource & SandboxOptions;
  readonly #sandbox: Sandbox;
  readonly #copy?: WorkspaceCopy;
  #hasOffered = false;
  #lastNotice?: string;

  constructor(workspace: Workspace, options: RightsSource & SandboxOptions & { copy?: WorkspaceCopy }) {
    this.#copy = options.copy;
    this.#workspace = workspace;
    this.#source = options;
    this.#sandbox = new Sandbox(workspace, options);
  }

  /** Throws unless the command may run. The caller must start the launch, or call its `afterwards`. */
  async prepare(request: CommandRequest, leavesSandbox: boolean, context: ToolContext): Promise<PermittedLaunch> {
    const { shell, named, folder } = request;
    const variables = { ...this.#copy?.variables, SCRATCH: await this.#workspace.makeScratch() };
    const plain = prepareLaunch(shell, this.#copy?.relocate(named.command) ?? named.command, folder, variables);
    const permission = new CommandPermission(request, this.#workspace, this.#source);
    if (context.isPlanning?.())
      return { ...(await this.#prepareForPlan(plain, permission, context)), changesNothing: true };
    const launch = await this.#prepareToAct(plain, permission, leavesSandbox, context);
    const isConfined = launch !== plain;
    const mounted = this.#copy && !isConfined ? await mountCopy(plain, this.#copy) : launch;
    const repeatInCopy = async (copy: WorkspaceCopy): Promise<Launch> => {
      if (!isConfined && (await findMounter(copy.survey.folders))) return mountCopy(mounted, copy);
      const command = this.#copy?.relocate(named.command) ?? named.command;
      const moved = { ...variables, ...(await leadIntoCopy(copy, command, variables.SCRATCH)) };
      const inCopy = prepareLaunch(shell, copy.relocate(command), copy.relocate(folder), moved);
      return isConfined ? this.#createSandbox(copy).confine(inCopy, permission, "writable") : inCopy;
    };
    const notes = [l10n.t("No checkpoint could be saved, so what this changes cannot be undone.")];
    const needsCheckpoint = isConfined && !permission.changesNothing && this.#source.rights().approvals !== "all";
    const permitWithoutCheckpoint = needsCheckpoint
      ? () => permission.require("rules", context, async () => ({ notes }))
      : undefined;
    return { ...mounted, changesNothing: permission.changesNothing, permitWithoutCheckpoint, repeatInCopy };
  }

  /** The real workspace is included beside the copy, so that the secret files in both are hidden. */
  #createSandbox(copy: WorkspaceCopy): Sandbox {
    const { roots, files, rights, scratch } = this.#workspace;
    return new Sandbox(new Workspace([...copy.roots, ...roots], files, rights, scratch), this.#source);
  }

  /** Plan mode asks nothing. It runs anything in a sandbox that cannot write the workspace, or else what only reads. */
  async #prepareForPlan(plain: Launch, permission: CommandPermission, context: ToolContext): Promise<Launch> {
    const hasSandbox = this.#source.rights().sandbox && (await this.#sandbox.works());
    if (hasSandbox) {
      await permission.require("sandbox", context);
      return this.#sandbox.confine(plain, permission, "read-only");
    }
    if (await permission.isHarmless()) return plain;
    context.refuseIfReadOnly?.();
    throw createPlanModeError();
  }

  async #prepareToAct(
    plain: Launch,
    permission: CommandPermission,
    leavesSandbox: boolean,
    context: ToolContext,
  ): Promise<Launch> {
    const { approvals, sandbox: isOn } = this.#source.rights();
    if (isOn && leavesSandbox) {
      await permission.require("none", context, async () => ({ sandbox: "left" }));
      return plain;
    }
    const basis = isOn ? "sandbox" : approvals === "all" ? "all" : "rules";
    const { choseSandbox } = await permission.require(basis, context, isOn ? undefined : () => this.#offer());
    if (!isOn && !choseSandbox) return plain;
    try {
      return await this.#sandbox.confine(plain, permission, "writable");
    } catch (error) {
      const text = l10n.t(
        "The sandbox is unavailable, so a command that you allow runs outside it. {0}",
        describeError(error),
      );
      // A notice is needed, because a command with an allow rule shows no approval card.
      if (text !== this.#lastNotice) context.conversation.append({ type: "notice", kind: "other", text });
      this.#lastNotice = text;
      // Even `all` asks now: it was granted with the sandbox in mind.
      await permission.require("rules", context, async () => ({ notes: [text] }));
      return plain;
    }
  }

  async #offer(): Promise<{ sandbox?: "offered" }> {
    if (this.#hasOffered) return {};
    this.#hasOffered = true;
    return (await this.#sandbox.works()) ? { sandbox: "offered" } : {};
  }
}
