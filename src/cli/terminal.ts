import { createInterface } from "node:readline/promises";
import { EXIT_CODES } from "./exit-codes.ts";

const PROGRESS_SECONDS = 10;
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Control characters but tab and newline, and the marks that reorder text. */
const CONTROL_CHARS = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Escapes the characters that could move the cursor, hide text or send commands to the terminal. */
export function escapeControls(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(CONTROL_CHARS, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Prints to standard error, because standard output is reserved for the result. */
export function printStatus(text: string): void {
  process.stderr.write(`${escapeControls(text)}\n`);
}

export function printError(text: string): void {
  printStatus(`tokenfold: ${text}`);
}

/** Prints the activity at intervals, to show that long work is still alive. Returns a function that stops this. */
export function startProgress(activity: string): () => void {
  const startedAt = Date.now();
  const report = (): void => printStatus(`${activity} (${Math.round((Date.now() - startedAt) / 1000)} s)`);
  const timer = setInterval(report, PROGRESS_SECONDS * 1000).unref();
  return () => clearInterval(timer);
}

export function withProgress<T>(activity: string, work: () => Promise<T>): Promise<T> {
  return work().finally(startProgress(activity));
}

/**
 * The first Ctrl-C or request to terminate aborts the signal, so that `work` can end in order. A second exits at once.
 */
export async function whileStoppable<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const stop = (): void => (controller.signal.aborted ? process.exit(EXIT_CODES.stopped) : controller.abort());
  for (const name of STOP_SIGNALS) process.on(name, stop);
  try {
    return await work(controller.signal);
  } finally {
    for (const name of STOP_SIGNALS) process.off(name, stop);
  }
}

/** YYYY-MM-DD HH:MM, which is how Sweden writes local time. */
export function formatLocalTime(at: number): string {
  return new Date(at).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
}

/** Asks a question outside a run, and returns the trimmed answer. */
export async function askOnTerminal(question: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  return (await lines.question(`${question} `).finally(() => lines.close())).trim();
}
