import type { Checkpoints } from "../checkpoints/snapshots.ts";
import { refuseIfStopped, type Tool, type ToolContext, type ToolOutput } from "../calls/tool.ts";
import { Turnstile } from "../waiting.ts";

/** Lets siblings change files one call at a time, so that none cuts into another's change and each change has an author. */
export class SharedWorkspace {
  readonly #checkpoints?: Checkpoints;
  readonly #turnstile = new Turnstile();

  constructor(checkpoints?: Checkpoints) {
    this.#checkpoints = checkpoints;
  }

  /** The tool as one sibling uses it. The paths that it changes are added to `changed`. */
  guard(tool: Tool, changed: Set<string>): Tool {
    if (tool.readOnly) return tool;
    const run = async (args: unknown, context: ToolContext): Promise<ToolOutput> => {
      refuseIfStopped(context.signal);
      // Edits say what they changed. For anything else only snapshots can tell.
      const from = tool.name === "edit_file" || tool.name === "write_file" ? undefined : await this.#snapshot();
      try {
        const output = await tool.run(args, context);
        for (const { path } of output.changes ?? []) changed.add(path);
        return output;
      } finally {
        for (const { path } of await this.#changesSince(from)) changed.add(path);
      }
    };
    return { ...tool, run: (args, context) => this.#turnstile.pass(() => run(args, context)) };
  }

  /** The main agent has already told the user where checkpoints fail. */
  async #snapshot(): Promise<string | undefined> {
    return this.#checkpoints?.snapshot().catch(() => undefined);
  }

  async #changesSince(from: string | undefined): Promise<{ path: string }[]> {
    return (from && (await this.#checkpoints?.changes([{ from }]).catch(() => []))) || [];
  }
}
