import { ndJsonStream } from "@agentclientprotocol/sdk/unstable";
import * as l10n from "@vscode/l10n";
import { Readable, Writable } from "node:stream";
import { serveAcp } from "../acp/server.ts";
import type { ModelSettings } from "../agent/settings.ts";
import { unlessAborted } from "../waiting.ts";
import { Store } from "../conversation/store.ts";
import { LIMITS } from "../limits.ts";
import { fillHeaders } from "../models/endpoint/headers.ts";
import { readEnvironmentKey } from "../models/providers.ts";
import { createHeadlessHost } from "../wiring/session.ts";
import { EXIT_CODES, UsageError } from "./exit-codes.ts";
import { resolveWorkspaceFolder } from "./run/input.ts";
import { parseFlags } from "./run/flags.ts";
import { checkSettings, readFlagSettings } from "./run/settings.ts";
import { whileStoppable } from "./terminal.ts";

/** Flags of `run` that `acp` refuses, because the client supplies the task and the conversation. */
const TASK_FLAGS = ["resume", "continue", "attach", "image", "check"] as const;

export async function serveEditors(args: string[], assets: string): Promise<number> {
  const { values: flags, positionals } = parseFlags(args);
  if (flags.help) {
    console.log(
      l10n.t(
        "Usage: tokenfold acp [options]\n\nSpeaks the Agent Client Protocol on standard input and output, for Zed, JetBrains, Neovim or Harbor.\nIt takes the options of tokenfold run, except {0}.",
        TASK_FLAGS.map((name) => `--${name}`).join(", "),
      ),
    );
    return EXIT_CODES.done;
  }
  const misplaced = positionals[0] ?? TASK_FLAGS.flatMap((name) => (flags[name] ? `--${name}` : []))[0];
  if (misplaced !== undefined) {
    throw new UsageError(l10n.t("The client gives the task and picks the conversation. Leave out {0}.", misplaced));
  }
  const settings = readFlagSettings(flags, process.env);
  await checkSettings(settings);
  let models: Promise<string[]> | undefined;
  const options = {
    ...createHeadlessHost(new Store(flags.store), assets),
    settings,
    listModels: () => (models ??= listModelNames(settings.model)),
    folders: flags.cwd?.map(resolveWorkspaceFolder) ?? [],
    pins: flags.pin ?? [],
    startsInPlanMode: flags.plan ?? false,
    checkpoints: !flags["no-checkpoints"],
  };
  const stream = ndJsonStream(
    Writable.toWeb(process.stdout),
    Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>,
    { maxMessageBytes: LIMITS.acpMessageBytes },
  );
  await whileStoppable((signal) => serveAcp(stream, options, signal));
  return EXIT_CODES.done;
}

/** Many endpoints list no models. The flags' own model is then the only choice. */
async function listModelNames(model: ModelSettings): Promise<string[]> {
  try {
    const { listModels } = await import("../models/connect.ts");
    const access = {
      key: readEnvironmentKey(model, process.env),
      headers: await fillHeaders(model.headers, process.env),
    };
    const listed = await unlessAborted(listModels(model, access), AbortSignal.timeout(LIMITS.acpLookupSeconds * 1000));
    return listed.map(({ id }) => id);
  } catch {
    return [];
  }
}
