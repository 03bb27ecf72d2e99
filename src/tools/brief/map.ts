// Draws a compact map of a workspace's files.
import { FILE_RANK, rankFile } from "../search/rank.ts";

const MOST_FILES = 60;

interface Folder {
  path: string;
  files: string[];
  children: Map<string, Folder>;
  /** The number of files at any depth. */
  count: number;
}

/** Expands folders until the text fills `chars`. Source folders come before tests, and shallow ones before deep. */
export function drawFileMap(paths: string[], chars: number): string {
  const root = buildTree(paths);
  const opened = new Set([root]);
  const text = (): string =>
    [...opened]
      .sort((a, b) => (a.path < b.path ? -1 : 1))
      .map((folder) => formatFolder(folder, opened))
      .filter(Boolean)
      .join("\n");
  const countDepth = ({ path }: Folder): number => path.split("/").length;
  const listExpandable = ({ children }: Folder): Folder[] =>
    [...children.values()].filter(({ path }) => rankFile(path) <= FILE_RANK.test);
  const waiting = listExpandable(root);
  // A workspace may have thousands of folders, and only a few fit.
  for (let attempts = 0; waiting.length > 0 && attempts < chars / 4; attempts++) {
    waiting.sort((a, b) => rankFile(b.path) - rankFile(a.path) || countDepth(b) - countDepth(a) || a.count - b.count);
    const folder = waiting.pop() as Folder;
    opened.add(folder);
    if (text().length > chars) opened.delete(folder);
    else waiting.push(...listExpandable(folder));
  }
  return text().length > chars ? `${text().slice(0, chars).replace(/ \S*$/, "")} …` : text();
}

function buildTree(paths: string[]): Folder {
  const root: Folder = { path: "", files: [], children: new Map(), count: 0 };
  for (const path of paths) {
    const segments = path.split("/");
    let folder = root;
    for (const segment of segments.slice(0, -1)) {
      const child = folder.children.get(segment) ?? {
        path: `${folder.path}${segment}/`,
        files: [],
        children: new Map(),
        count: 0,
      };
      folder.children.set(segment, child);
      child.count++;
      folder = child;
    }
    folder.files.push(segments.at(-1) ?? "");
  }
  return root;
}

/** Formats a folder as one line, such as `src/: {cart,order}.py util/(12)`. */
function formatFolder({ path, files, children }: Folder, opened: Set<Folder>): string {
  const closed = [...children]
    .filter(([, child]) => !opened.has(child))
    .map(([name, { count }]) => `${name}/(${count})`);
  // Tests beside their source files repeat those names, so they are only counted.
  const hasSource = files.some((file) => rankFile(path + file) === FILE_RANK.source);
  const listed = files.filter((file) => !hasSource || rankFile(path + file) !== FILE_RANK.test);
  const tests = listed.length < files.length ? [`+${files.length - listed.length} test files`] : [];
  const byExtension = new Map<string, string[]>();
  for (const file of listed.slice(0, MOST_FILES)) {
    const extension = /([._](test|spec))?\.\w+$/.exec(file)?.[0] ?? "";
    byExtension.set(extension, [...(byExtension.get(extension) ?? []), file.slice(0, file.length - extension.length)]);
  }
  const groups = [...byExtension].map(([extension, stems]) =>
    stems.length > 1 ? `{${stems.join(",")}}${extension}` : stems[0] + extension,
  );
  const more = listed.length > MOST_FILES ? [`and ${listed.length - MOST_FILES} more`] : [];
  const entries = [...closed, ...groups, ...more, ...tests];
  return entries.length > 0 ? `${path || "./"}: ${entries.join(" ")}` : "";
}
