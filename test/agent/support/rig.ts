import { randomInt } from "node:crypto";
import { mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Approval, Verdict } from "../../../src/agent/calls/approval.ts";
import type { LiveUpdate } from "../../../src/agent/agent.ts";
import type { Settings } from "../../../src/agent/settings.ts";
import { localShaper } from "../../../src/context/trim/threads.ts";
import type { Conversation } from "../../../src/conversation/conversation.ts";
import type { Event, EventOf } from "../../../src/conversation/events.ts";
import { Store } from "../../../src/conversation/store.ts";
import type { Files } from "../../../src/files/files.ts";
import { openSession } from "../../../src/wiring/session.ts";
import { ASSETS } from "../../support/assets.ts";
import { startChatServer } from "../../support/servers/chat.ts";
import type { ServerOptions } from "../../support/servers/server.ts";
import { createSettings } from "../../support/settings.ts";

export const shaper = localShaper(ASSETS);

export interface RigOptions extends Partial<Omit<Settings, "model" | "rights">> {
  respond: ServerOptions["respond"];
  start?: typeof startChatServer;
  /** The window that the server enforces, whatever the settings say. */
  serverWindow?: number;
  files?: Record<string, string>;
  model?: Partial<Settings["model"]>;
  rights?: Partial<Settings["rights"]>;
  answer?: (approval: Approval) => Verdict | Promise<Verdict>;
  checkpoints?: boolean;
  /** Stands between the tools and the disk, in each session that is opened. */
  editor?: () => Files;
}

export function scratchFolders(files: Record<string, string> = {}) {
  // The path is in the prompt. With digits only, it takes the same number of tokens in every run.
  const scratch = join(realpathSync(tmpdir()), `tokenfold-${randomInt(1e11, 1e12)}`);
  mkdirSync(scratch, { mode: 0o700 });
  const project = join(scratch, "project");
  mkdirSync(project);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(project, path)), { recursive: true });
    writeFileSync(join(project, path), text);
  }
  return { scratch, project, storeDir: join(scratch, "store") };
}

/** A session on the real loop, tools, store and adapter, in a scratch project, against a scripted server on loopback. */
export async function startRig(options: RigOptions) {
  const {
    respond,
    start = startChatServer,
    serverWindow,
    files,
    answer,
    checkpoints = false,
    editor,
    ...overrides
  } = options;
  const { scratch, project, storeDir } = scratchFolders(files);
  const server = await start({ respond, contextWindow: serverWindow });
  const store = new Store(storeDir);
  const settings = createSettings({
    ...overrides,
    model: { provider: "openai-compatible", baseUrl: server.url, model: "m", contextWindow: 128_000, ...options.model },
    rights: { approvals: "all", ...options.rights },
  });
  const asked: Approval[] = [];
  const live: LiveUpdate[] = [];
  const open = (conversation: Conversation) => {
    const session = openSession({
      conversation,
      store,
      roots: [project],
      assets: ASSETS,
      shaper,
      checkpoints,
      files: editor?.(),
      settings: () => settings,
      async ask(approval) {
        asked.push(approval);
        return answer?.(approval) ?? { allow: false };
      },
      findKey: () => undefined,
    });
    session.subscribe((update) => live.push(update));
    return session;
  };
  const leave = async () => {
    await rig.session.dispose();
    store.close(rig.session.conversation.header.id);
  };

  const rig = {
    project,
    server,
    store,
    settings,
    asked,
    live,
    session: open(store.create(project)),
    send: (text: string) => rig.session.send({ text }),
    events: <Type extends Event["type"]>(type: Type) =>
      rig.session.conversation.events.filter((event): event is EventOf<Type> => event.type === type),
    /** Another conversation in the same project and store. The test disposes of it. */
    openOther: (conversation = store.create(project)) => open(conversation),
    /** As a window reload does. */
    async reopen() {
      await leave();
      rig.session = open(await store.open(rig.session.conversation.header.id));
    },
    async startNew() {
      await leave();
      rig.session = open(store.create(project));
    },
    async close() {
      await leave();
      await server.close();
      rmSync(scratch, { recursive: true, force: true, maxRetries: 10 });
    },
  };
  return rig;
}
