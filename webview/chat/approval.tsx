import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ApprovalCard, ChatCommand } from "../../src/protocol.ts";
import { Button, LinkButton, TextField } from "../controls.tsx";
import { post } from "../host.ts";
import { useStore } from "../store.ts";
import { Diff, Exact } from "../text/exact.tsx";
import { approvals } from "./state.ts";

type Verdict = Extract<ChatCommand, { type: "answer" }>["verdict"];

/** The oldest open question. It stands outside the transcript, where no reply can imitate it. */
export function ApprovalPrompt(): VNode | null {
  const [first, ...others] = useStore(approvals);
  return first ? <Card key={first.id} card={first} others={others.length} /> : null;
}

function Card({ card, others }: { card: ApprovalCard; others: number }): VNode {
  const [reason, setReason] = useState<string>();
  const answer = (verdict: Verdict): void => post({ type: "answer", id: card.id, verdict });
  const reject = (): void => answer({ allow: false, reason: reason?.trim() || undefined });
  const { question, always } = wordingOf(card);
  return (
    <section
      class="approval"
      aria-label={question}
      // The second half of a double click must not answer the next question.
      onClickCapture={(event) => event.detail > 1 && event.stopPropagation()}
    >
      <div class="line">
        <strong class="grow">{question}</strong>
        {others > 0 && <span class="muted">{l10n.t("{0} more", others)}</span>}
      </div>
      {card.agent && (
        <p class="muted ellipsis" title={card.agent}>
          {l10n.t("Sub-agent: {0}", card.agent)}
        </p>
      )}
      <div class="scrolling">
        <Subject card={card} />
        {always && (
          <p class="muted">
            <Exact text={always} />
          </p>
        )}
      </div>
      {reason !== undefined && (
        <TextField
          label={l10n.t("Tell the agent why")}
          value={reason}
          autofocus
          onInput={setReason}
          onEnter={reject}
          onEscape={() => setReason(undefined)}
        />
      )}
      <div class="buttons">
        <Button onClick={() => answer({ allow: true })}>{l10n.t("Allow once")}</Button>
        {always && (
          <Button appearance="secondary" onClick={() => answer({ allow: true, always: true })}>
            {l10n.t("Always")}
          </Button>
        )}
        <Button appearance="secondary" onClick={reject}>
          {l10n.t("Reject")}
        </Button>
      </div>
      <div class="actions">
        {card.kind === "edit" && (
          <LinkButton onClick={() => post({ type: "reviewEdit", id: card.id })}>{l10n.t("Open diff")}</LinkButton>
        )}
        {reason === undefined && card.kind !== "cap" && (
          <LinkButton onClick={() => setReason("")}>{l10n.t("Give a reason…")}</LinkButton>
        )}
      </div>
    </section>
  );
}

function Subject({ card }: { card: ApprovalCard }): VNode {
  switch (card.kind) {
    case "edit":
      return (
        <>
          <p class="plain">
            <Exact text={card.path} />
          </p>
          <Diff text={card.diff.text} />
          {card.diff.cut && <p class="failed">{l10n.t("The change is too long to show here. Open the diff.")}</p>}
        </>
      );
    case "command":
      return (
        <>
          <Verbatim text={card.command} />
          {card.cwd && (
            <p class="plain">
              <Exact text={l10n.t("In the folder {0}", card.cwd)} />
            </p>
          )}
        </>
      );
    case "secret":
      return <Verbatim text={card.path} />;
    case "mcp":
      return <Verbatim text={`${card.server}/${card.tool}\n${card.arguments}`} />;
    case "cap":
      return <p class="plain">{card.text}</p>;
  }
}

/** It counts the lines, since blank ones could push the last out of sight. */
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

/** `always` says what that answer would allow. Absent: it cannot be given. */
function wordingOf(card: ApprovalCard): { question: string; always?: string } {
  switch (card.kind) {
    case "edit":
      return {
        question: card.isNew ? l10n.t("Create this file?") : l10n.t("Apply this edit?"),
        always: l10n.t("Always: allows edits in every project, until you change the approvals setting."),
      };
    case "command":
      return {
        question: l10n.t("Run this command?"),
        always: card.rules.length > 0 ? l10n.t("Always: allows {0}", card.rules.join(", ")) : undefined,
      };
    case "secret":
      return {
        question: l10n.t("Let the model see this file? It may hold secrets."),
        always: l10n.t("Always: allows this file while the conversation is open."),
      };
    case "mcp":
      return { question: l10n.t("Call this MCP tool?"), always: l10n.t("Always: allows this tool from now on.") };
    case "cap":
      return { question: l10n.t("Go past the spending cap?") };
  }
}
