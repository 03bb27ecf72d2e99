import { join } from "node:path";
import type { Settings } from "../../src/agent/settings.ts";
import { localShaper } from "../../src/context/trim/threads.ts";
import { Store } from "../../src/conversation/store.ts";
import type { Fetch } from "../../src/models/endpoint/endpoint.ts";
import { readEnvironmentKey } from "../../src/models/providers.ts";
import { openSession } from "../../src/wiring/session.ts";
import { copySample } from "../agent/support/demo.ts";
import { ASSETS } from "../support/assets.ts";

const shaper = localShaper(ASSETS);

/** The real agent on a fresh copy of the sample in `home`. What needs approval is refused. */
export function sessionOnSample(home: string, settings: () => Settings, fetch?: Fetch) {
  const folder = copySample(home);
  const store = new Store(join(home, "store"));
  const conversation = store.create(folder);
  const session = openSession({
    conversation,
    store,
    roots: [folder],
    assets: ASSETS,
    shaper,
    settings,
    fetch,
    ask: async () => ({ allow: false }),
    findKey: (model) => readEnvironmentKey(model, process.env),
    checkpoints: false,
  });
  async function close() {
    await session.dispose();
    store.close(conversation.header.id);
  }
  return { session, events: conversation.events, folder, close };
}
