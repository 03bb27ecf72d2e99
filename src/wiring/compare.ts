import type { CheckOutcome } from "../compare/comparison.ts";
import type { TrialWorkspace, ComparisonDependencies } from "../compare/plan.ts";
import { createPolicy, View } from "../context/index.ts";
import { LIMITS } from "../limits.ts";
import { findMounter } from "../tools/commands/in-copy.ts";
import { createModelLoader } from "./models.ts";
import { openSession, type SessionOptions } from "./session.ts";
import { SessionTools } from "./tools.ts";

/** The end of a check's output that is kept. */
const OUTPUT_CHARS = 4000;

type ComparisonOptions = Omit<SessionOptions, keyof TrialWorkspace | "files">;

export function createComparisonDependencies(options: ComparisonOptions): ComparisonDependencies {
  const { store, assets } = options;
  return {
    store,
    assets,
    openSession: (place) => openSession({ ...options, ...place }),
    runCheck: (command, place, signal) => runCheck(command, { ...options, ...place }, signal),
    isPriced: async (settings, model) =>
      (await createModelLoader({ ...options, settings: () => settings }, store.dir)(model)).info.prices !== undefined,
    canMount: async (folders) => (await findMounter(folders)) !== undefined,
  };
}

/**
 * Runs the check with the agent's command tool, since it executes code that the agent wrote. The user gave the command,
 * so it needs approval only if it would leave the sandbox.
 */
async function runCheck(
  command: string,
  options: ComparisonOptions & TrialWorkspace,
  signal: AbortSignal,
): Promise<CheckOutcome> {
  const tools = new SessionTools({ ...options, settings: () => ({ ...options.settings(), mcpServers: {} }) });
  const { conversation, ask } = options;
  try {
    const tool = tools.toolbox().tools.find(({ name }) => name === "run_command");
    const { text = "", source } =
      (await tool?.run(
        { command: options.copy.relocate(command), timeout: LIMITS.commandSeconds },
        {
          signal,
          conversation,
          view: new View([]),
          policy: createPolicy("off"),
          ask: async (approval) =>
            approval.kind === "command" && approval.sandbox !== "left" ? { allow: true } : ask(approval, signal),
          onOutput: () => undefined,
        },
      )) ?? {};
    const [status = "", ...lines] = (await tools.secrets.mask(text, true)).split("\n");
    const output = [status, lines.join("\n").slice(-OUTPUT_CHARS).toWellFormed()].join("\n").trimEnd();
    return { passed: source?.kind === "command" && source.exitCode === 0, output };
  } catch (error) {
    return { passed: false, output: (error as Error).message };
  } finally {
    await tools.stopBackground();
    await tools.close();
  }
}
