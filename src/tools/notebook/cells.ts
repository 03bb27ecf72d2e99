// A Jupyter notebook as the model sees it: its cells' text, and their outputs in brief.
import stripAnsi from "strip-ansi";
import { z } from "zod";
import type { Definition } from "../../context/index.ts";
import { clip, countLines } from "../../text.ts";
import { parseJson } from "../../json.ts";

const OUTPUT = { lines: 6, width: 200 };

const text = z.union([z.string(), z.array(z.string()).transform((lines) => lines.join(""))]);
const output = z.object({
  text: text.optional(),
  ename: z.string().optional(),
  evalue: z.string().optional(),
  data: z.record(z.string(), z.unknown()).optional(),
});
const cell = z.object({
  id: z.string().optional(),
  cell_type: z.string(),
  source: text,
  outputs: z.array(output).default([]),
});
const notebook = z.object({ cells: z.array(cell) });

export type NotebookCell = z.infer<typeof cell>;

export function isNotebook(path: string): boolean {
  return /\.ipynb$/i.test(path);
}

/** Undefined for a damaged notebook, which is then read and edited as the text that it is. */
export function parseCells(json: string): NotebookCell[] | undefined {
  return notebook.safeParse(parseJson(json)).data?.cells;
}

/** Returns the text that `read_file` shows. Only a notebook differs: each cell becomes a definition named `cell N`. */
export function renderForReading(path: string, fileText: string): { text: string; definitions?: Definition[] } {
  const cells = isNotebook(path) ? parseCells(fileText) : undefined;
  if (!cells) return { text: fileText };
  let line = 1;
  const views = cells.map(({ cell_type: type, source, outputs }, index) => {
    const name = `cell ${index + 1}`;
    const view = `${[`[${name}: ${type}]`, source, ...outputs.map(summariseOutput)].join("\n")}\n`;
    const start = line;
    line += countLines(view);
    const definition: Definition = { name, owners: [], depth: 0, kind: "section", start, line: start, end: line - 1 };
    return { view, definition };
  });
  return { text: views.map(({ view }) => view).join(""), definitions: views.map(({ definition }) => definition) };
}

function summariseOutput({ text: printed, ename, evalue, data = {} }: NotebookCell["outputs"][number]): string {
  const shown = ename ? `${ename}: ${evalue}` : (printed ?? text.safeParse(data["text/plain"]).data ?? "");
  const lines = stripAnsi(shown).trimEnd().split("\n");
  const facts = Object.keys(data).filter((type) => type.startsWith("image/"));
  if (lines.length > OUTPUT.lines) facts.push(`first ${OUTPUT.lines} of ${lines.length} lines`);
  const heading = `[${["output", ...facts].join(", ")}]`;
  return [heading, ...lines.slice(0, OUTPUT.lines).map((line) => clip(line, OUTPUT.width))].join("\n").trimEnd();
}
