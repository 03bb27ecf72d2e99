import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { scratchFolders } from "../agent/support/rig.ts";
import { runTokenfold, spawnTokenfold } from "../support/command-line.ts";
import { startChatServer } from "../support/servers/chat.ts";
import type { ServerOptions } from "../support/servers/server.ts";

export const PRICES = ["--price-input", "2", "--price-output", "8"];

/** The command line in a scratch project, against a scripted model on loopback. */
export async function commandLine(
  respond: ServerOptions["respond"],
  files?: Record<string, string>,
  routes?: ServerOptions["routes"],
) {
  const { scratch, project, storeDir } = scratchFolders(files);
  const server = await startChatServer({ respond, routes });
  onTestFinished(async () => {
    await server.close();
    rmSync(scratch, { recursive: true, force: true });
    expect(server.refusals).toEqual([]);
  });
  const endpoint = ["--provider", "openai-compatible", "--base-url", server.url];
  const model = [...endpoint, "--model", "m", "--context-window", "32000"];
  const common = ["run", ...model, "--cwd", project, "--store", storeDir];
  const start = (...args: string[]) => runTokenfold([...common, ...args]);
  const json = async (...args: string[]) => {
    const { stdout, exitCode } = await start("--json", ...args);
    return { ...JSON.parse(stdout), exitCode };
  };
  /** Runs a command on the stored conversations, from the project's folder. */
  const stored = (...args: string[]) => runTokenfold([...args, "--store", storeDir], { cwd: project });
  return {
    scratch,
    project,
    storeDir,
    server,
    model,
    common,
    start,
    /** Starts a run as a process of its own. */
    spawn: (...args: string[]) => spawnTokenfold([...common, ...args]),
    json,
    stored,
    latestId: async () => JSON.parse((await stored("list", "--json")).stdout)[0].id,
    has: (path: string) => existsSync(join(project, path)),
    read: (path: string) => readFileSync(join(project, path), "utf8"),
  };
}

export type CommandLine = Awaited<ReturnType<typeof commandLine>>;
