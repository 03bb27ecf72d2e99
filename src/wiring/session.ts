import type { Environment } from "../agent/agent.ts";
import { Connector } from "../agent/model/connector.ts";
import { Session } from "../agent/session/session.ts";
import type { Shaper } from "../context/index.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { openCheckpoints } from "../tools/checkpoints/index.ts";
import { connector, type ModelOptions } from "./models.ts";
import { type ToolOptions, Tools } from "./tools.ts";

export interface SessionOptions extends ModelOptions, ToolOptions {
  conversation: Conversation;
  shaper: Shaper;
  ask: Environment["ask"];
  /** On unless false. */
  checkpoints?: boolean;
}

/** The one place that joins the agent to its models and tools. Nothing connects or starts before it is needed. */
export function openSession(options: SessionOptions): Session {
  const { conversation, store, roots, assets, shaper, settings, ask } = options;
  const tools = new Tools(options);
  return new Session(conversation, {
    settings,
    store,
    shaper,
    ask,
    models: new Connector(connector(options, store.dir)),
    checkpoints: options.checkpoints === false ? undefined : openCheckpoints({ roots, storeDir: store.dir, assets }),
    toolbox: () => tools.toolbox(),
    backgroundOutput: (name) => tools.backgroundOutput(name),
    stopBackground: (name) => tools.stopBackground(name),
    dispose: () => tools.close(),
  });
}
