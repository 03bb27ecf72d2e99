// The language server is a stand-in here. The editor's journeys rename through the real one for TypeScript.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { diskFiles } from "../../src/files/disk.ts";
import { call, calling, inTurn, rigFor, toolNames } from "../agent/support/helpers.ts";

const FILES = {
  "cart.js": "export function total() {}\nexport class Sheet {\n  total() {}\n}\n",
  "pay.js": "// 总计\r\nimport { total } from './cart.js';\r\nconst 价 = total() + total();\r\n",
};
const at = (line, character) => ({ start: { line, character }, end: { line, character: character + 5 } });
const PLACES = { "cart.js": [at(0, 16)], "pay.js": [at(2, 20), at(1, 9), at(2, 10)] };

async function rename(args = {}, { places = PLACES, files = {}, ...options } = {}) {
  const planRename = async (path, _definition, newText) => {
    if (!places) throw new Error("No language server answered.");
    return new Map(
      Object.entries(places).map(([name, own]) => [join(dirname(path), name), own.map((one) => ({ ...one, newText }))]),
    );
  };
  const rig = await rigFor({
    files: { ...FILES, ...files },
    editor: () => ({ ...diskFiles, planRename }),
    respond: inTurn(calling(call("rename", { path: "cart.js", symbol: "total", to: "sum", ...args }))),
    ...options,
  });
  await rig.send("Rename it.");
  const disk = Object.fromEntries(
    Object.keys(FILES).map((name) => [name, readFileSync(join(rig.project, name), "utf8")]),
  );
  return { rig, disk, result: rig.events("result")[0] };
}

it("changes the places that the server names after one approval, and says where the name remains", async () => {
  const { rig, disk, result } = await rename({}, { rights: { approvals: "ask" }, answer: () => ({ allow: true }) });
  expect(disk).toEqual({
    "cart.js": FILES["cart.js"].replace("total", "sum"),
    "pay.js": FILES["pay.js"].replaceAll("total", "sum"),
  });
  expect(rig.asked).toMatchObject([{ kind: "edit", files: [{ path: "cart.js" }, { path: "pay.js" }] }]);
  expect(result.text).toMatch(/total still stands here:\ncart.js:3: total\(\) \{\}$/);
});

it.each([
  ["the server holds an older text", {}, { places: { ...PLACES, "pay.js": [at(0, 0)] } }, "do not fit pay.js"],
  ["no server answers", {}, { places: null }, "No language server answered. Use search"],
  ["the name is not defined", { symbol: "absent" }, {}, "does not define absent"],
  ["a file is excluded", {}, { files: { ".tokenfoldignore": "pay.js" } }, "pay.js"],
  ["the user rejects it", {}, { rights: { approvals: "ask" } }, "cart.js, pay.js"],
])("changes nothing where %s", async (_, args, options, cause) => {
  const { disk, result } = await rename(args, options);
  expect(result).toMatchObject({ failure: expect.any(String), text: expect.stringContaining(cause) });
  expect(disk).toEqual(FILES);
});

it("obeys a hook that guards a file which the call does not name", async () => {
  const hooks = [{ type: "command", command: "echo Guarded >&2; exit 2", if: "Edit(pay.js)" }];
  const settings = JSON.stringify({ hooks: { PreToolUse: [{ matcher: "Edit", hooks }] } });
  const answer = ({ choices }) => ({ allow: true, answer: choices?.[0] });
  const { disk, result } = await rename({}, { files: { ".claude/settings.json": settings }, answer });
  expect(result).toMatchObject({ failure: "denied", text: expect.stringContaining("Guarded") });
  expect(disk).toEqual(FILES);
});

it("is not offered without an editor", async () => {
  const rig = await rigFor({ respond: inTurn() });
  await rig.send("Hello.");
  expect(toolNames(rig.server.requests[0])).not.toContain("rename");
});
