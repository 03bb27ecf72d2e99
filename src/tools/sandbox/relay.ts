// The first program inside a sandbox on Linux. It runs the command, and forwards connections between the sandbox's
// localhost and the machine's.
import { spawn } from "node:child_process";
import { readdirSync, writeSync } from "node:fs";
import { constants } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import type { Launch } from "../commands/launch.ts";
import { LoopbackBridge, type LoopbackMessage } from "./loopback.ts";

/** After the command ends, the processes that it left get this many polls to end too. */
const MOST_POLLS = 10;
const POLL_MS = 20;

export interface RelayMessage extends LoopbackMessage {
  run?: Pick<Launch, "program" | "args" | "env" | "cwd">;
}

const loopback = new LoopbackBridge((message, socket) => process.send?.(message, socket, undefined, () => {}));

// The command gets the signal too, and the sandbox must last while it cleans up.
process.on("SIGTERM", () => {});
process.on("message", (message: RelayMessage, socket) => {
  loopback.receive(message, socket);
  // The command starts on the next turn of the event loop, when the ports from the previous message are listening.
  if (message.run) setImmediate(run, message.run);
});

function run({ program, args, env, cwd }: NonNullable<RelayMessage["run"]>): void {
  spawn(program, args, { env, cwd, stdio: "inherit" })
    .on("error", (error) => {
      writeSync(2, `${error.message}\n`);
      process.exit(127);
    })
    .on("exit", (code, signal) => void end(signal ? 128 + constants.signals[signal] : (code ?? 1)));
  void loopback.offer();
}

async function end(code: number): Promise<void> {
  // Two processes always run: bubblewrap's first one, and this one.
  const hasLeftovers = (): boolean => readdirSync("/proc").filter((name) => /^\d+$/.test(name)).length > 2;
  // The first wait also lets a last connection be handed over.
  let polls = 0;
  do await delay(POLL_MS);
  while (hasLeftovers() && ++polls < MOST_POLLS);
  if (hasLeftovers())
    writeSync(2, '[Sandbox: what this left running was ended. For a server use background "start".]\n');
  process.exit(code);
}
