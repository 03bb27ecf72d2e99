import type { ChildProcess } from "node:child_process";
import { KEY_VARIABLES } from "../../agent/model/providers.ts";
import { invokeShell } from "./invocation.ts";
import type { Shell } from "./shell.ts";

/** How a command's process is started. */
export interface Launch {
  program: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  windowsVerbatimArguments?: boolean;
  /** Without this, the process has no standard input. */
  input?: string;
  /** If present, the process is started with an IPC channel and passed to this function. */
  attachIpc?: (child: ChildProcess) => void;
  /** Clears up once the process has ended. The command counts as running until then. */
  afterwards?: () => Promise<void>;
  /** Files that git ignores, which the command's checkpoint must hold too. */
  alsoCover?: string[];
  /** Explains to the model and the user how the sandbox may have affected the output. */
  explain?: (output: string, hasFailed: boolean) => { forModel: string; forUser: string } | undefined;
}

/** Turns off pagers, editors and prompts. NO_COLOR is not set, because it would fail tests of coloured output. */
const NON_INTERACTIVE_ENV = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  GH_PAGER: "cat",
  MANPAGER: "cat",
  AWS_PAGER: "",
  // An editor that changes nothing: a merge keeps its message, and a commit without one is aborted.
  EDITOR: "true",
  VISUAL: "true",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  GCM_INTERACTIVE: "never",
  DEBIAN_FRONTEND: "noninteractive",
  npm_config_update_notifier: "false",
  // With CDPATH set, `cd src` could lead somewhere other than the folder that the rights were checked for.
  CDPATH: "",
  TERM: "dumb",
  PYTHONUNBUFFERED: "1",
  PYTHONIOENCODING: "utf-8",
};

const PROVIDER_KEY =
  /^(TOKENFOLD|ANTHROPIC|OPENAI|AZURE_OPENAI|GEMINI|GOOGLE|DEEPSEEK|DASHSCOPE|QWEN|OPENROUTER|OLLAMA|LM|LMSTUDIO|LLAMA|LLAMACPP)_(\w+_)?(API_KEY|API_TOKEN|AUTH_TOKEN)$/i;

export function prepareLaunch(
  shell: Shell,
  command: string,
  folder: string,
  variables: Record<string, string>,
): Launch {
  const { env, ...invocation } = invokeShell(shell, command, variables.SCRATCH);
  // The editor writes `c:`, and tools that compare paths take that for another drive: vitest-dev/vitest#10692.
  const cwd = folder.replace(/^[a-z]:/, (drive) => drive.toUpperCase());
  return {
    ...invocation,
    program: shell.program,
    cwd,
    env: { ...buildCommandEnvironment({ ...process.env, ...variables }), ...env, PWD: cwd },
  };
}

/** The host's environment without the keys to the models. */
function buildCommandEnvironment(host = process.env): NodeJS.ProcessEnv {
  // The editor's host sets ELECTRON_RUN_AS_NODE for itself, and it would break any Electron program.
  const isPassedOn = (name: string): boolean =>
    !PROVIDER_KEY.test(name) && !KEY_VARIABLES.includes(name) && name !== "ELECTRON_RUN_AS_NODE";
  return { ...Object.fromEntries(Object.entries(host).filter(([name]) => isPassedOn(name))), ...NON_INTERACTIVE_ENV };
}
