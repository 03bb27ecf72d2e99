import { startRig } from "../agent/support/rig.ts";
import type { Reply } from "../support/servers/server.ts";
import { printTable } from "./table.ts";

const SIZES = [5000, 50_000];
const EDITS = 40;
const FILES_IN_FOLDER = 50;

/** The real loop, tools and checkpoints in a workspace of `size` files, driven by a scripted model. */
async function workspaceOf(size: number) {
  const names = Array.from({ length: size }, (_, n) => `src/${Math.floor(n / FILES_IN_FOLDER)}/${n}.ts`);
  let next: Reply | undefined;
  const rig = await startRig({
    checkpoints: true,
    files: Object.fromEntries(names.map((name, n) => [name, `export const value = ${n};\n`])),
    respond() {
      const reply = next ?? { text: "Done." };
      next = undefined;
      return reply;
    },
  });
  /** From the message to the end of the run. */
  async function time(name: string, args: object) {
    next = { calls: [{ name, args }] };
    const start = performance.now();
    await rig.send("Go");
    const { failure, text } = rig.events("result").at(-1)!;
    if (failure) throw new Error(text);
    return performance.now() - start;
  }
  const edit = (n: number) => time("edit_file", { path: names[n], old_string: "value", new_string: "other" });
  // The first run loads the tokenizer.
  await edit(EDITS);
  return { rig, edit, command: () => time("run_command", { command: "true" }), edits: [] as number[] };
}

export async function run(): Promise<void> {
  const workspaces = [];
  for (const size of SIZES) workspaces.push(await workspaceOf(size));
  // Taking turns spreads any other load on the machine over both.
  for (let n = 0; n < EDITS; n++) for (const { edit, edits } of workspaces) edits.push(await edit(n));
  const medians = workspaces.map(({ edits }) => edits.toSorted((a, b) => a - b)[EDITS / 2]);

  const rows = [];
  for (const [index, { rig, command }] of workspaces.entries()) {
    rows.push([`${SIZES[index].toLocaleString("en")} files`, medians[index], await command(), await command()]);
    await rig.close();
  }
  console.log("A run of one call with checkpoints on, in ms");
  printTable(["", "edit (median)", "first command", "next command"], rows);
  console.log(`Ratio for an edit: ${(medians[1] / medians[0]).toFixed(2)}`);
}
