import * as vscode from "vscode";
import { Checkpoints } from "../changes/store/checkpoints.ts";
import type { Toolbox } from "../agent/calls/toolbox.ts";
import { labelEffort } from "../agent/model/effort.ts";
import type { Mode } from "../agent/agent.ts";
import { type ModelSettings, ROLE_MODELS, type Settings } from "../agent/settings.ts";
import { createPolicy, workerShaper } from "../context/index.ts";
import type { Store } from "../conversation/store.ts";
import { describeError } from "../errors.ts";
import { listProjectFiles } from "../files/project-files.ts";
import { LIMITS } from "../limits.ts";
import { hasEndpoint } from "../models/providers.ts";
import { verifySandbox } from "../tools/sandbox/system.ts";
import { openSession } from "../wiring/session.ts";
import { SessionTools } from "../wiring/tools.ts";
import { showRunChanges } from "./checkpoints/changes.ts";
import { restore } from "./checkpoints/restore.ts";
import { EditorFiles } from "./files/editor-files.ts";
import { createSignInStore } from "./mcp.ts";
import { findActiveFile } from "./panel/editors.ts";
import { reportError } from "./report.ts";
import type { Destination, Services } from "./services.ts";
import { onDidChangeSettings, readSetting, writeSetting } from "./settings.ts";
import {
  readDefault,
  readMainModel,
  readPolicySettings,
  readRights,
  readRoleModel,
  readSettings,
} from "../settings/read.ts";
import { createModelAccess, describeHost } from "./setup/endpoints.ts";
import type { ApiKeys } from "./setup/keys.ts";
import type { Demo } from "./setup/demo.ts";
import { type ModelSetup, requireModel } from "./setup/model-setup.ts";
import { isSampleCopy } from "./setup/sample-copy.ts";
import { listWorkspaceRoots, requireFolder, requireTrust } from "./workspace.ts";
import type { Recipient } from "../protocol.ts";

const SCRIPTED: ModelSettings = { provider: "demo", model: "scripted" };

interface WindowParts {
  store: Store;
  keys: ApiKeys;
  setup: ModelSetup;
  demo: Demo;
  reviews: Services["reviews"];
}

