// Lists where a task's identifiers are defined, and the functions beside them, so that the model need not search.
import type { Definition } from "../../context/index.ts";
import { FILE_RANK, rankFile } from "../search/rank.ts";
import type { DefiningFile, DefinitionLookup } from "../symbols/lookup.ts";
import { formatPlaces } from "../symbols/names.ts";

/** A name that is defined in more places than this is too ambiguous to list. */
const MOST_PLACES = 3;
/** Where a file has more functions than this, only the members of the named classes are listed. */
const MOST_NEIGHBOURS = 40;
const MOST_IDENTIFIERS = 32;
const SCANNED_TASK_CHARS = 20_000;
/** Only ASCII, because Chinese text puts no space around a name. */
const WORD = /(`?)([A-Za-z_$][\w$]*(?:(?:\.|::)[A-Za-z_$][\w$]*)*)(\(?)/g;
const WRITTEN_AS_CODE = /_|[a-z][A-Z]|\.|::/;

/** Returns the brief's lines, the most useful first. */
export async function describeNamedDefinitions(
  lookup: DefinitionLookup,
  task: string,
  signal: AbortSignal,
): Promise<string[]> {
  const names = findIdentifiers(task);
  const found = names.length > 0 ? await lookup.find(names, signal, { quickly: true }) : [];
  const files = new Map<string, DefiningFile>();
  for (const definers of found) {
    if (definers.flatMap(({ definitions }) => definitions).length > MOST_PLACES) continue;
    for (const file of definers.filter(({ name }) => rankFile(name) <= FILE_RANK.test)) {
      // A field of the same name is seldom what the task means.
      const named = file.definitions.filter(({ kind, depth }) => kind !== "value" || depth === 0);
      const definitions = [...new Set([...(files.get(file.name)?.definitions ?? []), ...named])];
      if (definitions.length > 0) files.set(file.name, { ...file, definitions });
    }
  }
  const places = [...files.values()].map(({ name, definitions }) => `${name}: ${formatPlaces(definitions)}`);
  return [...places, ...[...files.values()].flatMap(describeNeighbours)];
}

/** The words of a task that are written as code: in backticks, called, dotted, or in snake or camel case. */
function findIdentifiers(task: string): string[] {
  const words = [...task.slice(0, SCANNED_TASK_CHARS).matchAll(WORD)].flatMap(([, tick, word = "", call]) =>
    word.length > 2 && !/^(e\.g|i\.e)$/.test(word) && (tick || call || WRITTEN_AS_CODE.test(word)) ? word : [],
  );
  return [...new Set(words)].slice(0, MOST_IDENTIFIERS);
}

function describeNeighbours({ name: file, definitions, outline }: DefiningFile): string[] {
  const functions = outline.filter(({ kind, depth }) => kind === "function" && depth <= 1);
  const isLocal = ({ owners }: Definition): boolean =>
    functions.some(({ name, depth }) => depth === 0 && name === owners[0]);
  const all = functions.filter((each) => !isLocal(each) && !definitions.includes(each));
  const isMember = ({ owners }: Definition): boolean => definitions.some(({ name }) => owners.includes(name));
  const byOwner = new Map<string, Set<string>>();
  for (const { name, owners } of all.length <= MOST_NEIGHBOURS ? all : all.filter(isMember)) {
    const [owner = ""] = owners;
    byOwner.set(owner, (byOwner.get(owner) ?? new Set<string>()).add(name));
  }
  const groups = [...byOwner].map(([owner, names]) =>
    owner ? `${owner}.{${[...names].join(",")}}` : [...names].join(" "),
  );
  return groups.length > 0 ? [`${file} also has ${groups.join(" ")}`] : [];
}
