import * as l10n from "@vscode/l10n";
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { findProgram, isProgram } from "../../files/find-program.ts";
import { programName } from "../../shell/script.ts";

const VERSION_TIMEOUT_MS = 5000;
/** No folder can have this name on Windows. */
const NOWHERE = "<PATH>";
const WSL_LAUNCHER = /\\(System32|WindowsApps)\\bash\.exe$/i;

export interface Shell {
  /** The path is absolute if the shell was found. */
  program: string;
  /** The program's name in lower case, without a folder or `.exe`. */
  name: string;
}

const found = new Map<string, Shell>();

/**
 * Finds the user's chosen shell, or else the system's best. It is cached, so that a command cannot plant another on the
 * PATH.
 */
export function findShell(chosen: string | undefined): Shell {
  const key = `${chosen}\0${process.env.PATH}`;
  const shell = found.get(key) ?? resolveShell(chosen);
  if (isAbsolute(shell.program)) found.set(key, shell);
  return shell;
}

function resolveShell(chosen: string | undefined): Shell {
  const wanted = chosen?.trim();
  const defaults = process.platform === "win32" ? ["bash", "pwsh", "powershell"] : ["bash", "sh"];
  const candidates = wanted ? [wanted] : defaults;
  const missing = candidates.at(-1) ?? "";
  // Starting a shell that was not found must fail. Given its bare name, Windows would look in the workspace.
  const isBare = process.platform === "win32" && !/[\\/]/.test(missing);
  const program = candidates.map(locateShell).find(Boolean) ?? (isBare ? join(NOWHERE, missing) : missing);
  return { program, name: programName(program) };
}

/** On Windows a shell is often installed off PATH, and the `bash` on PATH is often the launcher of WSL. */
function locateShell(name: string): string | undefined {
  const onPath = findProgram(name);
  if (process.platform !== "win32" || isAbsolute(name)) return onPath;
  const { ProgramFiles = "", LOCALAPPDATA = "", SystemRoot = "" } = process.env;
  const git = findProgram("git");
  // Git for Windows has git.exe in `cmd`, `bin` and `mingw64\bin`, and the bash that sets up its tools in `bin`.
  const gitHomes = [
    ...(git ? [resolve(dirname(git), ".."), resolve(dirname(git), "../..")] : []),
    join(ProgramFiles, "Git"),
    join(LOCALAPPDATA, "Programs", "Git"),
  ];
  const places: Record<string, (string | undefined)[]> = {
    bash: [
      ...gitHomes.map((home) => join(home, "bin", "bash.exe")),
      WSL_LAUNCHER.test(onPath ?? "") ? undefined : onPath,
    ],
    pwsh: [onPath, join(ProgramFiles, "PowerShell", "7", "pwsh.exe")],
    powershell: [onPath, join(SystemRoot, "System32", "WindowsPowerShell", "v1.0", "powershell.exe")],
  };
  return (places[programName(name)] ?? [onPath]).find((path) => path && isAbsolute(path) && isProgram(path));
}

const descriptions = new Map<string, string>();

/** The shell's real name and version, for the model. Each shell is asked once. Throws where it cannot start. */
export function describeShell(shell: Shell): string {
  // Windows PowerShell ended with 5.1, and is slow to start.
  if (shell.name === "powershell" && existsSync(shell.program)) return "Windows PowerShell 5.1 (no && or ||)";
  if (shell.name === "cmd" && existsSync(shell.program)) return "cmd.exe";
  const description = descriptions.get(shell.program) ?? askForVersion(shell);
  descriptions.set(shell.program, description);
  return description;
}

/** Advice for a failed command that was written for another shell. */
export function suggestSyntax({ name }: Shell, command: string, output: string): string | undefined {
  if (output.includes("PSSecurityException")) return "A policy forbids .ps1 scripts. Call the .cmd, as in npm.cmd";
  if (name !== "powershell" || !/&&|\|\|/.test(command)) return undefined;
  return "Windows PowerShell 5.1 has no && or ||. Write: a; if ($?) { b }";
}

function askForVersion({ program, name }: Shell): string {
  const { stdout, error } = spawnSync(program, ["--version"], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
    timeout: VERSION_TIMEOUT_MS,
    windowsHide: true,
  });
  const code = (error as NodeJS.ErrnoException | undefined)?.code;
  // A relative path starts at the command's folder, which is not known yet.
  if (code !== undefined && code !== "ETIMEDOUT" && !/^\.{1,2}[\\/]/.test(program)) {
    throw new Error(
      l10n.t(
        "The shell “{0}” cannot be started ({1}). Correct the setting tokenfold.shell, or --shell.",
        program,
        code,
      ),
    );
  }
  const version = /\d+\.\d+/.exec(stdout ?? "");
  const windowsName = name === "bash" && process.platform === "win32" ? "Git Bash" : name;
  return [name === "pwsh" ? "PowerShell" : windowsName, ...(version ?? [])].join(" ");
}
