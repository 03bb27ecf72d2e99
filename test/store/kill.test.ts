import fc from "fast-check";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, it, onTestFinished } from "vitest";
import { listSpans } from "../../src/changes/spans.ts";
import type { Event } from "../../src/conversation/events.ts";
import { Store } from "../../src/conversation/store.ts";
import { planRestore } from "../../src/changes/timeline.ts";
import { Checkpoints } from "../../src/changes/store/checkpoints.ts";
import { call, calling, command, inTurn, read, textsOf, until, write } from "../agent/support/helpers.ts";
import { scratchFolders } from "../agent/support/rig.ts";
import { ASSETS, SHORT_RUN_FLAGS } from "../support/assets.ts";
import { startChatServer } from "../support/servers/chat.ts";
import { bundle } from "./support.ts";

const KILLS = Number(process.env.KILL_RUNS ?? 6);
const STEPS = 6;

/** So long after the program's so-manyth line of output. */
interface Moment {
  line: number;
  ms: number;
}

/** Large enough to take several writes, and changed at its start by each step. */
const counter = (step: number) => `step ${step}\n${`${"-".repeat(999)}\n`.repeat(600)}end\n`;
const note = (step: number) => `第 ${step} 步\n`.repeat(5);
const stepIn = (project: string) => Number(/\d+/.exec(readFileSync(join(project, "counter"), "utf8"))?.[0]);

/** The scripted model counts on from what is on disk, as a real one would after an interrupted call. */
function nextReply(project: string) {
  const step = stepIn(project);
  if (step === STEPS) return { text: "Done." };
  const edit = call("edit_file", { path: "counter", old_string: `step ${step}`, new_string: `step ${step + 1}` });
  return calling(write(`note-${step}`, note(step)), edit, read(`note-${step}`));
}

async function live(args: string[], moment?: Moment) {
  const child = spawn(process.execPath, [...SHORT_RUN_FLAGS, ...args], { stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  let timer: NodeJS.Timeout | undefined;
  child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
    output += chunk;
    if (moment && output.split("\n").length > moment.line) timer ??= setTimeout(() => child.kill("SIGKILL"), moment.ms);
  });
  const [errors, [code, signal]] = await Promise.all([text(child.stderr), once(child, "close")]);
  clearTimeout(timer);
  if (!signal) expect(code, errors).toBe(0);
  const lines = output.split("\n").slice(1, -1);
  return { wasKilled: signal === "SIGKILL", acknowledged: lines.map((line): Event => JSON.parse(line)) };
}

function expectWholeFiles(project: string) {
  expect(readFileSync(join(project, "counter"), "utf8") === counter(stepIn(project)), "the counter is whole").toBe(
    true,
  );
  for (const name of readdirSync(project).filter((each) => each.startsWith("note-"))) {
    expect(readFileSync(join(project, name), "utf8")).toBe(note(Number(name.slice("note-".length))));
  }
}

/** Kills one run at each of the next moments, resuming it each time, until it ends by itself. */
async function expectToSurvive(program: string, moments: Moment[]) {
  const { scratch, project, storeDir } = scratchFolders({ counter: counter(0) });
  const server = await startChatServer({ respond: () => nextReply(project) });
  try {
    const acknowledged: Event[] = [];
    let events: Event[] = [];
    for (let wasKilled = true; wasKilled;) {
      const life = await live([program, storeDir, project, ASSETS, server.url], moments[0]);
      ({ wasKilled } = life);
      if (wasKilled) moments.shift();
      acknowledged.push(...life.acknowledged);
      const store = new Store(storeDir);
      const [saved] = await store.list();
      events = saved ? (await store.read(saved.id)).events : [];
      expect(acknowledged.map(({ id }) => events[id])).toEqual(acknowledged);
      expectWholeFiles(project);
    }
    expect(server.refusals).toEqual([]);
    expect([stepIn(project), events.at(-1)]).toMatchObject([STEPS, { type: "stop", reason: "done" }]);
    expect(events.filter(({ type }) => type === "user")).toHaveLength(1);

    const checkpoints = new Checkpoints({ roots: [project], storeDir, assets: ASSETS });
    const { steps } = await planRestore(checkpoints, listSpans(events), 0);
    for (const step of steps.filter(({ isPartial }) => !isPartial)) await checkpoints.files.take(step);
    expect([readdirSync(project), stepIn(project)]).toEqual([["counter"], 0]);
  } finally {
    await server.close();
    rmSync(scratch, { recursive: true, force: true });
  }
}

describe("Lost history: a process that is killed", () => {
  const timeout = 120_000 + KILLS * 30_000;

  it(`loses no event, tears no file and resumes, at ${KILLS} moments`, { timeout }, async () => {
    const program = await bundle('import "./test/store/killed-run.ts";');
    const moment = fc.record({ line: fc.integer({ min: 1, max: 16 }), ms: fc.nat(30) });
    const moments = fc.sample(fc.noBias(moment), { seed: 5, numRuns: KILLS });
    while (moments.length > 0) {
      await expectToSurvive(program, moments);
      if (process.env.KILL_RUNS) console.log(`${KILLS - moments.length} kills`);
    }
  });
});

describe("a process that is killed during a command", () => {
  it.skipIf(process.platform !== "linux")("ends the command on resuming, and says which calls never ran", async () => {
    const program = await bundle('import "./test/store/killed-run.ts";');
    const { scratch, project, storeDir } = scratchFolders();
    const lasting = "echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 600";
    const server = await startChatServer({ respond: inTurn(calling(command(lasting), write("later", ""))) });
    onTestFinished(() => server.close().then(() => rmSync(scratch, { recursive: true, force: true })));
    const args = [program, storeDir, project, ASSETS, server.url];
    const host = spawn(process.execPath, [...SHORT_RUN_FLAGS, ...args], { stdio: "ignore" });
    await until(() => existsSync(join(project, "pid")));
    host.kill("SIGKILL");
    await once(host, "exit");
    const stat = `/proc/${Number(readFileSync(join(project, "pid"), "utf8"))}/stat`;
    const isAlive = () => existsSync(stat) && !readFileSync(stat, "utf8").includes(") Z ");
    expect(isAlive(), "the command outlives its host").toBe(true);

    const { acknowledged } = await live(args);
    expect(isAlive(), "the command outlives the resumed run").toBe(false);
    expect(textsOf(server.requests.at(-1)).slice(-2)).toEqual([
      "Interrupted, effects unknown. It is no longer running.",
      "Not run: Tokenfold was closed first.",
    ]);
    expect(acknowledged.find(({ type }) => type === "stop")).toMatchObject({ text: expect.stringContaining(lasting) });
    expect(acknowledged.filter(({ type }) => type === "change")).toMatchObject([{ certain: false }]);
  });
});
