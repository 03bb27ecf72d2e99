import { z } from "zod";
import { type Tool, ToolError } from "../agent/calls/tool.ts";
import { TOOL } from "../conversation/tool-names.ts";
import { LIMITS } from "../limits.ts";
import { formatExcerpts, cutExcerpt, formatExcerpt } from "./read/excerpt.ts";
import { type ReadDependencies, ReadCollector } from "./read/reading.ts";
import { parseRange, parseTarget, rangeBetween, type ReadTarget } from "./read/targets.ts";

/** Every form that is accepted. The model is shown only the fields that `shown` picks below. */
const schema = z.object({
  path: z.string().optional().describe("The file, relative to the workspace or absolute."),
  offset: z.number().optional().describe("The first line to read, counting from 1."),
  limit: z.number().optional().describe("How many lines to read."),
  end_line: z.number().optional(),
  symbol: z.string().optional(),
  targets: z.array(z.string()).max(LIMITS.readsPerCall).optional().describe("Files, ranges and definitions."),
  numbered: z.boolean().optional().describe("Start each line with its number."),
});
type Args = z.infer<typeof schema>;

export function readFileTool(dependencies: ReadDependencies): Tool<Args> {
  const { workspace } = dependencies;

  async function parseTargets({
    path,
    symbol,
    targets = [],
    offset,
    limit,
    end_line: last,
  }: Args): Promise<(ReadTarget | string)[]> {
    const range = last ? rangeBetween(offset ?? 1, last) : { offset: offset || undefined, limit: limit || undefined };
    const isRanged = range.offset !== undefined || range.limit !== undefined;
    if (symbol) return [{ path: path || undefined, names: symbol, ...range }, ...targets];
    if (path) return [{ ...(await parseTarget(workspace, path, true)), ...range }, ...targets];
    const [only, ...others] = targets;
    if (!only) throw new ToolError("Not run: give a path, a symbol or targets.", "bad-arguments");
    if (isRanged && others.length > 0)
      throw new ToolError("Not run: give each target its range, as file:10-40.", "bad-arguments");
    return others.length > 0 ? targets : [{ ...(await parseTarget(workspace, only)), ...range }];
  }

  return {
    name: TOOL.read,
    description: "Read a file or URL, or limit lines from line offset.",
    schema,
    shown: schema.pick({ path: true, offset: true, limit: true }).required({ path: true }),
    economical: {
      description:
        'Read many targets at once: "file#name,Class.method,Heading,10-40" for definitions, sections and line ranges, ' +
        'a bare "name" from any file, or "file" (over about 250 lines it comes as an outline). URLs work too.',
      shown: schema.pick({ targets: true, numbered: true }).required({ targets: true }),
    },
    readOnly: true,
    async run(args, context) {
      const targets = await parseTargets(args);
      const collector = new ReadCollector(dependencies, context);
      const [first, ...others] = targets;
      const { path, names, ...given } = typeof first === "object" ? first : {};
      const { offset = 1, limit = 0 } = (names ? parseRange(names) : given) ?? {};
      if (path && others.length === 0 && !args.numbered && (!names || parseRange(names))) {
        // A single file or range is returned whole, so that pinning or recalling the message gives all of it.
        const ranged = offset > 1 || limit > 0 || Boolean(names);
        const file = await collector.open(path, ranged);
        // Under this strategy, the description has told the model that a large file comes as an outline.
        const skim = !ranged && context.policy.strategies.has("economy");
        const output = formatExcerpt(cutExcerpt(file.name, file.text, offset, limit), {
          ranged,
          ...(skim && { skim }),
        });
        return { ...output, opened: collector.opened };
      }
      for (const target of targets) await collector.add(target);
      await collector.addDependents();
      const { excerpts, remarks, failures } = collector;
      const problems = failures.map(({ message }) => message);
      if (excerpts.length + remarks.length === 0)
        throw new ToolError(problems.join("\n"), failures[0]?.failure, failures[0]?.forUser);
      const { numbered = false } = args;
      return { ...formatExcerpts(excerpts, [...remarks, ...problems], numbered), opened: collector.opened };
    },
  };
}
