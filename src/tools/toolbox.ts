import type { Files } from "../agent/calls/files.ts";
import type { Toolbox } from "../agent/calls/toolbox.ts";
import { Jobs } from "./commands/jobs.ts";
import { describeShell, findShell } from "./commands/shell.ts";
import { editFileTool } from "./edit-file.ts";
import { Changer } from "./files/changer.ts";
import { diskFiles } from "./files/disk.ts";
import { Workspace } from "./files/workspace.ts";
import { listDirTool, listingOf } from "./list-dir.ts";
import { excerptOf, readFileTool } from "./read-file.ts";
import { readRules } from "./rules-file.ts";
import { type CommandOptions, runCommandTool } from "./run-command.ts";
import { searchTool } from "./search.ts";
import { writeFileTool } from "./write-file.ts";

const SYSTEMS: Partial<Record<NodeJS.Platform, string>> = { darwin: "macOS", linux: "Linux", win32: "Windows" };

export interface ToolboxOptions extends CommandOptions {
  roots: string[];
  /** Absent: the disk. */
  files?: Files;
  /** Marks the commands' processes, for `endLeftovers`. */
  owner?: string;
  /** Hears which commands run in the background, whenever that changes or they print. */
  onBackground?: (running: string[]) => void;
}

export function createToolbox(options: ToolboxOptions): Toolbox {
  const workspace = new Workspace(options.roots, options.files ?? diskFiles, options.rights);
  const changer = new Changer(workspace, options.remember);
  const jobs = new Jobs(options.onBackground, options.owner);
  const pinned = new Set<string>();

  return {
    tools: [
      readFileTool(workspace, changer.versions),
      listDirTool(workspace, options.assets),
      searchTool(workspace, options.assets),
      editFileTool(changer),
      writeFileTool(changer),
      runCommandTool(workspace, jobs, options),
    ],

    get environment() {
      const system = SYSTEMS[process.platform] ?? process.platform;
      const others = workspace.roots.slice(1);
      const folders = others.length > 0 ? `; other workspace folders: ${others.join(", ")}` : "";
      return `${system}, ${describeShell(findShell(options.shell))}, in ${workspace.firstRoot}${folders}`;
    },

    rules: () => readRules(workspace),

    async mention(path, ask, range) {
      const place = await workspace.locate(path);
      if (place.kind === "folder") return listingOf(place);
      const text = await workspace.read(place, ask);
      return excerptOf(place.name, text, range?.start, range && range.end - range.start + 1);
    },

    async readWhole(path, ask) {
      const place = await workspace.locate(path);
      const text = await workspace.read(place, pinned.has(place.absolutePath) ? async () => ({ allow: true }) : ask);
      pinned.add(place.absolutePath);
      return { name: place.name, text };
    },

    locate: async (path) => (await workspace.locate(path)).absolutePath,
    backgroundOutput: (name) => jobs.background.outputOf(name),
    stopBackground: (name) => (name === undefined ? jobs.stopAll() : jobs.background.stop(name)),
    takeStopped: () => jobs.background.takeStopped(),
  };
}
