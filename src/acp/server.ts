// Serves Tokenfold's sessions over the Agent Client Protocol. This file routes requests; each session does the rest.
import * as acp from "@agentclientprotocol/sdk/unstable";
import * as l10n from "@vscode/l10n";
import { isAbsolute } from "node:path";
import { version } from "../../package.json";
import type { Conversation } from "../conversation/conversation.ts";
import { StoreError } from "../conversation/store.ts";
import { describeError } from "../errors.ts";
import { resolveExistingFolder } from "../settings/setting.ts";
import { type AcpOptions, AcpSession } from "./session.ts";

type SessionRequest = Pick<acp.ResumeSessionRequest, "cwd" | "additionalDirectories" | "mcpServers">;

const CAPABILITIES: acp.AgentCapabilities = {
  loadSession: true,
  promptCapabilities: { image: true, embeddedContext: true },
  mcpCapabilities: { http: true },
  sessionCapabilities: { list: {}, resume: {}, close: {}, additionalDirectories: {} },
};

const ERROR_CODES = { notFound: -32002, internal: -32603 };

/** Resolves once the client has gone or `signal` has aborted, every log is complete and no process is left. */
export async function serveAcp(stream: acp.Stream, options: AcpOptions, signal: AbortSignal): Promise<void> {
  const server = new AcpServer(options);
  const connection = acp
    .agent({ name: "tokenfold" })
    .onRequest("initialize", ({ params }) => server.initialize(params))
    .onRequest(
      "session/new",
      explainFailures(({ params, client }) => server.create(params, client)),
    )
    .onRequest(
      "session/load",
      explainFailures(({ params, client }) => server.load(params, client, { replays: true })),
    )
    .onRequest(
      "session/resume",
      explainFailures(({ params, client }) => server.load(params, client, { replays: false })),
    )
    .onRequest(
      "session/list",
      explainFailures(({ params }) => server.list(params)),
    )
    .onRequest(
      "session/close",
      explainFailures(({ params }) => server.close(params.sessionId)),
    )
    .onRequest(
      "session/prompt",
      explainFailures(({ params, signal }) => server.find(params).prompt(params.prompt, signal)),
    )
    .onRequest(
      "session/set_mode",
      explainFailures(({ params }) => void server.find(params).configure("mode", params.modeId)),
    )
    .onRequest(
      "session/set_config_option",
      explainFailures(({ params }) => ({
        configOptions: server.find(params).configure(params.configId, params.value),
      })),
    )
    .onNotification("session/cancel", ({ params }) => server.sessions.get(params.sessionId)?.cancel())
    .connect(stream);
  signal.addEventListener("abort", () => connection.close());
  await connection.closed;
  await Promise.all([...server.sessions.keys()].map((id) => server.close(id)));
  if (connection.signal.reason instanceof acp.MessageTooLargeError) throw connection.signal.reason;
}

class AcpServer {
  readonly sessions = new Map<string, AcpSession>();
  readonly #options: AcpOptions;
  #capabilities: acp.ClientCapabilities = {};

  constructor(options: AcpOptions) {
    this.#options = options;
  }

  initialize({ clientCapabilities = {} }: acp.InitializeRequest): acp.InitializeResponse {
    this.#capabilities = clientCapabilities;
    return {
      protocolVersion: acp.PROTOCOL_VERSION,
      agentInfo: { name: "tokenfold", title: "Tokenfold", version },
      agentCapabilities: CAPABILITIES,
      authMethods: [],
    };
  }

  async create(request: SessionRequest, client: acp.AgentContext): Promise<acp.NewSessionResponse> {
    const conversation = this.#options.store.create(checkFolder(request.cwd));
    const session = this.#open(conversation, request, client);
    return { sessionId: conversation.header.id, ...(await session.start()) };
  }

  async load(
    request: acp.ResumeSessionRequest,
    client: acp.AgentContext,
    { replays }: { replays: boolean },
  ): Promise<acp.LoadSessionResponse> {
    const id = request.sessionId;
    checkFolder(request.cwd);
    const session = this.sessions.get(id) ?? this.#open(await this.#options.store.open(id), request, client);
    if (replays) session.replay();
    return session.start();
  }

  async list({ cwd }: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
    const { store } = this.#options;
    const listings = await (cwd ? store.listInProject(cwd) : store.list());
    return {
      sessions: listings
        .filter(({ parent, problem }) => parent === undefined && !problem)
        .map(({ id, project, title, updatedAt }) => ({
          sessionId: id,
          cwd: project,
          title,
          updatedAt: new Date(updatedAt).toISOString(),
        })),
    };
  }

  async close(id: string): Promise<void> {
    await this.sessions.get(id)?.dispose();
    this.sessions.delete(id);
    this.#options.store.close(id);
  }

  find({ sessionId }: { sessionId: string }): AcpSession {
    const session = this.sessions.get(sessionId);
    if (session) return session;
    const message = l10n.t('No session "{0}" is open. Load it, or start a new one.', sessionId);
    throw new acp.RequestError(ERROR_CODES.notFound, message);
  }

  #open(conversation: Conversation, request: SessionRequest, client: acp.AgentContext): AcpSession {
    const { id } = conversation.header;
    const options = this.#options;
    try {
      const folders = [request.cwd, ...(request.additionalDirectories ?? []), ...options.folders];
      const roots = [...new Set(folders.map(checkFolder))];
      const peer = { client, capabilities: this.#capabilities, sessionId: id };
      // Another request may have opened the session while this one waited for the store.
      const session =
        this.sessions.get(id) ?? new AcpSession(conversation, roots, request.mcpServers ?? [], peer, options);
      this.sessions.set(id, session);
      return session;
    } catch (error) {
      options.store.close(id);
      throw error;
    }
  }
}

function checkFolder(path: string): string {
  try {
    if (!isAbsolute(path)) throw new Error(l10n.t('"{0}" is not an absolute path.', path));
    return resolveExistingFolder(path);
  } catch (error) {
    throw acp.RequestError.invalidParams(undefined, describeError(error));
  }
}

/** The SDK would call any failure "Internal error", and that is all that most clients show. */
function explainFailures<Context, Response>(
  handle: (context: Context) => Response | Promise<Response>,
): (context: Context) => Promise<Response> {
  return async (context) => {
    try {
      return await handle(context);
    } catch (error) {
      if (error instanceof acp.RequestError) throw error;
      const isMissing = error instanceof StoreError && error.kind === "missing";
      throw new acp.RequestError(isMissing ? ERROR_CODES.notFound : ERROR_CODES.internal, describeError(error));
    }
  };
}
