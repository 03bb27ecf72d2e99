import "../styles/review.css";
import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { FileCard, ReviewCard, ReviewChoice, ReviewPart } from "../../src/protocol.ts";
import { Button, IconButton, LinkButton } from "../controls.tsx";
import { post } from "../host.ts";
import { DiffView, Exact } from "../text/exact.tsx";
import { LineCounts, Toggle } from "./rows/parts.tsx";
import { useObservable } from "../observable.ts";
import { useFocusHandOver } from "./focus.ts";
import { runReview } from "./state.ts";

type Hunk = FileCard["hunks"][number];

export function listHunks({ files }: ReviewCard): Hunk[] {
  return files.flatMap(({ hunks }) => hunks);
}

/** Lists the files of a change. Each expands to show its hunks. */
export function ReviewFiles({ review }: { review: ReviewCard }): VNode {
  return (
    <div class="review-files">
      {review.files.map((file, index) => (
        <File key={file.path} review={review} file={file} index={index} />
      ))}
    </div>
  );
}

function File({ review, file, index }: { review: ReviewCard; file: FileCard; index: number }): VNode {
  const { path, state, hunks } = file;
  const isOnlyFile = review.files.length === 1;
  const [isOpen, setOpen] = useState(isOnlyFile && !review.isApplied);
  const nameStart = path.lastIndexOf("/") + 1;
  const mark = { new: l10n.t("new"), deleted: l10n.t("deleted"), edited: undefined }[state];
  return (
    <div
      role="group"
      aria-label={path}
      class={hunks.every(({ choice }) => choice === "dropped") ? "dropped" : undefined}
    >
      <div class="line">
        <Toggle icon="chevron-right" isOpen={isOpen} onToggle={() => setOpen(!isOpen)} title={path}>
          <span class="file">
            <span class="name">
              <Exact text={path.slice(nameStart)} />
            </span>{" "}
            <span class="details">
              <span class="folder ellipsis muted">
                <Exact text={path.slice(0, nameStart)} />
              </span>{" "}
              {file.isUncertain && <span class="outcome muted">{l10n.t("may be yours")}</span>}{" "}
              {mark && !file.isUncertain && <span class="outcome muted">{mark}</span>} <LineCounts changes={hunks} />
            </span>
          </span>
        </Toggle>
        {(!isOnlyFile || file.isUncertain) && (
          <Chooser review={review} part={{ file: index }} hunks={hunks} name={path} />
        )}
      </div>
      {file.during && isOpen && (
        <p class="muted ellipsis" title={file.during}>
          {l10n.t("Changed by {0}", file.during)}
        </p>
      )}
      {file.isUncertain && isOpen && (
        <p class="muted">{l10n.t("It changed while a command ran, so the change may be yours. Undo all leaves it.")}</p>
      )}
      {isOpen &&
        hunks.map((hunk, at) => (
          <div key={at} class={`hunk ${hunk.choice}`} role="group" aria-label={l10n.t("Line {0}", hunk.line)}>
            {hunks.length > 1 && (
              <div class="line">
                <span class="grow muted">{l10n.t("Line {0}", hunk.line)}</span>
                <Chooser review={review} part={{ file: index, hunk: at }} hunks={[hunk]} />
              </div>
            )}
            {hunk.diff.text && <DiffView text={hunk.diff.text} />}
            {hunk.diff.cut && <p class="failed">{l10n.t("The change is too long to show here. Open the diff.")}</p>}
          </div>
        ))}
    </div>
  );
}

/**
 * The buttons that accept or reject a file or a hunk. With a `name`, they are icons, to leave room for the file's name.
 * They stay after a choice, so that the focus is not lost.
 */
function Chooser({
  review,
  part,
  hunks,
  name,
}: {
  review: ReviewCard;
  part: ReviewPart;
  hunks: Hunk[];
  name?: string;
}): VNode {
  const isDecided = hunks.every(({ choice }) => choice !== "open");
  const buttons = [
    { choice: "kept", icon: "check", word: review.isApplied ? l10n.t("Keep") : l10n.t("Accept") },
    {
      choice: "dropped",
      icon: review.isApplied ? "discard" : "close",
      word: review.isApplied ? l10n.t("Undo") : l10n.t("Reject"),
    },
  ] as const;
  const choose = (choice: ReviewChoice): void => post({ type: "choose", review: review.id, part, choice });
  function press(choice: ReviewChoice, isPressed: boolean): void {
    if (isDecided) choose("open");
    if (!isPressed) choose(choice);
  }
  return (
    <span class="chooser">
      {buttons.map(({ choice, icon, word }) => {
        const pressed = isDecided && hunks.some((hunk) => hunk.choice === choice);
        return name === undefined ? (
          <LinkButton key={choice} aria-pressed={pressed} onClick={() => press(choice, pressed)}>
            {word}
          </LinkButton>
        ) : (
          <IconButton
            key={choice}
            icon={icon}
            label={`${word} ${name}`}
            pressed={pressed}
            onClick={() => press(choice, pressed)}
          />
        );
      })}
    </span>
  );
}

/** What a run changed, to keep or undo. */
export function RunReviewCard(): VNode | null {
  const review = useObservable(runReview);
  return review ? <Card key={review.id} review={review} /> : null;
}

function Card({ review }: { review: ReviewCard }): VNode {
  const [isOpen, setOpen] = useState(true);
  const hunks = listHunks(review);
  const certain = review.files.flatMap((file) => (file.isUncertain ? [] : file.hunks));
  const open = certain.filter(({ choice }) => choice === "open").length;
  const isUntouched = hunks.every(({ choice }) => choice === "open");
  const count = review.files.length;
  const title = count === 1 ? l10n.t("1 file changed") : l10n.t("{0} files changed", count);
  const choose = (choice: ReviewChoice): void => post({ type: "choose", review: review.id, part: {}, choice });
  return (
    <section class="approval after-run" aria-label={title} ref={useFocusHandOver()}>
      <div class="line">
        <Toggle icon="chevron-right" isOpen={isOpen} onToggle={() => setOpen(!isOpen)}>
          <strong class="ellipsis">{title}</strong> <LineCounts changes={hunks} />
        </Toggle>
        <LinkButton onClick={() => post({ type: "showReview", review: review.id })}>{l10n.t("Open diff")}</LinkButton>
      </div>
      {isOpen && (
        <div class="scrolling">
          <ReviewFiles review={review} />
        </div>
      )}
      <div class="buttons">
        <Button onClick={() => post({ type: "endRunReview" })}>
          {isUntouched ? l10n.t("Keep all") : open > 0 ? l10n.t("Keep the rest") : l10n.t("Done")}
        </Button>
        <Button
          appearance="secondary"
          disabled={isUntouched && open === 0}
          onClick={() => choose(open > 0 ? "dropped" : "open")}
        >
          {isUntouched ? l10n.t("Undo all") : open > 0 ? l10n.t("Undo the rest") : l10n.t("Redo all")}
        </Button>
      </div>
    </section>
  );
}
