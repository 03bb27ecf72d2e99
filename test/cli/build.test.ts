import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { calling, inTurn, write } from "../agent/support/helpers.ts";
import { spawnTokenfold } from "../support/command-line.ts";
import { commandLine } from "./support.ts";

const OTHER_LOG = [
  { role: "user", content: "Hello" },
  { role: "assistant", content: "Hello." },
];

// `run`, `acp`, `check` and `compare` have their own tests as processes.
it.each([
  [["list"], "Write it"],
  [["changes"], "a.txt"],
  [["diff"], "+++ b/a.txt"],
  [["undo"], "Deleted a.txt"],
  [["export"], '"model":"m"'],
  [["report"], "</html>"],
  [["rights", "--json"], "[]"],
  [["replay", "../log.json", "--json"], '"toolCalls":0'],
])("%j works from the build, and its process ends by itself", async (args, printed) => {
  const cli = await commandLine(inTurn(calling(write("a.txt", "x"))));
  await cli.start("Write it", "--yes");
  writeFileSync(join(cli.scratch, "log.json"), JSON.stringify(OTHER_LOG));
  const ended = await spawnTokenfold(args, { cwd: cli.project, env: { TOKENFOLD_STORE: cli.storeDir } });
  expect(ended).toMatchObject({ exitCode: 0, stdout: expect.stringContaining(printed) });
});
