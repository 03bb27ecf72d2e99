import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { programName } from "./command.ts";

const VERSION_TIMEOUT_MS = 5000;
const POSIX_SHELLS = new Set(["bash", "sh", "dash", "ash", "ksh", "zsh"]);

/**
 * The command travels in a variable: that spares it Windows' quoting, and lets UTF-8 mode start before it is parsed,
 * so that a syntax error is readable too.
 */
const POWERSHELL_START =
  "$OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false); " +
  "$ProgressPreference = 'SilentlyContinue'; Invoke-Expression $env:TOKENFOLD_COMMAND | Out-Default; " +
  "if (-not $?) { exit 1 }; exit $TokenfoldExit";
/** Left alone, PowerShell reports every failure as 1. An `exit` here would lose tables that are not yet printed. */
const POWERSHELL_END = "\n\n$TokenfoldExit = if ($?) { 0 } elseif ($LASTEXITCODE) { $LASTEXITCODE } else { 1 }";

export interface Shell {
  /** Absolute where it was found. */
  program: string;
  /** Lower case, without a folder or `.exe`. */
  name: string;
  isPosix: boolean;
}

export interface Invocation {
  args: string[];
  env?: Record<string, string>;
  windowsVerbatimArguments?: boolean;
}

/** The shell that the user chose, or else the best of this system. */
export function findShell(chosen: string | undefined): Shell {
  const fallback = process.platform === "win32" ? "powershell" : "sh";
  const wanted = chosen?.trim();
  const program = wanted
    ? (onPath(wanted) ?? wanted)
    : (onPath(process.platform === "win32" ? "pwsh" : "bash") ?? onPath(fallback) ?? fallback);
  const name = programName(program);
  return { program, name, isPosix: POSIX_SHELLS.has(name) };
}

export function invocationOf({ name }: Shell, command: string): Invocation {
  if (name === "pwsh" || name === "powershell") {
    const args = ["-NoLogo", "-NoProfile", "-NonInteractive", "-Command", POWERSHELL_START];
    return { args, env: { TOKENFOLD_COMMAND: command + POWERSHELL_END } };
  }
  if (name !== "cmd") return { args: ["-c", command] };
  return { args: ["/d", "/s", "/c", `"chcp 65001>nul & ${command}"`], windowsVerbatimArguments: true };
}

const descriptions = new Map<string, string>();

/** The shell's real name and version, for the model. Each shell is asked once. */
export function describeShell(shell: Shell): string {
  // Windows PowerShell ended with 5.1, and is slow to start.
  if (shell.name === "powershell") return "Windows PowerShell 5.1 (no && or ||)";
  if (shell.name === "cmd") return "cmd.exe";
  const description = descriptions.get(shell.program) ?? askForVersion(shell);
  descriptions.set(shell.program, description);
  return description;
}

/** Advice for a failed command that was written for another shell. */
export function syntaxHint({ name }: Shell, command: string): string | undefined {
  if (name !== "powershell" || !/&&|\|\|/.test(command)) return undefined;
  return "Windows PowerShell 5.1 has no && or ||. Write: a; if ($?) { b }";
}

function askForVersion({ program, name }: Shell): string {
  const { stdout } = spawnSync(program, ["--version"], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
    timeout: VERSION_TIMEOUT_MS,
    windowsHide: true,
  });
  const version = /\d+\.\d+/.exec(stdout ?? "");
  return [name === "pwsh" ? "PowerShell" : name, ...(version ?? [])].join(" ");
}

/** Never from the workspace, where Windows would look first. */
function onPath(name: string): string | undefined {
  if (isAbsolute(name)) return name;
  const file = process.platform === "win32" && !name.toLowerCase().endsWith(".exe") ? `${name}.exe` : name;
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, file)).find((path) => existsSync(path));
}
