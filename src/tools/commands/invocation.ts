// How each shell is handed a command, so that `$SCRATCH`, UTF-8 and exit codes work alike in all of them.
import type { Shell } from "./shell.ts";

export interface ShellInvocation {
  args: string[];
  env?: Record<string, string>;
  windowsVerbatimArguments?: boolean;
}

/** Before 7.1, PowerShell takes each line that a program writes to a redirected stderr for an error of its own. */
const isStderr = (record: string): string => `${record}.FullyQualifiedErrorId -like 'NativeCommandError*'`;

/**
 * Windows blocks scripts such as npm.ps1 by default. `Bypass` lifts that for this process, unless a group policy wins.
 */
const POWERSHELL_FLAGS = ["-NoLogo", "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-Command"];
/** The buffer is widened, because PowerShell cuts tables at the width of its hidden console. */
const POWERSHELL_SET_UP = [
  "$OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)",
  "$ProgressPreference = 'SilentlyContinue'",
  "$SCRATCH = $env:SCRATCH",
  "try { $Host.UI.RawUI.BufferSize = [Management.Automation.Host.Size]::new(400, $Host.UI.RawUI.BufferSize.Height) } catch {}",
];
/** Nothing may be piped after this: PowerShell would wait until every daemon had closed the command's output. */
const POWERSHELL_RUN = ". ([scriptblock]::Create($env:TOKENFOLD_COMMAND))";
const STDERR_AS_TEXT = `ForEach-Object { if ($_ -is [Management.Automation.ErrorRecord] -and ${isStderr("$_")}) { $_.Exception.Message } else { $_ } }`;
/** Left alone, PowerShell reports every failure as 1. An `exit` here would lose tables that are not yet printed. */
const POWERSHELL_END =
  "\n\n$TokenfoldExit = if ($?) { 0 } elseif ($LASTEXITCODE) { $LASTEXITCODE } " +
  `elseif ($Error.Count -and ${isStderr("$Error[0]")}) { 0 } else { 1 }`;

/** On Windows the command is passed in an environment variable where possible, so that it needs no quoting. */
export function invokeShell({ name }: Shell, command: string, scratch = ""): ShellInvocation {
  if (name === "pwsh" || name === "powershell") {
    const filter = name === "powershell" && command.includes("2>&1") ? [STDERR_AS_TEXT] : [];
    const run = [POWERSHELL_RUN, ...filter, "Out-Default"].join(" | ");
    const exit = "if (-not $? -and $null -eq $TokenfoldExit) { exit 1 }; exit $TokenfoldExit";
    const args = [...POWERSHELL_FLAGS, [...POWERSHELL_SET_UP, run, exit].join("; ")];
    return { args, env: { TOKENFOLD_COMMAND: command + POWERSHELL_END } };
  }
  if (name === "cmd") {
    return {
      args: ["/d", "/s", "/c", `"chcp 65001>nul & ${expandScratch(command, scratch)}"`],
      // Without this, an allowed `git` could run a git.bat in the workspace.
      env: { NoDefaultCurrentDirectoryInExePath: "1" },
      windowsVerbatimArguments: true,
    };
  }
  if (process.platform !== "win32") return { args: ["-c", command] };
  const env = { TOKENFOLD_COMMAND: command, SCRATCH: scratch.replaceAll("\\", "/") };
  return { args: ["-c", 'eval "$TOKENFOLD_COMMAND"'], env };
}

/** Expands `$SCRATCH` for cmd, which has no `$` variables and whose built-in commands reject forward slashes. */
function expandScratch(command: string, scratch: string): string {
  return command.replaceAll(/\$(?:SCRATCH\b|\{SCRATCH\})([^\s"&|<>]*)/g, (_, rest: string, at: number) => {
    const path = scratch + rest.replaceAll("/", "\\");
    const isQuoted = command.slice(0, at).split('"').length % 2 === 0;
    return isQuoted ? path : `"${path}"`;
  });
}
