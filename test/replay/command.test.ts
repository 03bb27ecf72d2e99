import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { code } from "../context/driver.ts";
import { lines } from "../trim/support.ts";
import { runTokenfold } from "../support/command-line.ts";

const folder = mkdtempSync(join(tmpdir(), "tokenfold-replay-"));
afterAll(() => rmSync(folder, { recursive: true }));

const numbered = (text: string) =>
  text
    .split("\n")
    .map((line, at) => `${String(at + 1).padStart(6)}→${line}`)
    .join("\n");

function turn(n: number) {
  const [name, args, content] =
    n % 2 === 0
      ? ["Read", { file_path: `/project/module${n}.ts` }, numbered(code(`module${n}`, 80))]
      : ["Bash", { command: "node import" }, lines(n > 5 && n % 4 === 1 ? 4000 : 100, (row) => `row ${row} imported`)];
  const call = { id: `call_${n}`, type: "function", function: { name, arguments: JSON.stringify(args) } };
  return [
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "tool", tool_call_id: call.id, content },
  ];
}

const TASK = { role: "user", content: "Tidy the modules" };
const recorded = (turns: number) => [TASK, ...Array.from({ length: turns }, (_, n) => turn(n)).flat()];
const tokenfold = (...args: string[]) => runTokenfold(args, { cwd: folder });

async function replayed(turns: number, ...flags: string[]) {
  writeFileSync(join(folder, "run.json"), JSON.stringify({ messages: recorded(turns) }));
  const { stdout } = await tokenfold("replay", "run.json", "--requests", "out.jsonl", "--json", ...flags);
  const written = readFileSync(join(folder, "out.jsonl"), "utf8").trimEnd().split("\n");
  return { report: JSON.parse(stdout), requests: written.map((line) => JSON.parse(line)) };
}

describe("tokenfold replay", () => {
  it("sends the recorded history under preset off, less the other agent's line numbers", async () => {
    const { report, requests } = await replayed(6, "--preset", "off");
    const plain = (text: string) => expect.stringContaining(text.replaceAll(/^ +\d+→/gm, ""));
    expect(requests.at(-1).messages).toMatchObject(
      recorded(5).map(({ content, ...rest }) => (content ? { content: plain(content), ...rest } : rest)),
    );
    expect(report).toMatchObject({ toolCalls: 6, calls: 6, folds: 0, totalTokens: report.baselineTokens });
  });

  it("writes a request per reply, none of which depends on later messages", async () => {
    const [{ report, requests }, shorter] = [await replayed(40), await replayed(25)];
    expect(requests).toHaveLength(40);
    expect(requests.slice(0, 25)).toEqual(shorter.requests);
    expect(report.folds).toBeGreaterThan(0);
    const saved = Object.values<{ tokens: number }>(report.savedBy).reduce((sum, { tokens }) => sum + tokens, 0);
    expect(saved).toBe(report.baselineTokens - report.totalTokens);
    expect(saved).toBeGreaterThan(report.totalTokens);
  });

  it("marks each summary request, and goes on with a stand-in", async () => {
    const { requests } = await replayed(20, "--context-window", "8000", "--disable", "stubs");
    const at = requests.findIndex(({ summaryTokens }) => summaryTokens === 500);
    expect(requests[at + 1].messages.slice(0, 2)).toMatchObject([
      TASK,
      { role: "user", content: expect.stringContaining("A model would write its summary here.") },
    ]);
  });

  it("names the cause for a missing log, and never writes over the log or an earlier result", async () => {
    writeFileSync(join(folder, "kept.json"), JSON.stringify(recorded(1)));
    const missing = await tokenfold("replay", "absent.json", "--requests", "kept.json");
    const same = await tokenfold("replay", "kept.json", "--requests", "./kept.json");
    expect(missing).toMatchObject({ exitCode: 1, stdout: "", stderr: expect.stringContaining("absent.json") });
    expect(same).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("names the log itself") });
    expect(JSON.parse(readFileSync(join(folder, "kept.json"), "utf8"))).toEqual(recorded(1));
  });
});
