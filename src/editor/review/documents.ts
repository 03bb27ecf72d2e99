import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import type { ReviewChoice, ReviewPart } from "../../protocol.ts";
import { reportError } from "../report.ts";
import type { Review, ReviewedFile } from "../../changes/review.ts";

/** There are two schemes so that menus can tell which buttons to show. */
const SCHEMES = { proposed: "tokenfold-proposed", applied: "tokenfold-applied" };
const CHOOSE = "tokenfold.chooseInReview";

type Side = "before" | "after";

/** The two sides of each file under review, and the buttons above its hunks. A hunk that is decided leaves the diff. */
export class ReviewDocuments implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider {
  readonly #reviews = new Map<string, Review>();
  readonly #changed = new vscode.EventEmitter<vscode.Uri>();
  readonly #lensesChanged = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  readonly onDidChangeCodeLenses = this.#lensesChanged.event;

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      ...Object.values(SCHEMES).flatMap((scheme) => [
        vscode.workspace.registerTextDocumentContentProvider(scheme, this),
        vscode.languages.registerCodeLensProvider({ scheme }, this),
      ]),
      vscode.commands.registerCommand(CHOOSE, (id: string, part: ReviewPart, choice: ReviewChoice) =>
        this.#reviews.get(id)?.choose(part, choice).catch(reportError),
      ),
    );
  }

  add(review: Review): void {
    if (this.#reviews.has(review.id)) return;
    this.#reviews.set(review.id, review);
    review.onDidChange(() => {
      for (const { uri } of vscode.workspace.textDocuments)
        if (readReviewId(uri) === review.id) this.#changed.fire(uri);
      this.#lensesChanged.fire();
    });
  }

  remove({ id }: Review): void {
    this.#reviews.delete(id);
  }

  findReview(id: string | undefined): Review | undefined {
    return this.#reviews.get(id ?? "");
  }

  findFile(uri: vscode.Uri): { review: Review; file: ReviewedFile; index: number } | undefined {
    const review = this.findReview(readReviewId(uri));
    const index = Number(uri.query.split("/")[1]);
    const file = review?.files[index];
    return review && file && { review, file, index };
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    const file = this.findFile(uri)?.file;
    return (uri.fragment === "before" ? file?.settled() : file?.outcome()) ?? "";
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    const found = this.findFile(uri);
    if (!found || uri.fragment !== "after") return [];
    const { review, file, index } = found;
    const labels = chooseLabels(review);
    const open = file.openHunks();
    return open.flatMap(({ hunk, from }, at) => {
      const lens = (title: string, part: ReviewPart, choice: ReviewChoice): vscode.CodeLens =>
        new vscode.CodeLens(new vscode.Range(from, 0, from, 0), {
          title,
          command: CHOOSE,
          arguments: [review.id, part, choice],
        });
      const hunkLenses = [
        lens(`$(check) ${labels.keep}`, { file: index, hunk }, "kept"),
        lens(`$(discard) ${labels.drop}`, { file: index, hunk }, "dropped"),
      ];
      // The diff may collapse the top of a file, so the buttons for the whole file go above its first open hunk.
      if (at > 0 || open.length === 1 || review.files.length === 1) return hunkLenses;
      return [
        ...hunkLenses,
        lens(labels.keepFile, { file: index }, "kept"),
        lens(labels.dropFile, { file: index }, "dropped"),
      ];
    });
  }
}

/** Lists each file's own address and those of its two sides. */
export function listAddresses({
  id,
  files,
  isApplied,
}: Review): [file: vscode.Uri, before: vscode.Uri, after: vscode.Uri][] {
  const scheme = isApplied ? SCHEMES.applied : SCHEMES.proposed;
  return files.map(({ change }, index) => {
    const file = vscode.Uri.file(change.absolutePath);
    const side = (fragment: Side): vscode.Uri => file.with({ scheme, query: `${id}/${index}`, fragment });
    return [file, side("before"), side("after")];
  });
}

export function readReviewId(uri: vscode.Uri | undefined): string | undefined {
  return uri && Object.values(SCHEMES).includes(uri.scheme) ? uri.query.split("/")[0] : undefined;
}

function chooseLabels({ isApplied }: Review): Record<"keep" | "drop" | "keepFile" | "dropFile", string> {
  return isApplied
    ? { keep: l10n.t("Keep"), drop: l10n.t("Undo"), keepFile: l10n.t("Keep file"), dropFile: l10n.t("Undo file") }
    : {
        keep: l10n.t("Accept"),
        drop: l10n.t("Reject"),
        keepFile: l10n.t("Accept file"),
        dropFile: l10n.t("Reject file"),
      };
}
