import * as l10n from "@vscode/l10n";
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename } from "node:path";
import * as vscode from "vscode";
import { readBytes, writeAtomically } from "../../files/disk.ts";
import type { Buffers, Files } from "../../files/files.ts";
import { ToolError } from "../../agent/calls/tool.ts";
import { inform } from "../report.ts";
import {
  decodeDocument,
  encodeDocument,
  findOpenDocument,
  findUnsavedNotebook,
  requireIntact,
  waitForEvent,
  watchUserWrites,
} from "./documents.ts";
import { withHelperTab } from "./helper-tabs.ts";
import { watchProblems } from "./problems.ts";
import { findReferences, listEditorSymbols, planRename } from "./symbols.ts";
import { computeTextEdits } from "./text-edits.ts";

/** How long the editor gets to notice that a file changed on disk. */
const RELOAD_MS = 2000;

/**
 * Files as the user sees them. An edit goes through the buffer where the user has typed or may be typing. Otherwise
 * it goes straight to the disk, since a buffer would even out mixed line endings; the editor's reload can be undone.
 */
export class EditorFiles implements Files {
  readonly buffers: Buffers = {
    unsavedText(path) {
      const document = findOpenDocument(path);
      return document?.isDirty ? document.getText() : undefined;
    },
    saveCells,
    watchUser: watchUserWrites,
    encode: async (path, text) => encodeDocument(text, (await loadDocument(path, existsSync(path))).encoding),
    decode: async (path, bytes) => decodeDocument(bytes, await loadDocument(path, existsSync(path))),
  };
  readonly format = formatOnSave;
  readonly symbols = listEditorSymbols;
  readonly references = findReferences;
  readonly planRename = planRename;
  readonly #problems = new Map<string, () => Promise<string[]>>();
  #lastSave?: Promise<void>;

  async read(path: string): Promise<string | undefined> {
    const document = findOpenDocument(path);
    if (document?.isDirty) return document.getText();
    const bytes = await readBytes(path);
    return bytes && decodeDocument(bytes, document ?? { uri: vscode.Uri.file(path) });
  }

  async replace(path: string, before: string | undefined, after: string | undefined): Promise<boolean> {
    if (await saveCells(path)) return false;
    if (after === undefined) return this.#remove(path, before);
    const bytes = await readBytes(path);
    const { document, uri, encoding } = await loadDocument(path, bytes !== undefined);
    const saved = bytes && (await decodeDocument(bytes, { uri, encoding }));
    if (bytes && saved !== undefined) await requireIntact(bytes, saved, encoding);
    const encoded = await encodeDocument(after, encoding);

    if (!document?.isDirty && saved !== before) return false;
    this.#problems.set(path, watchProblems(uri, before));
    if (document && (document.isDirty || isUserTyping(document, saved, after))) {
      return this.#editBuffer(document, before, after);
    }
    const { onDidChangeTextDocument } = vscode.workspace;
    const reloaded =
      document && waitForEvent(onDidChangeTextDocument, (change) => change.document === document, RELOAD_MS);
    await writeAtomically(path, encoded);
    await reloaded;
    return true;
  }

  async newProblems(path: string): Promise<string[]> {
    const collect = this.#problems.get(path);
    this.#problems.delete(path);
    return (await collect?.()) ?? [];
  }

  async #remove(path: string, before: string | undefined): Promise<boolean> {
    if ((await this.read(path)) !== before) return false;
    await rm(path);
    return true;
  }

  async #editBuffer(document: vscode.TextDocument, before: string | undefined, after: string): Promise<boolean> {
    // Nothing is awaited from here to applyEdit, which itself fails if the buffer's version has moved on.
    if (document.getText() !== before) return false;
    const hadUnsavedText = document.isDirty;
    const edit = new vscode.WorkspaceEdit();
    for (const { start, end, text } of computeTextEdits(before, after)) {
      edit.replace(document.uri, new vscode.Range(document.positionAt(start), document.positionAt(end)), text);
    }
    if (!(await vscode.workspace.applyEdit(edit))) return false;

    const { version } = document;
    await this.#save(document);
    if (document.isDirty && document.version === version) {
      throw new ToolError("The edit is in the editor, but the file could not be saved. Ask the user to save it.");
    }
    if (hadUnsavedText) {
      const name = basename(document.fileName);
      inform(l10n.t("Tokenfold wrote to {0}, which also saved your unsaved changes in it.", name));
    }
    return true;
  }

  /** Saves without running the formatter. That command acts on the active editor, so saves run one at a time. */
  #save(document: vscode.TextDocument): Promise<void> {
    return (this.#lastSave = Promise.allSettled([this.#lastSave]).then(async () => {
      const shown = vscode.window.activeTextEditor?.document ?? document;
      await vscode.window.showTextDocument(document, { preserveFocus: true });
      await vscode.commands.executeCommand("workbench.action.files.saveWithoutFormatting");
      if (shown !== document) await vscode.window.showTextDocument(shown, { preserveFocus: true });
    }));
  }
}

async function saveCells(path: string): Promise<boolean> {
  const notebook = findUnsavedNotebook(path);
  if (!notebook) return false;
  const name = basename(path);
  if (!(await notebook.save())) throw new ToolError(`${name} has unsaved cells. Ask the user to save it.`);
  inform(l10n.t("Your unsaved changes in {0} were saved first, so that they are kept.", name));
  return true;
}

/** Only a document knows the encoding that the editor has found for its file. */
async function loadDocument(
  path: string,
  exists: boolean,
): Promise<{ document?: vscode.TextDocument; uri: vscode.Uri; encoding: string }> {
  const document = findOpenDocument(path) ?? (exists ? await vscode.workspace.openTextDocument(path) : undefined);
  const uri = document?.uri ?? vscode.Uri.file(path);
  const encoding = document?.encoding ?? vscode.workspace.getConfiguration("files", uri).get("encoding", "utf8");
  return { document, uri, encoding };
}

/** The document has the cursor, and its buffer can hold both texts exactly. */
function isUserTyping(document: vscode.TextDocument, saved: string | undefined, after: string): boolean {
  const otherEnding = document.eol === vscode.EndOfLine.CRLF ? /\r(?!\n)|(?<!\r)\n/ : /\r/;
  const isActive = vscode.window.activeTextEditor?.document === document;
  return isActive && document.getText() === saved && !otherEnding.test(after);
}

/**
 * Saves the file as the user would, where they have format-on-save, and returns its text afterwards. Only a real save
 * uses the formatter that they chose: the command that formats a document tries every installed one in turn.
 */
async function formatOnSave(path: string, text: string): Promise<string | undefined> {
  const document = await vscode.workspace.openTextDocument(path);
  const isOn = vscode.workspace.getConfiguration("editor", document).get("formatOnSave", false);
  if (!isOn || document.isDirty || document.getText() !== text) return undefined;

  // The editor saves only what has changed, so a space is put in and taken out again.
  const start = new vscode.Position(0, 0);
  const [add, remove] = [new vscode.WorkspaceEdit(), new vscode.WorkspaceEdit()];
  add.insert(document.uri, start, " ");
  remove.delete(document.uri, new vscode.Range(start, start.translate(0, 1)));
  return withHelperTab(document.uri, async () => {
    if (!(await vscode.workspace.applyEdit(add))) return undefined;
    await vscode.workspace.applyEdit(remove);
    await document.save();
    return document.getText();
  });
}
