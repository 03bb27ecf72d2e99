// Installs and starts the programs of the live suite. All of them listen on loopback only.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, openSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { onPath } from "../../scripts/programs.mjs";

const CACHE = join(homedir(), ".cache", "tokenfold");

export interface Running {
  /** Its origin. */
  url: string;
  version: string;
  stop(): void;
}

export function run(program: string, args: string[], env?: NodeJS.ProcessEnv): string {
  const options = { encoding: "utf8", env: { ...process.env, ...env } } as const;
  return execFileSync(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] }).trim();
}

export function fromConda(name: string, program: string): string {
  const path = join(CACHE, name, "bin", program);
  if (existsSync(path)) return path;
  const conda = onPath("micromamba", "mamba", "conda");
  if (!conda) throw new Error(`${name} is installed with micromamba (https://mamba.readthedocs.io), which is missing.`);
  run(conda, ["create", "-y", "-q", "-p", join(CACHE, name), "-c", "conda-forge", `${name}=*=cpu*`]);
  return path;
}

/** Returns the environment's folder. `program` shows that the packages are there. */
export function fromPip(name: string, program: string, packages: string[]): string {
  const home = join(CACHE, name);
  if (existsSync(join(home, "bin", program))) return home;
  const python = onPath("python3");
  if (!python) throw new Error(`${name} is installed with Python 3, which is missing.`);
  run(python, ["-m", "venv", home]);
  run(join(home, "bin", "pip"), ["install", "-q", "--disable-pip-version-check", ...packages]);
  return home;
}

export function smallModel(size: "135M" | "1.7B"): string {
  const home = fromPip("live-model", "gguf-dump", ["huggingface_hub", "gguf", "safetensors", "ml_dtypes"]);
  return run(join(home, "bin", "python"), ["test/live/fetch-model.py", home, size]);
}

export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** Resolves once `health` answers, with a way to end the program. It ends with this process at the latest. */
export async function serve(
  program: string,
  args: string[],
  { health, log, env }: { health: string; log: string; env?: NodeJS.ProcessEnv },
) {
  const output = openSync(log, "w");
  const server = spawn(program, args, { env: { ...process.env, ...env }, stdio: ["ignore", output, output] });
  const stop = () => void server.kill();
  process.on("exit", stop);
  while (!(await fetch(health).catch(() => undefined))?.ok) {
    if (server.exitCode !== null || server.signalCode) throw new Error(`${program} ended. See ${log}.`);
    await sleep(200);
  }
  return stop;
}
