import { join } from "node:path";
import * as vscode from "vscode";
import type { Mention, UserInput } from "../../agent/session/input.ts";
import { findMentionedPath, findMentions } from "../../agent/session/mentions.ts";
import type { Suggestion } from "../../protocol.ts";
import type { MessageDraft } from "../message-draft.ts";
import { confirm } from "../report.ts";
import type { Services } from "../services.ts";
import { listWorkspaceRoots } from "../workspace.ts";
import { findEditor, toLineRange } from "./editors.ts";
import { rankSuggestions, suggestPaths } from "./suggestions.ts";

const LISTING_LIFETIME_MS = 10_000;
const MAX_LISTED_MISSING = 5;

/** Completes what `@` can name: files, folders, the selection and the editor's problems. */
export class MentionCompleter {
  readonly #services: Services;
  readonly #draft: MessageDraft;
  #listing?: { at: number; worktree?: string; paths: Promise<Suggestion[]> };

  constructor(services: Services, draft: MessageDraft) {
    this.#services = services;
    this.#draft = draft;
  }

  async suggest(query: string): Promise<Suggestion[]> {
    const special: Suggestion[] = [{ kind: "problems", name: "problems" }];
    if (mentionSelection()) special.unshift({ kind: "selection", name: "selection" });
    return rankSuggestions([...special, ...(await this.#listCached())], query);
  }

  #listCached(): Promise<Suggestion[]> {
    const { worktree } = this.#draft;
    if (!this.#listing || this.#listing.worktree !== worktree || Date.now() - this.#listing.at > LISTING_LIFETIME_MS) {
      this.#listing = { at: Date.now(), worktree, paths: this.#list(worktree) };
    }
    return this.#listing.paths;
  }

  async #list(worktree: string | undefined): Promise<Suggestion[]> {
    if (worktree) return suggestPaths((await this.#services.listFiles(worktree)).toSorted());
    const lists = listWorkspaceRoots().map(async (root) => {
      const files = await this.#services.listFiles(root);
      return files.map((file) => vscode.workspace.asRelativePath(join(root, file)));
    });
    return suggestPaths((await Promise.all(lists)).flat().sort());
  }
}

/** A message with what it names. Undefined where a name finds no file and the user would rather correct it. */
export async function resolveInput(text: string, draft: MessageDraft): Promise<UserInput | undefined> {
  const { mentions, missing } = await findMentions(text, (name) => lookUp(name, draft));
  return missing.length === 0 || (await confirmSendWithout(missing)) ? { text, mentions } : undefined;
}

/** Resolves the mentions of a message that is still being written, without asking the user anything. */
export async function readDraft(text: string, draft: MessageDraft): Promise<UserInput> {
  return { text, mentions: (await findMentions(text, (name) => lookUp(name, draft))).mentions };
}

function confirmSendWithout(names: string[]): Promise<boolean> {
  const causes = names
    .slice(0, MAX_LISTED_MISSING)
    .map((name) =>
      name === "selection"
        ? vscode.l10n.t("@selection adds nothing: no text is selected.")
        : vscode.l10n.t("@{0} adds nothing: there is no such file.", name),
    );
  return confirm(causes.join("\n"), vscode.l10n.t("Send as Plain Text"));
}

async function lookUp(name: string, draft: MessageDraft): Promise<Mention | undefined> {
  if (name === "selection") {
    const selection = mentionSelection();
    return selection && draft.locateMention(selection);
  }
  if (name === "problems") return mentionProblems();
  if (draft.worktree) return findMentionedPath([draft.worktree], name);
  const roots = listWorkspaceRoots();
  // A multi-root workspace may name a folder otherwise than the disk does.
  const [head, ...rest] = name.split("/");
  const named = roots.length > 1 && vscode.workspace.workspaceFolders?.find((folder) => folder.name === head);
  return findMentionedPath(roots, named ? vscode.Uri.joinPath(named.uri, ...rest).fsPath : name);
}

function mentionSelection(): Mention | undefined {
  const editor = findEditor(({ selection }) => !selection.isEmpty);
  return editor && mentionEditorSelection(editor);
}

function mentionEditorSelection({ document, selection }: vscode.TextEditor): Mention {
  const { uri } = document;
  if (uri.scheme === "file") return { kind: "path", path: uri.fsPath, range: toLineRange(selection) };
  return { kind: "text", label: vscode.workspace.asRelativePath(uri), text: document.getText(selection) };
}

function mentionProblems(): Mention {
  const lines = vscode.languages.getDiagnostics().flatMap(([uri, diagnostics]) => {
    if (!vscode.workspace.getWorkspaceFolder(uri)) return [];
    const path = vscode.workspace.asRelativePath(uri);
    return diagnostics
      .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
      .map(({ range, severity, message }) => {
        const level = severity === vscode.DiagnosticSeverity.Error ? "error" : "warning";
        return `${path}:${range.start.line + 1}: ${level}: ${message}`;
      });
  });
  return { kind: "text", label: vscode.l10n.t("problems"), text: lines.join("\n") || "No problems." };
}
