import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Definition } from "../../context/index.ts";
import type { RenameEdit } from "../../files/files.ts";
import { LIMITS } from "../../limits.ts";
import { findNameColumn } from "../../text.ts";

const { Class, Enum, Interface, Module, Namespace, Package, Struct, Constructor, Method } = vscode.SymbolKind;
const CONTAINERS = new Set([Class, Enum, Interface, Module, Namespace, Package, Struct]);
const FUNCTIONS = new Set([Constructor, Method, vscode.SymbolKind.Function]);
/** A language's extensions get this long to start, and as long again to answer. */
const LANGUAGE_TIMEOUT_MS = 10_000;
/** A server may have to load the whole project before it can rename. */
const RENAME_TIMEOUT_MS = 120_000;

/** Remembers for each language that its extensions were started. */
const activations = new Map<string, Promise<unknown>>();

/**
 * What the editor's language support finds in a file. Empty unless the file holds `text`, which has line feeds only.
 */
export async function listEditorSymbols(path: string, text: string): Promise<Definition[]> {
  const document = await vscode.workspace.openTextDocument(path).then(undefined, () => undefined);
  if (document?.getText().replaceAll("\r\n", "\n") !== text) return [];
  const { version } = document;
  await startLanguageSupport(document.languageId);
  const symbols = await awaitWithin(
    vscode.commands.executeCommand<vscode.DocumentSymbol[] | undefined>(
      "vscode.executeDocumentSymbolProvider",
      document.uri,
    ),
  );
  return document.version === version ? flatten(symbols ?? [], [], text.split("\n")) : [];
}

/** Lines count from 1. It is empty while the server is loading, since a read must not wait long for that. */
export async function findReferences(path: string, definition: Definition): Promise<{ path: string; line: number }[]> {
  const find = async (): Promise<(vscode.Location | vscode.LocationLink)[]> => {
    const { uri, position } = await locateOnceLoaded(path, definition);
    const providers = ["vscode.executeReferenceProvider", "vscode.executeImplementationProvider"];
    const ask = async (provider: string): ReturnType<typeof find> =>
      vscode.commands.executeCommand(provider, uri, position);
    return (await Promise.all(providers.map(ask))).flat();
  };
  const found = await awaitWithin(find(), LIMITS.dependentsMs).catch(() => undefined);
  return (found ?? []).map((place) => {
    const [uri, range] = "uri" in place ? [place.uri, place.range] : [place.targetUri, place.targetSelectionRange];
    return { path: uri.fsPath, line: (range?.start.line ?? 0) + 1 };
  });
}

export async function planRename(
  path: string,
  definition: Definition,
  newName: string,
): Promise<Map<string, RenameEdit[]>> {
  const rename = async (): Promise<vscode.WorkspaceEdit | undefined> => {
    const { uri, position } = await locateOnceLoaded(path, definition);
    return vscode.commands.executeCommand("vscode.executeDocumentRenameProvider", uri, position, newName);
  };
  const edit = await awaitWithin(rename(), RENAME_TIMEOUT_MS);
  if (!edit?.size) throw new Error("No language server answered.");
  return new Map(
    edit
      .entries()
      .map(([uri, edits]) => [
        uri.fsPath,
        edits.map(({ range: { start, end }, newText }) => ({ start, end, newText })),
      ]),
  );
}

/** Finds a definition's name, and waits until the language server can answer about it for the whole project. */
async function locateOnceLoaded(
  path: string,
  { name, line }: Definition,
): Promise<{ uri: vscode.Uri; position: vscode.Position }> {
  const document = await vscode.workspace.openTextDocument(path);
  await startLanguageSupport(document.languageId);
  const column = findNameColumn(document.lineAt(line - 1).text, name);
  if (column === undefined) throw new Error(`${name} is not on line ${line}.`);
  const position = new vscode.Position(line - 1, column);
  // Until TypeScript's server has loaded the project, it answers for open files alone. This request waits for the load.
  await Promise.allSettled([vscode.commands.executeCommand("vscode.prepareCallHierarchy", document.uri, position)]);
  return { uri: document.uri, position };
}

/** Opening a language's first file starts its extensions, and until they have, the editor finds no symbols. */
function startLanguageSupport(language: string): Promise<unknown> {
  const startsWithIt = ({ packageJSON }: vscode.Extension<unknown>): boolean | undefined =>
    (packageJSON as { activationEvents?: string[] }).activationEvents?.includes(`onLanguage:${language}`);
  const start =
    activations.get(language) ??
    awaitWithin(Promise.allSettled(vscode.extensions.all.filter(startsWithIt).map(async (each) => each.activate())));
  activations.set(language, start);
  return start;
}

function awaitWithin<Result>(work: PromiseLike<Result>, ms: number = LANGUAGE_TIMEOUT_MS): Promise<Result | undefined> {
  return Promise.race([work, sleep(ms, undefined, { ref: false })]);
}

function flatten(symbols: vscode.DocumentSymbol[], owners: string[], lines: string[]): Definition[] {
  return symbols
    .toSorted((a, b) => a.range.start.compareTo(b.range.start))
    .flatMap(({ name: label, kind, range: { start, end }, selectionRange, children }) => {
      const name = label.replace(/(?<=\w)\(.*/s, "");
      const beside = `${lines[start.line]?.slice(0, start.character)}${lines[end.line]?.slice(end.character)}`;
      const definition: Definition = {
        name,
        owners,
        depth: owners.length,
        kind: CONTAINERS.has(kind) ? "container" : FUNCTIONS.has(kind) ? "function" : "value",
        start: start.line + 1,
        line: selectionRange.start.line + 1,
        end: end.line + 1,
        sharesLines: /[^\s;]/.test(beside),
      };
      return [definition, ...(definition.kind === "function" ? [] : flatten(children, [...owners, name], lines))];
    });
}
