import * as vscode from "vscode";
import type { Definition } from "../../context/index.ts";

const { Class, Enum, Interface, Module, Namespace, Package, Struct, Constructor, Method } = vscode.SymbolKind;
const CONTAINERS = new Set([Class, Enum, Interface, Module, Namespace, Package, Struct]);
const FUNCTIONS = new Set([Constructor, Method, vscode.SymbolKind.Function]);

/** What the editor's language support finds in a file. Empty unless the file holds `text`, which has line feeds only. */
export async function editorSymbols(path: string, text: string): Promise<Definition[]> {
  const document = await vscode.workspace.openTextDocument(path).then(undefined, () => undefined);
  if (document?.getText().replaceAll("\r\n", "\n") !== text) return [];
  const symbols = await vscode.commands.executeCommand<vscode.DocumentSymbol[] | undefined>(
    "vscode.executeDocumentSymbolProvider",
    document.uri,
  );
  return flatten(symbols ?? [], [], text.split("\n"));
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
