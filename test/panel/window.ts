import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Review } from "../../src/changes/review.ts";
import { localShaper } from "../../src/context/trim/threads.ts";
import { Store } from "../../src/conversation/store.ts";
import { Chat } from "../../src/editor/chat.ts";
import type { Services } from "../../src/editor/services.ts";
import { diskFiles } from "../../src/files/disk.ts";
import { openSession } from "../../src/wiring/session.ts";
import { ASSETS } from "../support/assets.ts";
import { startChatServer } from "../support/servers/chat.ts";
import type { ServerOptions } from "../support/servers/server.ts";
import { createSettings } from "../support/settings.ts";

/** A chat on a real session, store and model server. Only the editor's own dialogs are missing. */
export async function openChatWindow(respond: ServerOptions["respond"], shaper = localShaper(ASSETS)) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "tokenfold-")));
  const root = join(home, "project");
  mkdirSync(root);
  writeFileSync(join(root, "a.txt"), "one\ntwo\n");
  const server = await startChatServer({ respond });
  const store = new Store(join(home, "store"));
  const settings = createSettings({
    model: { provider: "openai-compatible", baseUrl: server.url, model: "m", contextWindow: 4_000_000 },
    preset: "off",
    maxSteps: 20,
  });
  /** Those in the diff view. */
  const reviews: Review[] = [];
  const shared = { store, roots: [root], assets: ASSETS, shaper, settings: () => settings };
  const services = {
    store,
    roots: () => [root],
    destination: () => ({ model: "m", host: "127.0.0.1", scripted: false }),
    rights: () => settings.rights,
    writeRight: async (name, value) => void (settings.rights[name] = value),
    findSandboxProblem: async () => undefined,
    activeFile: () => undefined,
    readFile: (path) => diskFiles.read(path),
    ensureReady: async () => true,
    openSession: (conversation, ask, onBackground) =>
      openSession({
        ...shared,
        roots: [conversation.header.worktree?.folder ?? root],
        conversation,
        ask,
        onBackground,
        findKey: async () => undefined,
      }),
    reviews: {
      show: async (review) => void reviews.push(review),
      close: async (review) => void reviews.splice(0, Infinity, ...reviews.filter((each) => each !== review)),
    },
  } as Services;
  const state = new Map<string, unknown>();
  const memory = {
    get: (key: string) => state.get(key),
    update: async (key: string, value: unknown) => void state.set(key, value),
  };
  return { openWindow: () => new Chat(services, memory), home, root, server, store, reviews, settings };
}
