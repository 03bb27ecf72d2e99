import * as vscode from "vscode";
import { waitForEvent } from "./documents.ts";
import { closeOldHelperTabs, isInTab, mayHaveHelperTab, openHelperTab } from "./helper-tabs.ts";
import { computeTextEdits } from "./text-edits.ts";

/** How long language servers get to answer an edit. */
const DIAGNOSTICS_TIMEOUT_MS = 1500;
const MAX_PROBLEMS = 5;
const MAX_MESSAGE_CHARS = 200;

/** Call it just before an edit. The function that it returns tells, after the edit, what is newly wrong. */
export function watchProblems(uri: vscode.Uri, before: string | undefined): () => Promise<string[]> {
  // Language servers look only at files in a tab, so for any other we do not know what was wrong already.
  const wasChecked = before === undefined || isInTab(uri);
  const earlier = listErrors(uri).map(identifyProblem);
  const listNewErrors = (): vscode.Diagnostic[] => {
    const known = [...earlier];
    return listErrors(uri).filter((problem) => {
      const index = known.indexOf(identifyProblem(problem));
      if (index >= 0) known.splice(index, 1);
      return index < 0;
    });
  };

  return async () => {
    if (!isInTab(uri) && !mayHaveHelperTab(uri)) return [];
    const document = await vscode.workspace.openTextDocument(uri);
    if (!isInTab(uri)) await openHelperTab(uri);
    if (listNewErrors().length === 0)
      await waitForEvent(
        vscode.languages.onDidChangeDiagnostics,
        () => listNewErrors().length > 0,
        DIAGNOSTICS_TIMEOUT_MS,
      );
    const problems = wasChecked ? listNewErrors() : keepWithinChange(listNewErrors(), document, before);
    await closeOldHelperTabs();
    const lines = problems.slice(0, MAX_PROBLEMS).map(describe);
    return problems.length > lines.length ? [...lines, `and ${problems.length - lines.length} more`] : lines;
  };
}

function keepWithinChange(
  problems: vscode.Diagnostic[],
  document: vscode.TextDocument,
  before: string,
): vscode.Diagnostic[] {
  const ending = document.eol === vscode.EndOfLine.CRLF ? "\r\n" : "\n";
  const changed = computeTextEdits(document.getText(), before.replaceAll(/\r\n?|\n/g, ending));
  return problems.filter(({ range }) =>
    changed.some(({ start, end }) => document.offsetAt(range.start) < end && document.offsetAt(range.end) >= start),
  );
}

function listErrors(uri: vscode.Uri): vscode.Diagnostic[] {
  return vscode.languages.getDiagnostics(uri).filter(({ severity }) => severity === vscode.DiagnosticSeverity.Error);
}

/** A problem is identified without its location, which the edit may have moved. */
function identifyProblem({ source, message }: vscode.Diagnostic): string {
  return `${source}: ${message}`;
}

function describe({ range, message }: vscode.Diagnostic): string {
  const [firstLine = ""] = message.split("\n", 1);
  return `line ${range.start.line + 1}: ${Array.from(firstLine).slice(0, MAX_MESSAGE_CHARS).join("")}`;
}
