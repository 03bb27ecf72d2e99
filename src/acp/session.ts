import * as acp from "@agentclientprotocol/sdk/unstable";
import * as l10n from "@vscode/l10n";
import type { Session } from "../agent/session/session.ts";
import type { McpServer, Settings } from "../agent/settings.ts";
import type { Conversation } from "../conversation/conversation.ts";
import type { StopEvent, StopReason } from "../conversation/events.ts";
import { type EventId, sumInputTokens } from "../conversation/measures.ts";
import type { Files } from "../files/files.ts";
import { Ledger } from "../usage/ledger.ts";
import { sumSpend, sumUsedTokens } from "../usage/cost.ts";
import { type HeadlessHost, openSession } from "../wiring/session.ts";
import { listCommands, runBuiltIn } from "./commands.ts";
import { applyOption, describeModes, describeOptions } from "./config.ts";
import { openClientFiles } from "./files.ts";
import { askClient } from "./permissions.ts";
import { readPrompt } from "./prompt.ts";
import { type AcpPeer, UpdateSender } from "./updates.ts";

/** What the command line gives every session. */
export interface AcpOptions extends HeadlessHost {
  settings: Settings;
  /** The names of the endpoint's models. It never rejects. */
  listModels: () => Promise<string[]>;
  /** Folders that every session has besides the client's. */
  folders: string[];
  /** A new session starts with these files pinned. */
  pins: string[];
  startsInPlanMode: boolean;
  checkpoints: boolean;
}

const STOP_REASONS: Record<Exclude<StopReason, "error">, acp.StopReason> = {
  done: "end_turn",
  stopped: "cancelled",
  interrupted: "cancelled",
  "step-limit": "max_turn_requests",
  cap: "max_turn_requests",
  "no-progress": "max_turn_requests",
  "output-limit": "max_tokens",
  "does-not-fit": "max_tokens",
};

/** One session as an ACP client sees it. */
export class AcpSession {
  readonly #session: Session;
  readonly #updates: UpdateSender;
  readonly #roots: string[];
  readonly #files: Files;
  readonly #options: AcpOptions;
  /** The session's own copy, since the client can change the model and the effort. */
  readonly #settings: Settings;
  #models: string[] = [];
  #pendingPins: string[] = [];
  #turn = new AbortController();

  constructor(
    conversation: Conversation,
    roots: string[],
    servers: acp.McpServer[],
    peer: AcpPeer,
    options: AcpOptions,
  ) {
    const settings = structuredClone(options.settings);
    for (const server of servers) settings.mcpServers[server.name] = convertMcpServer(server);
    this.#settings = settings;
    this.#roots = roots;
    this.#files = openClientFiles(peer);
    this.#options = options;
    const isNew = conversation.events.length === 0;
    this.#session = openSession({
      ...options,
      conversation,
      roots,
      settings: () => settings,
      files: this.#files,
      ask: (approval, signal) => askClient(peer, this.#updates, approval, signal),
    });
    this.#updates = new UpdateSender(peer, this.#session, roots);
    if (isNew && options.startsInPlanMode) this.#session.setMode("plan");
    if (isNew) this.#pendingPins = [...options.pins];
  }

  /** Returns the modes and options. The commands are sent later, as the client must first learn the session's id. */
  async start(): Promise<acp.LoadSessionResponse> {
    const [models, availableCommands] = await Promise.all([this.#options.listModels(), listCommands(this.#session)]);
    this.#models = [...new Set([this.#options.settings.model.model, ...models])];
    setImmediate(() => this.#updates.send({ sessionUpdate: "available_commands_update", availableCommands }));
    return { modes: describeModes(this.#session.mode), configOptions: this.#describeOptions() };
  }

  replay(): void {
    this.#updates.replay();
  }

  configure(id: string, value: unknown): acp.SessionConfigOption[] {
    applyOption(this.#describeOptions(), { id, value }, this.#session, this.#settings, this.#options.settings.model);
    const configOptions = this.#describeOptions();
    // A client may show the mode as a session mode or as a config option, so both are updated.
    if (id === "mode") this.#updates.send({ sessionUpdate: "config_option_update", configOptions });
    return configOptions;
  }

  async prompt(blocks: acp.ContentBlock[], request: AbortSignal): Promise<acp.PromptResponse> {
    const { signal } = this.#turn;
    const start = this.#session.conversation.nextId;
    request.addEventListener("abort", this.cancel);
    try {
      const stop = await this.#takeTurn(blocks, signal).catch((error: unknown) => {
        // The protocol wants a cancelled turn answered as such, whatever the cancellation broke.
        if (!signal.aborted) throw error;
      });
      const usage = this.#countUsage(start);
      if (signal.aborted) return { stopReason: "cancelled", usage };
      if (stop?.reason === "error") throw new Error(stop.text);
      if (stop && stop.reason !== "done") this.#updates.say(stop.text);
      return { stopReason: STOP_REASONS[stop?.reason ?? "done"], usage };
    } finally {
      request.removeEventListener("abort", this.cancel);
    }
  }

  readonly cancel = (): void => {
    this.#turn.abort();
    this.#turn = new AbortController();
    void this.#session.stop();
  };

  dispose(): Promise<void> {
    this.#turn.abort();
    return this.#session.dispose();
  }

  /** Answers a built-in command, or else runs the agent. It returns undefined if no run was started. */
  async #takeTurn(blocks: acp.ContentBlock[], signal: AbortSignal): Promise<StopEvent | undefined> {
    const session = this.#session;
    const { input, missing } = await readPrompt(blocks, this.#roots, this.#files);
    // A pin may ask for permission, which a client can give only once it knows the session.
    for (const path of this.#pendingPins.splice(0)) await session.pinFile(path);
    if (signal.aborted) return undefined;
    const answer = await runBuiltIn(session, input);
    if (answer !== undefined) {
      this.#updates.say(answer);
      this.#updates.sendUsage();
      return undefined;
    }
    for (const name of missing) this.#updates.warn(l10n.t("@{0} adds nothing: there is no such file.", name));
    return signal.aborted ? undefined : session.send(input);
  }

  /** The benchmark runner Harbor reads `inputTokens` as all input, so it includes the cached tokens. */
  #countUsage(since: EventId): acp.Usage {
    const { usage } = sumSpend(Ledger.of(this.#session.conversation.events).rows.filter(({ id }) => id >= since));
    return {
      totalTokens: sumUsedTokens(usage),
      inputTokens: sumInputTokens(usage),
      outputTokens: usage.output,
      cachedReadTokens: usage.cacheRead,
      cachedWriteTokens: usage.cacheWrite,
    };
  }

  #describeOptions(): acp.SessionConfigOption[] {
    return describeOptions(this.#session.mode, this.#settings.model, this.#models);
  }
}

function convertMcpServer(server: acp.McpServer): McpServer {
  const toRecord = (pairs: acp.EnvVariable[]): Record<string, string> =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  if ("url" in server) return { url: server.url, headers: toRecord(server.headers) };
  if ("command" in server) return { command: server.command, args: server.args, env: toRecord(server.env) };
  const message = l10n.t("The MCP server {0} needs a command or a URL.", server.name);
  throw acp.RequestError.invalidParams(undefined, message);
}
