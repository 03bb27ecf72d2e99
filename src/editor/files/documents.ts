import * as l10n from "@vscode/l10n";
import { readFileSync } from "node:fs";
import * as vscode from "vscode";
import { ToolError } from "../../agent/calls/tool.ts";
import type { UserWrite } from "../../files/files.ts";
import { resolveSymlinks } from "../../files/real-path.ts";

/** The editor's buffer for a file, also where it was opened through a link. */
export function findOpenDocument(path: string): vscode.TextDocument | undefined {
  const real = resolveSymlinks(path);
  const documents = vscode.workspace.textDocuments.filter(
    ({ uri }) => uri.scheme === "file" && resolveSymlinks(uri.fsPath) === real,
  );
  return documents.find((document) => document.isDirty) ?? documents[0];
}

export function findUnsavedNotebook(path: string): vscode.NotebookDocument | undefined {
  return vscode.workspace.notebookDocuments.find(
    ({ isDirty, uri }) => isDirty && uri.scheme === "file" && resolveSymlinks(uri.fsPath) === resolveSymlinks(path),
  );
}

/** Resolves at the first matching event, or after `limitMs`, because VS Code may never fire it. */
export function waitForEvent<Event>(
  source: vscode.Event<Event>,
  matches: (event: Event) => boolean,
  limitMs: number,
): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      clearTimeout(timer);
      subscription.dispose();
      resolve();
    };
    const timer = setTimeout(finish, limitMs);
    const subscription = source((event) => matches(event) && finish());
  });
}

/** Decodes with `files.encoding` or the encoding that the user reopened the file with, and drops a byte order mark. */
export async function decodeDocument(
  bytes: Uint8Array,
  { uri, encoding }: { uri: vscode.Uri; encoding?: string },
): Promise<string> {
  try {
    return await (encoding ? vscode.workspace.decode(bytes, { encoding }) : vscode.workspace.decode(bytes, { uri }));
  } catch {
    throw new ToolError(`Binary file (${bytes.length} bytes), not shown.`, "error", {
      text: l10n.t("A binary file of {0} bytes.", bytes.length),
    });
  }
}

/** Refuses text that the encoding cannot hold, where the editor would write question marks. */
export async function encodeDocument(text: string, encoding: string): Promise<Uint8Array> {
  const bytes = await vscode.workspace.encode(text, { encoding });
  const kept = await vscode.workspace.decode(bytes, { encoding });
  if (kept === text || `\uFEFF${kept}` === text) return bytes;
  let at = 0;
  while (kept[at] === text[at]) at++;
  const [lost] = text.slice(at, at + 2);
  throw new ToolError(
    `Not edited: the file's encoding, ${encoding}, cannot hold "${lost}". Use an escape or another character.`,
  );
}

/** Refuses a file whose bytes would not all survive being read as text and written back. */
export async function requireIntact(bytes: Uint8Array, text: string, encoding: string): Promise<void> {
  if (Buffer.compare(await vscode.workspace.encode(text, { encoding }), bytes) === 0) return;
  throw new ToolError(
    `Not edited: the file is not valid ${encoding}, so other bytes would change. Ask the user to set files.encoding.`,
  );
}

/** Reports saves, and files that are created, moved or deleted in the Explorer. Returns the function that ends that. */
export function watchUserWrites(listener: (write: UserWrite) => void): () => void {
  const { workspace } = vscode;
  const overwritten = new Map<string, Uint8Array | undefined>();
  const willSave = ({ fsPath }: vscode.Uri): void => void overwritten.set(fsPath, readNow(fsPath));
  const didSave = ({ fsPath: path }: vscode.Uri): void => {
    listener({ path, before: overwritten.get(path), after: readNow(path) });
    overwritten.delete(path);
  };
  const reportWhole = (uris: readonly vscode.Uri[]): void => uris.forEach(({ fsPath }) => listener({ path: fsPath }));
  const subscriptions = vscode.Disposable.from(
    workspace.onWillSaveTextDocument(({ document }) => willSave(document.uri)),
    workspace.onDidSaveTextDocument(({ uri }) => didSave(uri)),
    workspace.onWillSaveNotebookDocument(({ notebook }) => willSave(notebook.uri)),
    workspace.onDidSaveNotebookDocument(({ uri }) => didSave(uri)),
    workspace.onDidCreateFiles(({ files }) => reportWhole(files)),
    workspace.onDidDeleteFiles(({ files }) => reportWhole(files)),
    workspace.onDidRenameFiles(({ files }) => reportWhole(files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]))),
  );
  return () => void subscriptions.dispose();
}

/** Reads synchronously, because a running command may overwrite the file a moment later. */
function readNow(path: string): Uint8Array | undefined {
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}
