import * as l10n from "@vscode/l10n";
import { resolveServer } from "../../agent/mcp-variables.ts";
import { type ModelSettings, ROLE_MODELS, type Settings } from "../../agent/settings.ts";
import { describeError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { applyEnvironment, hasEndpoint, resolveBaseUrl } from "../../models/providers.ts";
import { parseMcpConfig } from "../../settings/mcp-config.ts";
import { readDefault, readMainModel, readSettings } from "../../settings/read.ts";
import { describeShell, findShell } from "../../tools/commands/shell.ts";
import { UsageError } from "../exit-codes.ts";
import { decodeText, readFlagFile } from "./input.ts";
import type { RunFlags } from "./flags.ts";
import { createFlagReader, type FlagValues } from "./setting-flags.ts";

const ROLE_FLAGS = { planModel: "plan", subAgentModel: "sub-agent", summaryModel: "summary" } as const;

/** Throws a `UsageError` that names the flag at fault. */
export function readFlagSettings(flags: RunFlags, env: NodeJS.ProcessEnv): Settings {
  const read = createFlagReader({ ...readImpliedFlags(flags, env), ...flags });
  const model = readMainModel(read);
  if (!model) {
    throw new UsageError(
      l10n.t("No model is set. Give --model M, with --provider P or --base-url URL. --help has examples."),
    );
  }
  const settings = readSettings(model, read);
  if (flags.yes && read("approvals") !== "all") throw new UsageError(l10n.t("Give --yes or --approvals, not both."));
  settings.model = resolveEndpoint(model, env, "--base-url");
  for (const role of ROLE_MODELS) {
    const flag = ROLE_FLAGS[role];
    if (!settings[role] && (flags[`${flag}-provider`] || flags[`${flag}-base-url`])) {
      throw new UsageError(l10n.t("Name that model with --{0}-model.", flag));
    }
    settings[role] &&= resolveEndpoint(settings[role], env, `--${flag}-base-url`);
  }
  const file = flags["mcp-config"];
  return { ...settings, mcpServers: file === undefined ? {} : readMcpConfig(file, env) };
}

/** Checks what a schema cannot: that the shell exists on this machine, and that the prices are complete. */
export async function checkSettings({ shell, model }: Settings): Promise<void> {
  try {
    if (shell) describeShell(findShell(shell));
  } catch (error) {
    throw new UsageError(describeError(error));
  }
  await checkPrices(model);
}

/** If the input or output price is missing, the price catalogue must supply it. */
async function checkPrices(model: ModelSettings): Promise<void> {
  const { input, output } = model.prices ?? {};
  if (!model.prices || (input !== undefined && output !== undefined)) return;
  const { findPricing } = await import("../../models/facts/prices.ts");
  try {
    findPricing(model);
  } catch (error) {
    throw new UsageError(`${describeError(error)} (--price-input, --price-output)`);
  }
}

/** Returns the defaults that come from environment variables and from `--yes`. */
function readImpliedFlags(flags: RunFlags, env: NodeJS.ProcessEnv): FlagValues {
  const envProvider = env.TOKENFOLD_PROVIDER || undefined;
  const provider = createFlagReader({ provider: flags.provider ?? envProvider })("provider");
  // TOKENFOLD_BASE_URL and TOKENFOLD_MODEL do not apply if `--provider` names another provider.
  const isEnvProvider = provider === (envProvider?.toLowerCase() ?? readDefault("provider"));
  return {
    provider,
    ...(isEnvProvider && { "base-url": env.TOKENFOLD_BASE_URL, model: env.TOKENFOLD_MODEL }),
    ...(flags.yes && { approvals: "all" }),
  };
}

function resolveEndpoint(given: ModelSettings, env: NodeJS.ProcessEnv, flag: string): ModelSettings {
  try {
    const model = applyEnvironment(given, env);
    if (hasEndpoint(model)) resolveBaseUrl(model);
    return model;
  } catch (error) {
    throw new UsageError(`${describeError(error)} (${flag})`);
  }
}

/** Throws if any server is invalid, since nobody would see a warning in an unattended run. */
export function readMcpConfig(path: string, env: NodeJS.ProcessEnv): Settings["mcpServers"] {
  const text = decodeText(readFlagFile(path, LIMITS.messageBytes), path);
  try {
    const { servers, problems } = parseMcpConfig(text);
    if (problems.length > 0) throw new Error(problems.join("; "));
    for (const server of Object.values(servers)) resolveServer(server, process.cwd(), env);
    return servers;
  } catch (error) {
    throw new UsageError(l10n.t("{0} is not a usable MCP configuration: {1}", path, describeError(error)));
  }
}
