import * as l10n from "@vscode/l10n";
import type { FinalCheck } from "../../agent/session/final-check.ts";
import { UsageError } from "../exit-codes.ts";
import { printStatus, startProgress } from "../terminal.ts";
import { printEvent, type RunResult } from "./result.ts";
import type { RunFlags } from "./flags.ts";

const DEFAULT_RETRIES = 3;
const SHOWN_LINES = 20;

/** The check that `--check` asks for. It reports each attempt, and keeps the latest result. */
export class CommandLineCheck implements FinalCheck {
  readonly command: string;
  readonly retries: number;
  result: RunResult["check"] = null;
  readonly #flags: RunFlags;
  #endProgress?: () => void;

  /** Returns undefined if the flags ask for no check. */
  static read(flags: RunFlags): CommandLineCheck | undefined {
    const { check: command, "check-retries": retries } = flags;
    if (command === undefined && retries === undefined) return undefined;
    if (!command?.trim()) throw new UsageError(l10n.t('Give --check a command, as in: --check "npm test"'));
    if (flags.plan) throw new UsageError(l10n.t("Give --plan or --check, not both: a plan changes nothing."));
    if (retries !== undefined && !/^\d+$/.test(retries)) {
      throw new UsageError(l10n.t('--check-retries must be a whole number, not "{0}".', retries));
    }
    return new CommandLineCheck(command, Number(retries ?? DEFAULT_RETRIES), flags);
  }

  private constructor(command: string, retries: number, flags: RunFlags) {
    this.command = command;
    this.retries = retries;
    this.#flags = flags;
  }

  onStart(): void {
    if (this.#flags.quiet) return;
    printStatus(l10n.t("Checking: {0}", this.command));
    this.#endProgress = startProgress(`  ${l10n.t("The check is still running")}`);
  }

  onEnd({ exitCode, output }: { exitCode?: number; output: string }): void {
    this.#endProgress?.();
    this.result = { command: this.command, exitCode: exitCode ?? null, attempts: (this.result?.attempts ?? 0) + 1 };
    if (this.#flags["json-stream"]) printEvent({ type: "check", ...this.result, output });
    if (this.#flags.quiet) return;
    const [status = "", ...lines] = output.trimEnd().split("\n");
    const shown = exitCode === 0 ? [`✓ ${status}`] : [`✗ ${status}`, ...lines.slice(-SHOWN_LINES)];
    printStatus(shown.map((line) => `  ${line}`).join("\n"));
  }
}
