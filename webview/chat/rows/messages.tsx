import * as l10n from "@vscode/l10n";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { RowByKind } from "../../../src/protocol.ts";
import { Button, closeOnEscape, IconButton, isComposing, LinkButton } from "../../controls.tsx";
import { post } from "../../host.ts";
import { Linked } from "../../text/links.tsx";
import { Markdown } from "../../text/markdown.tsx";
import { useFocusHandOver } from "../focus.ts";
import { useDetail, useOpen } from "./context.ts";
import { Action, MessageActions, RestoreCheckpoint, SendingControls, ShowAll, Toggle } from "./parts.tsx";

export function UserRow({ row }: { row: RowByKind<"user"> }): VNode {
  const { id, body, sending } = row;
  const [hasActions, toggleActions] = useOpen(`actions ${id}`);
  const [isEditing, setEditing] = useState(false);
  const close = (): void => setEditing(false);
  if (isEditing)
    return body.cut ? <LongEditor id={id} onClose={close} /> : <Editor id={id} text={body.text} onClose={close} />;
  return (
    <article
      class={`message user ${sending.state}`}
      aria-label={l10n.t("You")}
      onKeyDown={closeOnEscape(hasActions, toggleActions)}
    >
      <div class="line corner">
        <MoreButton isOpen={hasActions} onToggle={toggleActions} />
        <SendingControls sendStates={[sending]} name={body.text} />
      </div>
      <p class={isLong(body.text) ? "plain long" : "plain"}>
        <Linked text={body.text} />
      </p>
      {body.cut && <ShowAll id={id} />}
      {hasActions && (
        <MessageActions sending={sending}>
          <LinkButton onClick={() => setEditing(true)}>{l10n.t("Edit and resend")}</LinkButton>
          <RestoreCheckpoint id={id} />
        </MessageActions>
      )}
    </article>
  );
}

/** A long message scrolls within its row. A short one flows around the buttons. */
function isLong(text: string): boolean {
  return text.length > 600 || text.split("\n").length > 12;
}

export function ReplyRow({ row }: { row: RowByKind<"reply"> }): VNode {
  const { id, body, sending, hasReasoning, finish } = row;
  const [hasActions, toggleActions] = useOpen(`actions ${id}`);
  const ending = {
    complete: undefined,
    length: l10n.t("Cut off at the output limit."),
    refused: l10n.t("The model refused."),
    interrupted: l10n.t("Interrupted."),
  }[finish];
  return (
    <article
      class={`message reply ${sending.state}`}
      aria-label={l10n.t("Reply")}
      onKeyDown={closeOnEscape(hasActions, toggleActions)}
    >
      <div class="line corner">
        <MoreButton isOpen={hasActions} onToggle={toggleActions} />
        <SendingControls sendStates={[sending]} name={body.text || l10n.t("Reply")} />
      </div>
      {hasReasoning && (
        <Reasoning name={String(id)} label={l10n.t("Reasoning")}>
          <StoredReasoning id={id} />
        </Reasoning>
      )}
      <Markdown text={body.text} />
      {body.cut && <ShowAll id={id} />}
      {ending && <p class="muted">{ending}</p>}
      {hasActions && (
        <MessageActions sending={sending} reply={id}>
          <Action action={{ type: "retry", id }}>{l10n.t("Retry")}</Action>
          <RestoreCheckpoint id={id} />
        </MessageActions>
      )}
    </article>
  );
}

export function Reasoning({
  name,
  label,
  children,
}: {
  name: string;
  label: string;
  children: ComponentChildren;
}): VNode {
  const [isOpen, toggle] = useOpen(`reasoning ${name}`);
  return (
    <>
      <div class="line muted">
        <Toggle icon="chevron-right" isOpen={isOpen} onToggle={toggle}>
          {label}
        </Toggle>
      </div>
      {isOpen && <p class="reasoning plain muted">{children}</p>}
    </>
  );
}

function StoredReasoning({ id }: { id: number }): VNode {
  const body = useDetail(id)?.body;
  return <>{body && body.text + (body.cut ? "…" : "")}</>;
}

function MoreButton({ isOpen, onToggle }: { isOpen: boolean; onToggle(this: void): void }): VNode {
  return (
    <IconButton class="more" icon="ellipsis" label={l10n.t("More actions")} expanded={isOpen} onClick={onToggle} />
  );
}

/** Loads the whole text before editing, since the row holds only the start of a long message. */
function LongEditor({ id, onClose }: { id: number; onClose(this: void): void }): VNode {
  const text = useDetail(id)?.body.text;
  return text === undefined ? (
    <p class="muted">{l10n.t("Loading…")}</p>
  ) : (
    <Editor id={id} text={text} onClose={onClose} />
  );
}

function Editor({ id, text, onClose }: { id: number; text: string; onClose(this: void): void }): VNode {
  const [draft, setDraft] = useState(text);
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => box.current?.focus(), []);
  const isEmpty = draft.trim() === "";
  // The editor stays until the row is replaced, so that a failure loses nothing.
  const resend = (): void => post({ type: "resend", id, text: draft });

  function onKeyDown(event: KeyboardEvent): void {
    if (isComposing(event) || event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    if (!isEmpty) resend();
  }

  return (
    <section ref={useFocusHandOver()} class="message user editing" onKeyDown={closeOnEscape(true, onClose)}>
      <div class="input-box">
        <textarea
          ref={box}
          aria-label={l10n.t("Edit message")}
          value={draft}
          onInput={(event) => setDraft(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
      </div>
      <p class="muted">{l10n.t("This replaces the message and all that followed it. Files stay as they are.")}</p>
      <div class="buttons">
        <Button disabled={isEmpty} onClick={resend}>
          {l10n.t("Resend")}
        </Button>
        <Button appearance="secondary" onClick={onClose}>
          {l10n.t("Cancel")}
        </Button>
      </div>
    </section>
  );
}