/** Builds the editor's `Services` from VS Code's API and the core that the command line also uses. */
export function createServices(
  context: vscode.ExtensionContext,
  { store, keys, setup, demo, reviews }: WindowParts,
): Services & { checkpoints(): Checkpoints } {
  const assets = context.asAbsolutePath("dist");
  // The shaper counts tokens, and trims and outlines text, on a worker thread.
  const shaper = workerShaper(assets);
  context.subscriptions.push(shaper);
  const files = new EditorFiles();
  const turnOnSandbox = (): Promise<void> => writeSetting("sandbox", true).catch(reportError);
  const mcpSignIn = createSignInStore(context.secrets);
  const common = { store, assets, shaper, turnOnSandbox, mcpSignIn, ...createModelAccess(keys) };

  const roots = (): string[] => (demo.folder ? [demo.folder] : listWorkspaceRoots());
  const isScripted = (isSample = demo.folder !== undefined): boolean =>
    isSample && (demo.running || !readMainModel(readSetting));
  const openToolbox = (folders = roots()): Toolbox =>
    new SessionTools({ ...common, roots: folders, settings }).toolbox();

  /** Every step of a run reads the settings, so this is also where an untrusted workspace is refused. */
  function settings(previousModel?: ModelSettings, isSample?: boolean): Settings {
    requireTrust();
    if (!isSample) requireFolder(roots());
    if (previousModel && !readMainModel(readSetting)) return readSettings(previousModel, readSetting);
    if (!isScripted(isSample)) return readSettings(requireModel(), readSetting);
    const base = readSettings(SCRIPTED, readSetting);
    const rights: Settings["rights"] = demo.running ? { ...base.rights, approvals: "all" } : base.rights;
    return {
      ...base,
      rights,
      planModel: undefined,
      subAgentModel: undefined,
      summaryModel: undefined,
      mcpServers: {},
      caps: {},
    };
  }

  /** Switching provider leaves the model unset for a moment. Meanwhile, this reader returns the previous model. */
  function createSettingsReader(isSample: boolean): () => Settings {
    let previousModel: ModelSettings | undefined;
    return () => {
      const current = settings(previousModel, isSample);
      previousModel = current.model === SCRIPTED ? undefined : current.model;
      return current;
    };
  }

  /** Names the models and hosts that the user's code would be sent to. */
  function destination(mode?: Mode): Destination | undefined {
    const recipient = (model: ModelSettings): Recipient => ({ model: model.model, host: describeHost(model) });
    try {
      const [plan, subAgents, summary] = ROLE_MODELS.map((role) =>
        isScripted() ? undefined : readRoleModel(readSetting, role),
      );
      const main = isScripted() ? SCRIPTED : (mode === "plan" && plan) || requireModel();
      const effort = hasEndpoint(main) ? labelEffort(main.effort) : undefined;
      return {
        ...recipient(main),
        effort,
        scripted: main.provider === "demo",
        isPlanModel: main === plan,
        summary: summary && recipient(summary),
        subAgents: subAgents && recipient(subAgents),
      };
    } catch {
      // Nothing can be sent, and the next attempt to send says why.
      return undefined;
    }
  }

  async function ensureReady(): Promise<boolean> {
    try {
      requireTrust();
      // A new user with no model is not asked to open a folder yet, because setup offers a demo that needs none.
      if (readMainModel(readSetting)) requireFolder(roots());
      if (!demo.running && !(await setup.ensure())) return false;
      settings();
      return true;
    } catch (error) {
      reportError(error);
      return false;
    }
  }

  function checkpoints(): Checkpoints {
    requireTrust();
    requireFolder(roots());
    return new Checkpoints({ roots: roots(), storeDir: store.dir, assets });
  }

  const watched = new Set<string>();
  /** The editor reloads only documents in folders that it watches, and a stale one cannot be formatted. */
  function watchWorktree(folder: string): void {
    if (watched.has(folder)) return;
    watched.add(folder);
    context.subscriptions.push(vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(folder, "**")));
  }

  return {
    store,
    roots,
    settings,
    destination,
    rights: readUsableRights,
    writeRight: writeSetting,
    findSandboxProblem: () => verifySandbox(assets, roots()).then(() => undefined, describeError),
    onDidChangeSettings,
    ensureReady,
    checkpoints,
    openSession(conversation, ask, onBackground) {
      // The demo's folder and rights belong to its own conversation, whichever one is in front.
      const { project, worktree } = conversation.header;
      if (worktree) watchWorktree(worktree.folder);
      const isSample = isSampleCopy(project);
      const sessionRoots = worktree ? [worktree.folder] : isSample ? [project] : listWorkspaceRoots();
      return openSession({
        ...common,
        files,
        conversation,
        roots: sessionRoots,
        settings: createSettingsReader(isSample),
        ask,
        onBackground,
      });
    },
    shortcuts: async () => openToolbox().guide.shortcuts(),
    activeFile: findActiveFile,
    readFile: (path) => files.read(path).catch(() => undefined),
    async isShareable(path, folders) {
      try {
        return (await openToolbox(folders).nameIfShareable(path)) !== undefined;
      } catch {
        return false;
      }
    },
    listFiles: async (root) => (await listProjectFiles(root, { assets, most: LIMITS.suggestedFiles })).paths,
    applyModelFix: (fix) => setup.applyModelFix(fix).then(() => undefined, reportError),
    reviews,
    showRunChanges: async (conversation, from) => showRunChanges(checkpoints(), conversation, from),
    async restore(session, eventId) {
      requireTrust();
      return restore(session, eventId);
    },
    createComparisonDependencies: async () =>
      (await import("../wiring/compare.ts")).createComparisonDependencies(common),
    async analyzeLog(path, options) {
      const { preset, policy } = readPolicySettings(readSetting);
      const { analyzeLog } = await import("../wiring/analyze.ts");
      return analyzeLog(path, { ...options, shaper, policy: createPolicy(preset, policy) });
    },
  };
}

function readUsableRights(): Settings["rights"] {
  try {
    requireTrust();
    return readRights(readSetting);
  } catch {
    // The workspace is untrusted or a setting is invalid. The next attempt to run reports that.
    return readRights(readDefault);
  }
}
