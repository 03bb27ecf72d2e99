import { rm } from "node:fs/promises";
import { basename } from "node:path";
import { LIMITS } from "../../limits.ts";
import { Git } from "../../files/git.ts";
import type { Launch } from "../commands/launch.ts";
import type { Workspace } from "../files/workspace.ts";
import { findBounds, resolveRealPaths, tooManyPathsError } from "./bounds.ts";
import type { Confine } from "./confinement.ts";
import { explainSandboxEffects } from "./explain.ts";
import { startNetworkProxy, listProxyPorts } from "./proxy.ts";
import { listChanged, listTracked, makeGitVariables } from "./git-view.ts";
import { verifySandbox, makeTemporaryFolder } from "./system.ts";
import { undoChanges, watchMoves } from "./unmountable.ts";
import { findUnsaved } from "./unsaved.ts";

/** Credentials, and the addresses of programs that hold them or would act for a command. */
const WITHHELD =
  /(^|_)(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|AUTH|KEY|APIKEY|AUTHTOKEN|PAT)(_|$)|^PGPASSWORD$|ASKPASS|^VSCODE_.*IPC|^DBUS_/i;
/** `GIT_CONFIG_KEY_0` names a setting. */
const HARMLESS = /^GIT_CONFIG_/;

export interface SandboxOptions {
  assets: string;
  /** The folder of the conversations and checkpoints. */
  storeDir?: string;
}

/** Confines a conversation's commands to the workspace, with bubblewrap on Linux and Seatbelt on macOS. */
export class Sandbox {
  readonly #workspace: Workspace;
  readonly #options: SandboxOptions;
  #confine?: Confine;

  constructor(workspace: Workspace, options: SandboxOptions) {
    this.#workspace = workspace;
    this.#options = options;
  }

  /** Verifies that the sandbox works, or throws with the cause. A failure is not cached, since the user may fix it. */
  async verify(): Promise<Confine> {
    return (this.#confine ??= await verifySandbox(this.#options.assets, this.#workspace.roots));
  }

  works(): Promise<boolean> {
    return this.verify().then(
      () => true,
      () => false,
    );
  }

  /** Wraps a launch in the sandbox, or throws as `verify` does. The caller must start it or call its `afterwards`. */
  async confine(
    launch: Launch,
    command: { line: string; changesNothing: boolean },
    access: "writable" | "read-only",
  ): Promise<Launch> {
    const { assets, storeDir } = this.#options;
    const workspace = this.#workspace;
    const confine = await this.verify();
    const places = await workspace.writablePlaces();
    const isReadOnly = access === "read-only";
    const bounds = await findBounds({ places, scratch: await workspace.makeScratch(), store: storeDir, isReadOnly });
    const git = new Git(places.map(({ absolutePath }) => absolutePath));
    const [tracked, unsaved] = await Promise.all([
      listTracked(git, bounds),
      findUnsaved(git, isReadOnly || command.changesNothing ? [] : resolveRealPaths(workspace.roots), bounds),
    ]);
    if (unsaved.toLock.length > LIMITS.sandboxPaths) throw tooManyPathsError();
    bounds.readOnly.push(...unsaved.toLock);

    const movable = process.platform === "linux" ? bounds.hidden.filter(({ isMovable }) => isMovable) : [];
    const [folder, proxy, undoMoves] = await Promise.all([
      makeTemporaryFolder(),
      startNetworkProxy(() => workspace.rights().sandboxHosts ?? []),
      watchMoves(movable.map(({ path }) => path)),
    ]);
    const undone: string[] = [];
    const afterwards = async (): Promise<void> => {
      undone.push(...(await undoChanges(bounds.unmountable, basename(folder)).catch(() => [])), ...(await undoMoves()));
      await Promise.allSettled([proxy.close(), rm(folder, { recursive: true, force: true })]);
    };
    try {
      const kept = Object.entries(launch.env).filter(([name]) => !WITHHELD.test(name) || HARMLESS.test(name));
      const gitVariables = await makeGitVariables(git, bounds, { ...launch, folder });
      const env = { ...Object.fromEntries(kept), ...proxy.variables, ...gitVariables };
      const facts = {
        line: command.line,
        changesNothing: command.changesNothing,
        isReadOnly,
        undone,
        hidden: bounds.hidden,
        locked: unsaved.toLock,
        withheld: Object.keys(launch.env).filter((name) => !(name in env)),
        unseenByGit: listChanged(tracked),
        name: workspace.createNamer(),
      };
      return {
        ...(await confine({ ...launch, env }, { bounds, tracked, folder, assets, closedPorts: listProxyPorts() })),
        afterwards,
        alsoCover: unsaved.toCopy,
        explain: (output, hasFailed) =>
          explainSandboxEffects({ ...facts, output, hasFailed, refusedHosts: proxy.takeRefused() }),
      };
    } catch (error) {
      await afterwards();
      throw error;
    }
  }
}
