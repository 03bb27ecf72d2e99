import type { PolicyOverrides } from "../context/index.ts";
import type { Prices } from "../conversation/measures.ts";
import type { Json } from "../json.ts";
// Types only, so that a setting is declared once. No code of src/settings runs in this layer.
import type { LocalMcpServer, McpServer, RemoteMcpServer } from "../settings/mcp-config.ts";
import type { PlainSettings, Rights } from "../settings/table.ts";
import type { Effort } from "./model/effort.ts";
import type { Provider } from "./model/providers.ts";

export type { LocalMcpServer, RemoteMcpServer, McpServer, Rights };

export interface ModelSettings {
  provider: Provider;
  /** It defaults to the provider's own address. */
  baseUrl?: string;
  model: string;
  contextWindow?: number;
  maxOutput?: number;
  prices?: Partial<Prices>;
  /** How long the endpoint may stay silent. */
  timeoutSeconds?: number;
  tokensPerMinute?: number;
  /** Parses tool calls that a model writes into its reply's text. */
  parseTextCalls?: boolean;
  /** Without it, the model uses its own default. */
  effort?: Effort;
  temperature?: number;
  /** Values may name `${env:NAME}` and `${secret:NAME}`. */
  headers?: Record<string, string>;
  /** Merged into each request's body. */
  extraBody?: Record<string, Json>;
  /** It defaults to `auto`, which picks the lifetime that is cheaper for the user's pauses. */
  cacheLifetime?: "auto" | "short" | "long";
  flex?: boolean;
}

/** Money is in the currency of the model's prices. */
export interface Caps {
  runCost?: number;
  runTokens?: number;
  dayCost?: number;
  dayTokens?: number;
}

/** How the user signs in to an MCP server, and where its tokens are kept, by its address. */
export interface McpSignIn {
  read(url: string): Promise<string | undefined>;
  write(url: string, text: string): Promise<void>;
  /** What the user entered for `${input:id}` in the server of that name. */
  input?(server: string, id: string): Promise<string | undefined>;
  /** The address at which the user's browser reaches a loopback address of this machine, as over SSH. */
  forward?(url: string): Promise<string>;
  /** Brings the user to the sign-in page. False if they decline. */
  show(server: string, page: URL): Promise<boolean>;
}

/** The settings that name another model for one kind of work. */
export const ROLE_MODELS = ["planModel", "subAgentModel", "summaryModel"] as const;
export type RoleModel = (typeof ROLE_MODELS)[number];

/** The model that answers in a conversation. One with a `parent` is a sub-agent's. */
export function chooseModel(settings: Settings, mode: "act" | "plan", { parent }: { parent?: string }): ModelSettings {
  return (parent && settings.subAgentModel) || (mode === "plan" && settings.planModel) || settings.model;
}

/**
 * All that shapes a run, read from the editor's settings or from flags. Besides the groups below, it holds every other
 * entry of src/settings/table under its own name, such as `maxSteps`.
 */
export interface Settings extends PlainSettings {
  model: ModelSettings;
  /** Without it, `model` writes the summaries. */
  summaryModel?: ModelSettings;
  /** Without it, `model` answers in plan mode too. */
  planModel?: ModelSettings;
  /** Without it, sub-agents use their parent's model. */
  subAgentModel?: ModelSettings;
  policy: PolicyOverrides;
  rights: Rights;
  caps: Caps;
}
