import type { Environment } from "../agent/agent.ts";
import { Recorder } from "../changes/recorder.ts";
import { Connector } from "../agent/model/model.ts";
import type { FinalCheck } from "../agent/session/final-check.ts";
import { Grants } from "../agent/grants.ts";
import type { Settings } from "../agent/settings.ts";
import { Session } from "../agent/session/session.ts";
import { localShaper } from "../context/index.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { Checkpoints } from "../changes/store/checkpoints.ts";
import { hashContent } from "../changes/store/objects.ts";
import { Store } from "../conversation/store.ts";
import { readEnvironmentKey } from "../models/providers.ts";
import { endLeftovers } from "../tools/commands/jobs.ts";
import { diskFiles } from "../files/disk.ts";
import { formatAndRunHooks } from "../tools/files/reformat.ts";
import { HookRunner } from "../tools/hooks/runner.ts";
import { createModelLoader, type ModelOptions } from "./models.ts";
import { locateScratch, SessionTools, type ToolOptions } from "./tools.ts";

const OWNER_ID_LENGTH = 32;

export interface SessionOptions extends ModelOptions, ToolOptions {
  conversation: Conversation;
  ask: Environment["ask"];
  /** Turns the sandbox on in the host's settings. Without this, the choice holds for this conversation only. */
  turnOnSandbox?: () => Promise<void>;
  /** Checkpoints are taken unless this is false. */
  checkpoints?: boolean;
  check?: FinalCheck;
}

export type HeadlessHost = Pick<SessionOptions, "store" | "assets" | "shaper" | "findKey">;

/** Outside the editor, results are trimmed on the main thread and keys come from the environment. */
export function createHeadlessHost(store: Store, assets: string): HeadlessHost {
  return { store, assets, shaper: localShaper(assets), findKey: (model) => readEnvironmentKey(model, process.env) };
}

/** The one place that joins the agent to its models and tools. Nothing connects or starts before it is needed. */
export function openSession(options: SessionOptions): Session {
  const { conversation, store, roots, assets, shaper } = options;
  const grants = new Grants(store.dir, conversation.header.project, conversation.header.id);
  const settings = (): Settings => {
    const own = options.settings();
    return { ...own, rights: grants.extend(own.rights) };
  };
  const ask: Environment["ask"] = async (approval, signal) => {
    const verdict = await options.ask(approval, signal);
    grants.learn(approval, verdict);
    if (verdict.allow && verdict.sandbox && approval.kind === "command" && approval.sandbox === "offered") {
      if (options.turnOnSandbox) await options.turnOnSandbox();
      else grants.add({ kind: "sandbox", rule: "", scope: "conversation" });
    }
    return verdict;
  };
  const { files = diskFiles } = options;
  const checkpoints =
    options.checkpoints === false ? undefined : new Checkpoints({ roots, storeDir: store.dir, assets, files });
  const owner = hashContent(`${store.dir} ${conversation.header.id}`).slice(0, OWNER_ID_LENGTH);
  const recorder = new Recorder(conversation, {
    checkpoints,
    scratch: locateScratch(owner),
    isUnasked: () => settings().rights.approvals !== "ask",
  });
  const recorded = recorder.recordWrites(files);
  const folder = roots[0] ?? conversation.header.project;
  const locate = (path: string): Promise<string> => tools.toolbox().locate(path);
  const hooks = new HookRunner({ conversation, folder, storeDir: store.dir, owner, settings, locate });
  const afterWrite = formatAndRunHooks(recorded, hooks);
  const tools: SessionTools = new SessionTools({ ...options, settings, files: recorded, owner, afterWrite });
  const environment: Environment = {
    settings,
    store,
    shaper,
    ask,
    models: new Connector(createModelLoader(options, store.dir)),
    checkpoints,
    recorder,
    hooks,
    maskSecrets: (text, followsProgram) => tools.secrets.mask(text, followsProgram),
    toolbox: () => tools.toolbox(),
    backgroundOutput: (name) => tools.backgroundOutput(name),
    stopBackground: (name) => tools.stopBackground(name),
    endLeftovers: () => endLeftovers(owner),
    dispose: () => hooks.close().then(() => tools.close()),
  };
  return new Session(conversation, environment, options.check);
}
