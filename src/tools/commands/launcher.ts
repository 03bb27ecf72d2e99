import * as l10n from "@vscode/l10n";
import { createPlanModeError, type ToolContext } from "../../agent/calls/tool.ts";
import type { WorkspaceCopy } from "../../changes/copy/workspace-copy.ts";
import { describeError } from "../../errors.ts";
import { Workspace } from "../files/workspace.ts";
import { Sandbox, type SandboxOptions } from "../sandbox/sandbox.ts";
import { findMounter, buildCopyVariables, mountCopy } from "./in-copy.ts";
import { type Launch, prepareLaunch } from "./launch.ts";
import { CommandPermission, type CommandRequest, type RightsSource } from "./permission.ts";

/** A launch that may start. One that can change the workspace needs a checkpoint first. */
export type PermittedLaunch = Launch & {
  changesNothing: boolean;
  /** Asks the user if the checkpoint failed, since a sandboxed command skips approval only if it can be undone. */
  permitWithoutCheckpoint?: () => Promise<unknown>;
  /** Prepares the same command, with the same rights, to run in a copy of the workspace. Absent in plan mode. */
  repeatInCopy?: (copy: WorkspaceCopy) => Promise<Launch>;
};

/** Decides whether a command runs, and whether inside the sandbox. */
export class Launcher {
  readonly #workspace: Workspace;
  readonly #options: RightsSource & SandboxOptions;
  readonly #sandbox: Sandbox;
  readonly #copy?: WorkspaceCopy;
  #hasOffered = false;
  #lastNotice?: string;

  constructor(workspace: Workspace, options: RightsSource & SandboxOptions & { copy?: WorkspaceCopy }) {
    this.#copy = options.copy;
    this.#workspace = workspace;
    this.#options = options;
    this.#sandbox = new Sandbox(workspace, options);
  }

  /** Throws unless the command may run. The caller must start the launch, or call its `afterwards`. */
  async prepare(request: CommandRequest, leavesSandbox: boolean, context: ToolContext): Promise<PermittedLaunch> {
    const { shell, named, folder } = request;
    const variables = { ...this.#copy?.variables, SCRATCH: await this.#workspace.makeScratch() };
    const unconfined = prepareLaunch(shell, this.#copy?.relocate(named.command) ?? named.command, folder, variables);
    const permission = new CommandPermission(request, this.#workspace, this.#options);
    if (context.isPlanning?.())
      return { ...(await this.#prepareForPlan(unconfined, permission, context)), changesNothing: true };
    const launch = await this.#prepareToAct(unconfined, permission, leavesSandbox, context);
    const isConfined = launch !== unconfined;
    const mounted = this.#copy && !isConfined ? await mountCopy(unconfined, this.#copy) : launch;
    const repeatInCopy = async (copy: WorkspaceCopy): Promise<Launch> => {
      if (!isConfined && (await findMounter(copy.survey.folders))) return mountCopy(mounted, copy);
      const command = this.#copy?.relocate(named.command) ?? named.command;
      const moved = { ...variables, ...(await buildCopyVariables(copy, command, variables.SCRATCH)) };
      const inCopy = prepareLaunch(shell, copy.relocate(command), copy.relocate(folder), moved);
      return isConfined ? this.#createSandbox(copy).confine(inCopy, permission, "writable") : inCopy;
    };
    const notes = [l10n.t("No checkpoint could be saved, so what this changes cannot be undone.")];
    const needsCheckpoint = isConfined && !permission.changesNothing && this.#options.rights().approvals !== "all";
    const permitWithoutCheckpoint = needsCheckpoint
      ? () => permission.require("rules", context, async () => ({ notes }))
      : undefined;
    return { ...mounted, changesNothing: permission.changesNothing, permitWithoutCheckpoint, repeatInCopy };
  }

  /** The real workspace is included beside the copy, so that the secret files in both are hidden. */
  #createSandbox(copy: WorkspaceCopy): Sandbox {
    const { roots, files, rights, scratch } = this.#workspace;
    return new Sandbox(new Workspace([...copy.roots, ...roots], files, rights, scratch), this.#options);
  }

  /** Plan mode never asks. Commands run in a read-only sandbox or, without one, only if they provably just read. */
  async #prepareForPlan(unconfined: Launch, permission: CommandPermission, context: ToolContext): Promise<Launch> {
    const hasSandbox = this.#options.rights().sandbox && (await this.#sandbox.works());
    if (hasSandbox) {
      await permission.require("sandbox", context);
      return this.#sandbox.confine(unconfined, permission, "read-only");
    }
    if (await permission.isHarmless()) return unconfined;
    context.refuseIfReadOnly?.();
    throw createPlanModeError();
  }

  async #prepareToAct(
    unconfined: Launch,
    permission: CommandPermission,
    leavesSandbox: boolean,
    context: ToolContext,
  ): Promise<Launch> {
    const { approvals, sandbox: isOn } = this.#options.rights();
    if (isOn && leavesSandbox) {
      await permission.require("none", context, async () => ({ sandbox: "left" }));
      return unconfined;
    }
    const basis = isOn ? "sandbox" : approvals === "all" ? "all" : "rules";
    const { choseSandbox } = await permission.require(basis, context, isOn ? undefined : () => this.#offerOnce());
    if (!isOn && !choseSandbox) return unconfined;
    try {
      return await this.#sandbox.confine(unconfined, permission, "writable");
    } catch (error) {
      const text = l10n.t(
        "The sandbox is unavailable, so a command that you allow runs outside it. {0}",
        describeError(error),
      );
      // A notice is needed, because a command with an allow rule shows no approval card.
      if (text !== this.#lastNotice) context.conversation.append({ type: "notice", kind: "other", text });
      this.#lastNotice = text;
      // The user is asked even if approvals is `all`, because they chose that expecting a sandbox.
      await permission.require("rules", context, async () => ({ notes: [text] }));
      return unconfined;
    }
  }

  async #offerOnce(): Promise<{ sandbox?: "offered" }> {
    if (this.#hasOffered) return {};
    this.#hasOffered = true;
    return (await this.#sandbox.works()) ? { sandbox: "offered" } : {};
  }
}
