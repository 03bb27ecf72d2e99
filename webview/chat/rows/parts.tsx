import * as l10n from "@vscode/l10n";
import type { ComponentChildren, VNode } from "preact";
import { useContext } from "preact/hooks";
import { type SendState, sumBy, type ToHost } from "../../../src/protocol.ts";
import { Icon, IconButton, LinkButton } from "../../controls.tsx";
import { formatCount, formatTokens, nameState } from "../../format.ts";
import { post } from "../../host.ts";
import { RowContext } from "./context.ts";

const NAME_CHARS = 60;
const CUT_STATES = ["folded", "trimmed", "excluded"] as const;

/**
 * Shows the button that pins a row's messages, and a label if they are not sent whole, such as "trimmed". `name` makes
 * the button's accessible name unique.
 */
export function SendingControls({ sendStates, name }: { sendStates: SendState[]; name: string }): VNode {
  const { readOnly } = useContext(RowContext);
  const isPinned = sendStates.every(({ state }) => state === "pinned");
  const state = isPinned ? "pinned" : CUT_STATES.find((cut) => sendStates.some((sending) => sending.state === cut));
  const tokens = sumBy(sendStates, (sending) => sending.tokens);
  const fullTokens = sumBy(sendStates, (sending) => sending.fullTokens);
  const shortName = name.slice(0, NAME_CHARS);
  const size = l10n.t("The next request holds {0} of its {1} tokens", formatCount(tokens), formatCount(fullTokens));
  const hint = isPinned
    ? l10n.t("Unpin: it may be trimmed or folded again")
    : l10n.t("Pin: every request will hold it whole. That cannot make the model obey it.");

  function togglePin(): void {
    for (const { id } of sendStates.filter((sending) => isPinned || sending.state !== "pinned")) {
      post({ type: "dashboard/mark", action: isPinned ? "unpin" : "pin", id });
    }
  }

  return (
    <>
      {tokens < fullTokens && (
        <span class="size muted" title={size}>
          {formatTokens(fullTokens)} → {formatTokens(tokens)}
        </span>
      )}
      {state && (
        <span class={`state ${state}`} title={size}>
          {nameState(state)}
        </span>
      )}
      {!readOnly && (
        <IconButton
          class={isPinned ? "pin on" : "pin"}
          icon={isPinned ? "pinned" : "pin"}
          label={isPinned ? l10n.t("Unpin message: {0}", shortName) : l10n.t("Pin message: {0}", shortName)}
          title={`${hint}\n${size}`}
          onClick={togglePin}
        />
      )}
    </>
  );
}

export function Action({ action, children }: { action: ToHost; children: string }): VNode {
  return <LinkButton onClick={() => post(action)}>{children}</LinkButton>;
}

interface MessageActionsProps {
  sending: SendState;
  /** The reply whose request can be opened. */
  reply?: number;
  /** These extra actions come first, and are hidden in a read-only conversation. */
  children?: ComponentChildren;
}

export function MessageActions({ sending, reply, children }: MessageActionsProps): VNode {
  const { readOnly } = useContext(RowContext);
  const { id, state } = sending;
  return (
    <div class="actions">
      {!readOnly && children}
      {!readOnly && <Action action={{ type: "fork", id }}>{l10n.t("Fork from here")}</Action>}
      <Action action={{ type: "copyMessage", id }}>{l10n.t("Copy")}</Action>
      {(state === "trimmed" || state === "folded") && (
        <Action action={{ type: "dashboard/open-trim", id }}>{l10n.t("Compare with original")}</Action>
      )}
      {reply !== undefined && (
        <Action action={{ type: "dashboard/open-request", id: reply }}>{l10n.t("Open request")}</Action>
      )}
      {!readOnly && <ContextActions {...sending} />}
    </div>
  );
}

function ContextActions({ id, state, canExclude }: SendState): VNode {
  return (
    <>
      {(state === "excluded" || state === "folded") && (
        <Action action={{ type: "dashboard/mark", action: "restore", id }}>{l10n.t("Restore message")}</Action>
      )}
      {canExclude && <Action action={{ type: "dashboard/mark", action: "exclude", id }}>{l10n.t("Exclude")}</Action>}
      <Action action={{ type: "dashboard/fold", upTo: id }}>{l10n.t("Fold up to here")}</Action>
    </>
  );
}

export function RestoreCheckpoint({ id }: { id: number }): VNode {
  return <Action action={{ type: "restoreCheckpoint", id }}>{l10n.t("Restore checkpoint")}</Action>;
}

/** Stands above a message after which the agent changed files. */
export function RestorePoint({ id }: { id: number }): VNode | null {
  if (useContext(RowContext).readOnly) return null;
  return (
    <button
      type="button"
      class="restore-point"
      title={l10n.t("Take the files, the conversation or both back to before this message")}
      onClick={() => post({ type: "restoreCheckpoint", id })}
    >
      <Icon name="discard" />
      {l10n.t("Restore to here")}
    </button>
  );
}

export function LineCounts({ changes }: { changes: { added: number; removed: number }[] }): VNode {
  return (
    <span class="outcome">
      <span class="plus">+{sumBy(changes, ({ added }) => added)}</span>{" "}
      <span class="minus">−{sumBy(changes, ({ removed }) => removed)}</span>
    </span>
  );
}

/** Follows a text that is too long for the panel. */
export function ShowAll({ id }: { id: number }): VNode {
  return (
    <p class="muted">
      {l10n.t("Only the start is shown.")}{" "}
      <Action action={{ type: "dashboard/open-original", id }}>{l10n.t("Open all of it")}</Action>
    </p>
  );
}

interface ToggleProps {
  icon: string;
  isOpen: boolean;
  onToggle(this: void): void;
  title?: string;
  children: ComponentChildren;
}

/** The line that opens a compact row. */
export function Toggle({ icon, isOpen, onToggle, title, children }: ToggleProps): VNode {
  return (
    <button type="button" class="toggle" aria-expanded={isOpen} title={title} onClick={onToggle}>
      <Icon name={isOpen ? "chevron-down" : icon} />
      {children}
    </button>
  );
}
