import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startRig } from "../agent/support/rig.ts";
import { filesUnder } from "../changes/support.ts";
import type { Reply } from "../support/servers/server.ts";
import { printTable } from "./table.ts";

const WORKSPACES = [
  { files: 5000, autocrlf: false },
  { files: 50_000, autocrlf: false },
  { files: 50_000, autocrlf: true },
  { files: 50_000, autocrlf: true, replyMs: 2000 },
];
const SAMPLES = 9;
const FILES_IN_FOLDER = 50;
const LINES_IN_FILE = 40;

const findMedian = (times: number[]) => times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)];

/** The real loop, tools and checkpoints in a clean git repository, driven by a scripted model. */
async function measure({ files, autocrlf, replyMs = 0 }: (typeof WORKSPACES)[number]) {
  const names = Array.from({ length: files }, (_, n) => `src/${Math.floor(n / FILES_IN_FOLDER)}/${n}.ts`);
  const ending = autocrlf ? "\r\n" : "\n";
  const text = (n: number) =>
    `export const value = ${n};${ending}${`// A line of comment.${ending}`.repeat(LINES_IN_FILE)}`;
  let next: Reply | undefined;
  const rig = await startRig({
    checkpoints: true,
    files: Object.fromEntries(names.map((name, n) => [name, text(n)])),
    async respond() {
      const reply = next ?? { text: "Done." };
      if (next) await sleep(replyMs);
      next = undefined;
      return reply;
    },
  });
  const git = (...args: string[]) => {
    const start = performance.now();
    const settings = ["user.name=t", "user.email=t@example.com", "gc.auto=0", "core.bigFileThreshold=1"];
    execFileSync("git", [...settings.flatMap((each) => ["-c", each]), ...args], { cwd: rig.project, stdio: "ignore" });
    return performance.now() - start;
  };
  git("init");
  git("config", "core.autocrlf", String(autocrlf));
  git("add", ".");
  git("commit", "-m", "First");
  const status = findMedian(Array.from({ length: SAMPLES }, () => git("status")));

  /** From the reply that holds the call until the call starts, and until its result is there. */
  async function time(name: string, args: object) {
    next = { calls: [{ name, args }] };
    await rig.send("Go");
    const result = rig.events("result").at(-1)!;
    if (result.failure) throw new Error(result.text);
    const { at } = rig.events("reply").at(-2)!;
    return { wait: rig.events("start").at(-1)!.at - at, whole: result.at - at };
  }
  const edits = [];
  for (const path of names.slice(0, SAMPLES)) {
    edits.push((await time("edit_file", { path, old_string: "value", new_string: "other" })).whole);
  }
  // A new session, so that nothing which was read ahead during the edits counts.
  await rig.startNew();
  const first = await time("run_command", { command: "touch first" });
  const second = await time("run_command", { command: "touch second" });
  const stored = filesUnder(join(rig.store.dir, "checkpoints")).reduce((sum, path) => sum + statSync(path).size, 0);
  await rig.close();
  const name = `${files.toLocaleString("en")} files${autocrlf ? ", CRLF" : ""}${replyMs ? `, a reply takes ${replyMs / 1000} s` : ""}`;
  return [
    name,
    findMedian(edits),
    status,
    first.wait,
    (first.wait / (3 * status + 1000)).toFixed(2),
    second.wait,
    stored / 1024,
  ];
}

export async function run(): Promise<void> {
  const rows = [];
  for (const workspace of WORKSPACES) rows.push(await measure(workspace));
  console.log(
    "Checkpoints in a clean git repository, in ms. The aim for the first wait is 3 times git status, plus 1 s.",
  );
  printTable(["", "edit", "git status", "first command waits", "share of the aim", "next waits", "store (KB)"], rows);
}
