import * as l10n from "@vscode/l10n";
import { readdir, readFile, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import * as z from "zod";
import { explainWriteError } from "../conversation/store/errors.ts";
import { writeWhole } from "../conversation/store/private-files.ts";
import { ifMissing } from "../errors.ts";
import { parseJson } from "../json.ts";
import { type Comparison, SIDES } from "./comparison.ts";
import { migrateComparison } from "./migrate.ts";

const sideSchema = z.object({ preset: z.string(), model: z.string() });
/** The shape that readers rely on. */
const schema = z.object({
  version: z.literal(1),
  id: z.string(),
  startedAt: z.number(),
  task: z.string(),
  roots: z.array(z.string()),
  arms: z.object({ A: sideSchema, B: sideSchema }),
  repeat: z.number(),
  trials: z.array(
    z.object({
      side: z.enum(SIDES),
      figures: z.object({ usage: z.object({}), cost: z.object({}) }),
      inputs: z.array(z.number()),
      changes: z.array(z.object({ folder: z.int(), path: z.string() })),
    }),
  ),
});

/** The comparisons in a store, a file each. */
export class ComparisonArchive {
  readonly #dir: string;

  constructor(storeDir: string) {
    this.#dir = join(storeDir, "comparisons");
  }

  save(comparison: Comparison): void {
    try {
      writeWhole(join(this.#dir, `${comparison.id}.json`), JSON.stringify(comparison));
    } catch (error) {
      throw explainWriteError(error, this.#dir);
    }
  }

  /** Takes an id, or the start of one. */
  async read(id: string): Promise<Comparison> {
    return migrateComparison(await readRecord(await this.#locate(id)), dirname(this.#dir));
  }

  /** The latest first, without those that cannot be read. */
  async list(): Promise<Pick<Comparison, "id" | "startedAt" | "task" | "arms" | "roots">[]> {
    const found = [];
    for (const id of await this.#ids()) {
      const { startedAt, task, arms, roots } =
        (await readRecord(join(this.#dir, `${id}.json`)).catch(() => undefined)) ?? {};
      if (startedAt && task && arms && roots) found.push({ id, startedAt, task, arms, roots });
    }
    return found.sort((a, b) => b.startedAt - a.startedAt);
  }

  async delete(id: string): Promise<void> {
    await rm(await this.#locate(id));
  }

  async #locate(id: string): Promise<string> {
    const matches = (await this.#ids()).filter((each) => each.startsWith(id.toLowerCase()));
    if (matches.length === 1) return join(this.#dir, `${matches[0]}.json`);
    throw new Error(l10n.t('{0} comparisons in {1} have an id that starts with "{2}".', matches.length, this.#dir, id));
  }

  async #ids(): Promise<string[]> {
    const names = (await readdir(this.#dir).catch(ifMissing)) ?? [];
    return names.filter((name) => name.endsWith(".json")).map((name) => basename(name, ".json"));
  }
}

async function readRecord(path: string): Promise<Comparison> {
  const record = parseJson(await readFile(path, "utf8"));
  if (schema.safeParse(record).success) return record as Comparison;
  throw new Error(l10n.t("{0} is damaged, or from a later release.", path));
}
