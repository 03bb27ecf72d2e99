import type { Files } from "../files/files.ts";
import type { Toolbox } from "../agent/calls/toolbox.ts";
import type { Shaper } from "../context/index.ts";
import { writeOpeningBrief } from "./brief/brief.ts";
import { CommandJobs } from "./commands/jobs.ts";
import { describeShell, findShell } from "./commands/shell.ts";
import { editFileTool } from "./edit-file.ts";
import { type AfterWrite, FileChanger } from "./files/changer.ts";
import { diskFiles } from "../files/disk.ts";
import { isSecret } from "../files/special-files.ts";
import { LIMITS } from "../limits.ts";
import { Workspace } from "./files/workspace.ts";
import { createGuide } from "./guidance/index.ts";
import { listDirTool, listDirectory } from "./list-dir.ts";
import { readFileTool } from "./read-file.ts";
import { cutExcerpt, formatExcerpt } from "./read/excerpt.ts";
import { renameTool } from "./rename.ts";
import { renderForReading } from "./notebook/cells.ts";
import { type CommandOptions, runCommandTool } from "./run-command.ts";
import { searchTool } from "./search.ts";
import { Dependents } from "./symbols/dependents.ts";
import type { Secrets } from "./secrets/secrets.ts";
import { DefinitionLookup } from "./symbols/lookup.ts";
import { Outlines } from "./symbols/outlines.ts";
import type { WebFetch } from "./web/download.ts";
import { WebPages } from "./web/pages.ts";
import { writeFileTool } from "./write-file.ts";

const SYSTEMS: Partial<Record<NodeJS.Platform, string>> = { darwin: "macOS", linux: "Linux", win32: "Windows" };

export interface ToolboxOptions extends CommandOptions {
  roots: string[];
  /** A folder outside the project for the model's own files. It is made at first use. */
  scratch: string;
  shaper: Shaper;
  secrets?: Secrets;
  /** By default, files are read from and written to the disk. */
  files?: Files;
  afterWrite?: AfterWrite;
  /** Fetches web pages. The default is Node's own fetch. */
  fetch?: WebFetch;
  /** Marks the commands' processes, for `endLeftovers`. */
  owner?: string;
  /** Hears which commands run in the background, whenever that changes or they print. */
  onBackground?: (running: string[]) => void;
}

export function createToolbox(options: ToolboxOptions): Toolbox {
  const workspace = new Workspace(
    options.roots,
    options.files ?? diskFiles,
    options.rights,
    options.scratch,
    options.secrets,
    options.copy?.relocate,
  );
  const { shaper, assets } = options;
  const outlines = new Outlines(shaper, workspace.files);
  const lookup = new DefinitionLookup(workspace, outlines, assets);
  const dependents = new Dependents(workspace, outlines, assets);
  const changer = new FileChanger(workspace, { files: workspace.files, outlines, dependents }, options.afterWrite);
  const jobs = new CommandJobs(options.onBackground, options.owner);
  const pages = new WebPages(options.fetch ?? fetch, shaper, options.rights);
  const { planRename } = workspace.files;
  const approved = new Set<string>();

  return {
    tools: [
      readFileTool({ workspace, versions: changer.versions, outlines, lookup, dependents, pages }),
      listDirTool(workspace, assets),
      searchTool(workspace, outlines, assets),
      editFileTool(changer, outlines),
      writeFileTool(changer),
      ...(planRename ? [renameTool({ workspace, outlines, changer, assets, planRename })] : []),
      runCommandTool(workspace, jobs, options),
    ],

    get environment() {
      const system = SYSTEMS[process.platform] ?? process.platform;
      const others = workspace.roots.slice(1);
      const folders = others.length > 0 ? `; other workspace folders: ${others.join(", ")}` : "";
      return `${system}, ${describeShell(findShell(options.settings().shell))}, in ${workspace.firstRoot}${folders}`;
    },

    guide: createGuide(workspace, shaper),

    brief: (task, signal) => writeOpeningBrief({ workspace, lookup, shaper, assets }, task, signal),

    async mention(path, ask, range) {
      const place = await workspace.locate(path);
      if (place.kind === "folder") {
        const listing = await listDirectory(place);
        return { ...listing, text: `${place.name}/ (folder)\n${listing.text}` };
      }
      const text = await workspace.read(place, ask);
      if (!range)
        return formatExcerpt(cutExcerpt(place.name, renderForReading(place.name, text).text), { ranged: false });
      return formatExcerpt(cutExcerpt(place.name, text, range.start, range.end - range.start + 1), { ranged: true });
    },

    async findSurroundings(path, { start, end }) {
      const { absolutePath } = await workspace.locate(path);
      const definitions = await outlines.read(absolutePath, (await workspace.files.read(absolutePath)) ?? "");
      const [outermost] = definitions
        .filter((each) => each.start <= start && end <= each.end && each.end - each.start < LIMITS.surroundingLines)
        .sort((a, b) => a.depth - b.depth);
      return outermost && outermost.end - outermost.start > end - start ? outermost : undefined;
    },

    async readWhole(path, ask) {
      const place = await workspace.locate(path);
      const text = await workspace.read(place, approved.has(place.absolutePath) ? async () => ({ allow: true }) : ask);
      approved.add(place.absolutePath);
      return { name: place.name, text };
    },

    async nameIfShareable(path) {
      const place = await workspace.locate(path).catch(() => undefined);
      return place && !place.aliases.some(isSecret) ? place.name : undefined;
    },

    locate: async (path) => (await workspace.locate(path)).absolutePath,
    backgroundOutput: (name) => jobs.background.getOutput(name),
    stopBackground: (name) => (name === undefined ? jobs.stopAll() : jobs.background.stop(name)),
    takeStopped: () => jobs.background.takeStopped(),
  };
}
