import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, openSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { asksForSummary } from "../agent/support/demo.ts";
import { onPath } from "../../scripts/programs.mjs";

/** Any read of one of the sample's sources, in llama.cpp's grammar notation. */
const READ_CALL = String.raw`root ::= "{\"name\":\"read_file\",\"arguments\":{\"path\":\"src/" ("checkout" | "rates" | "refunds") ".js\"}}"`;

const CACHE = join(homedir(), ".cache", "tokenfold");

function run(program: string, ...args: string[]): string {
  return execFileSync(program, args, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }).trim();
}

function ensureLlamaServer(): string {
  const home = join(CACHE, "llama.cpp");
  const program = join(home, "bin", "llama-server");
  if (existsSync(program)) return program;
  const conda = onPath("micromamba", "mamba", "conda");
  if (!conda)
    throw new Error("llama.cpp is installed with micromamba (https://mamba.readthedocs.io), which is missing.");
  run(conda, "create", "-y", "-q", "-p", home, "-c", "conda-forge", "llama.cpp=*=cpu*");
  return program;
}

function ensureModel(): string {
  const home = join(CACHE, "live-model");
  const python = onPath("python3");
  if (!python) throw new Error("The model is fetched with Python 3, which is missing.");
  if (!existsSync(home)) run(python, "-m", "venv", home);
  run(
    join(home, "bin", "pip"),
    "install",
    "-q",
    "--disable-pip-version-check",
    "huggingface_hub",
    "gguf",
    "safetensors",
    "ml_dtypes",
  );
  return run(join(home, "bin", "python"), "test/live/fetch-model.py", home);
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/**
 * A very small model calls no tool unasked, and `tool_choice: "required"` lets it talk first without end. So a grammar
 * makes its first reply to each user message a call, which it writes as text.
 */
export function withForcedCall(body: any): unknown {
  const mustCall = body.messages.at(-1).role === "user" && !asksForSummary(body);
  return { ...body, tool_choice: "none", grammar: mustCall ? READ_CALL : undefined };
}

/** Installs what is missing, and serves a small model on loopback. */
export async function startLlama(contextWindow: number, log: string) {
  const [program, file, port] = [ensureLlamaServer(), ensureModel(), await freePort()];
  const template = file.includes("SmolLM2")
    ? ["--chat-template-file", "test/live/tools.jinja"]
    : ["--reasoning-budget", "0"];
  const args = [
    "-m",
    file,
    "--host",
    "127.0.0.1",
    "--port",
    `${port}`,
    "-c",
    `${contextWindow}`,
    "-np",
    "1",
    "--temp",
    "0",
  ];
  const output = openSync(log, "w");
  const server = spawn(program, [...args, "--jinja", ...template], { stdio: ["ignore", output, output] });
  process.on("exit", () => server.kill());
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null || server.signalCode) throw new Error(`llama-server ended. See ${log}.`);
    await sleep(200);
  }
  return { url: `${url}/v1`, model: basename(file, ".gguf"), stop: () => server.kill() };
}
