// What each kind of approval shows, and the words of its question and its buttons.
import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import type { ApprovalCard, ReviewCard } from "../../../src/protocol.ts";
import { LinkButton } from "../../controls.tsx";
import { post } from "../../host.ts";
import { Exact } from "../../text/exact.tsx";
import { listHunks, ReviewFiles } from "../review.tsx";

export function ApprovalSubject({ card }: { card: ApprovalCard }): VNode {
  switch (card.kind) {
    case "edit":
      return <ReviewFiles review={card.review} />;
    case "command":
      return (
        <>
          <Verbatim text={card.command} />
          {card.cwd && (
            <p class="plain">
              <Exact text={l10n.t("In the folder {0}", card.cwd)} />
            </p>
          )}
          {card.notes?.map((note) => (
            <p class="plain" key={note}>
              <Exact text={note} />
            </p>
          ))}
        </>
      );
    case "secret":
      return <Verbatim text={card.path} />;
    case "mcp":
      return <Verbatim text={`${card.server}/${card.tool}\n${card.arguments}`} />;
    case "web":
      return <Verbatim text={card.url} />;
    case "hooks":
      return (
        <>
          <Verbatim text={card.commands.join("\n")} />
          <p class="muted">{l10n.t("They then run unasked and outside the sandbox, until they change.")}</p>
        </>
      );
    case "question":
      return <p class="plain">{card.question}</p>;
    case "cap":
      return (
        <p class="plain">
          {card.text}{" "}
          {card.lacksPrices && <LinkButton onClick={() => stopToSetPrices(card.id)}>{l10n.t("Set prices")}</LinkButton>}
        </p>
      );
  }
}

/** Rejects the request, since allowing it would lift the spending cap, and then asks the user for prices. */
function stopToSetPrices(id: number): void {
  post({ type: "answer", id, verdict: { allow: false } });
  post({ type: "mend", fix: "prices" });
}

/** Shows text exactly, with a line count, because blank lines could push the last line out of sight. */
function Verbatim({ text }: { text: string }): VNode {
  const lines = text.split("\n").length;
  return (
    <>
      {lines > 3 && <p class="muted">{l10n.t("{0} lines:", lines)}</p>}
      <pre class="output verbatim">
        <Exact text={text} />
      </pre>
    </>
  );
}

/** `always` is the label above the fields of the Always answer, and is absent where that answer is not offered. */
export function describeCard(card: ApprovalCard): { question: string; always?: string } {
  switch (card.kind) {
    case "edit":
      return {
        question: writeEditQuestion(card.review),
        always: card.isOnceOnly || isPartlyDecided(card.review) ? undefined : l10n.t("Always allows edits:"),
      };
    case "command":
      return {
        question:
          card.sandbox === "left" ? l10n.t("Run this command outside the sandbox?") : l10n.t("Run this command?"),
        always: card.rules.length > 0 ? l10n.t("Always allows:") : undefined,
      };
    case "secret":
      return {
        question: l10n.t("Let the model see this file? It may hold secrets."),
        always: l10n.t("Always allows this file while the conversation is open."),
      };
    case "mcp":
      return {
        question: l10n.t("Call this MCP tool?"),
        always: card.scopes.length > 0 ? l10n.t("Always allows this tool:") : undefined,
      };
    case "web":
      return {
        question: l10n.t("Read pages from {0}?", card.host),
        always: l10n.t("Always allows this host:"),
      };
    case "hooks":
      return { question: l10n.t("Import the hooks in {0}?", card.file) };
    case "question":
      return { question: l10n.t("The agent asks") };
    case "cap":
      return { question: l10n.t("Go past the spending cap?") };
  }
}

export function nameAnswers(card: ApprovalCard): { yes: string; no: string } {
  if (card.kind === "hooks") return { yes: l10n.t("Import"), no: l10n.t("Skip") };
  if (card.kind === "cap" || card.kind === "web") return { yes: l10n.t("Allow"), no: l10n.t("Reject") };
  if (card.kind === "edit" && isPartlyDecided(card.review)) {
    return { yes: l10n.t("Accept the rest"), no: l10n.t("Reject the rest") };
  }
  if (card.kind === "edit" && card.review.files.length > 1)
    return { yes: l10n.t("Accept all"), no: l10n.t("Reject all") };
  return { yes: l10n.t("Allow once"), no: l10n.t("Reject") };
}

function isPartlyDecided(review: ReviewCard): boolean {
  return listHunks(review).some(({ choice }) => choice !== "open");
}

function writeEditQuestion({ files }: ReviewCard): string {
  if (files.length > 1) return l10n.t("Change {0} files?", files.length);
  return files[0]?.state === "new" ? l10n.t("Create this file?") : l10n.t("Apply this edit?");
}
