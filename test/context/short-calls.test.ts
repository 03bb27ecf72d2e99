import fc from "fast-check";
import { spawnSync } from "node:child_process";
import { expect, it } from "vitest";
import { type ArgumentsToShorten, shortenArguments } from "../../src/context/fold/calls.ts";
import { lines } from "../trim/support.ts";

const short = (bulk: ArgumentsToShorten, name: string, args: object) =>
  JSON.parse(shortenArguments(bulk, { type: "call", id: "c", name, arguments: JSON.stringify(args) }));
const shortCommand = (command: string): string => short("all", "run_command", { command }).command;

it("keeps every edit's anchor, and a line of each side that shows its change", () => {
  const edits = [
    { path: "a.py", old_string: "def f():\n  a = 1\n  b = 2", new_string: "def f():\n  a = 3\n  b = 4" },
    { symbol: "total", old_string: "a -", through: "b", new_string: "a + b\nreturn" },
    { path: "b.py", after: "$", new_string: "\ndef g():\n  pass" },
  ];
  expect(short("replaced", "edit_file", { edits }).edits).toEqual([
    { ...edits[0], old_string: "  a = 1" },
    edits[1],
    edits[2],
  ]);
  expect(short("all", "edit_file", { edits }).edits).toEqual([
    { path: "a.py", old_string: "  a = 1", new_string: "  a = 3" },
    { ...edits[1], new_string: "a + b" },
    { ...edits[2], new_string: "def g():" },
  ]);
});

it("shortens a list of edits that came as a string in its mended form", () => {
  const edit = { path: "a.py", old_string: "a = 1", new_string: "a = 2" };
  const edits = JSON.stringify([{ ...edit, new_string: `a = 2\n${lines(90, (n) => `b${n} = 0`)}` }]);
  expect(short("all", "edit_file", { edits })).toMatchObject({ edits: [edit] });
});

it("never drops a field, empties a text or invents one", () => {
  const text = fc.array(fc.constantFrom("a", "  b()", "", "c = 1"), { minLength: 1 }).map((some) => some.join("\n"));
  const edit = fc.record({ path: fc.constant("a.ts"), old_string: text, new_string: text, content: text });
  fc.assert(
    fc.property(edit, fc.constantFrom<ArgumentsToShorten>("replaced", "all"), (args, bulk) => {
      const shortened = short(bulk, "edit_file", args);
      for (const [field, value] of Object.entries(args)) {
        expect(value).toContain(shortened[field]);
        if (value !== "") expect(shortened[field], field).not.toBe("");
      }
    }),
    { seed: 3 },
  );
});

it("ends a long command after a whole step, or else after a whole word", () => {
  const files = Array.from({ length: 30 }, (_, n) => `build/part-${n}.o`);
  expect(shortCommand(`make 2>&1 && rm ${files.join(" ")}`)).toBe("make 2>&1");
  expect(shortCommand(`rm ${files.join(" ")}`)).toBe(`rm ${files.slice(0, 13).join(" ")}`);
});

const SCRIPT = lines(40, (n) => `print(total(${n}))`);

it.each([
  [`cat > p.py <<'EOF'\n${SCRIPT}\nEOF\npython p.py`, "cat > p.py <<'EOF'\nprint(total(1))\nEOF\npython p.py"],
  [`python -c "\n${SCRIPT}\n" && pytest -q`, 'python -c "print(total(1))" && pytest -q'],
  [`git commit -m "$(cat <<'EOF'\nRound once\n${SCRIPT}\nEOF\n)"`, `git commit -m "$(cat <<'EOF'\nRound once\nEOF\n)"`],
])("leaves a command with a script in it valid (%#)", (command, expected) => {
  expect(shortCommand(command)).toBe(expected);
  if (process.platform !== "win32") expect(spawnSync("sh", ["-n", "-c", expected]).status).toBe(0);
});
