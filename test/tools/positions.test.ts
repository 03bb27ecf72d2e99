import { expect, it } from "vitest";
import { findNameColumn } from "../../src/text.ts";
import { listDifferences } from "../../src/tools/commands/differences.ts";

it.each([
  "public Color |Color { get; }",
  "List<Color> |Color() {",
  "func (c *Color) |Color() *Color {",
  "class |Color extends base.Color {",
  "const |Color: Color = makeColor();",
])("renames the definition in %s, and not a type of the same name", (marked) => {
  expect(findNameColumn(marked.replace("|", ""), "Color")).toBe(marked.indexOf("|"));
});

it.each([
  ["src/a.ts(3,1): error", "src/a.ts(9,1): error", 0],
  ['File "a.py", line 3', 'File "a.py", line 9', 0],
  ["at f (a.mjs:3:1)", "at f (a.mjs:9:1)", 0],
  ["http://example.com:80/", "http://example.com:8080/", 1],
  ["Math.max(1,2)", "Math.max(1,3)", 1],
])("overlooks only a moved line between the outputs %s and %s", (before, after, count) => {
  expect(listDifferences([before], [after], false)).toHaveLength(count);
});
