import "./styles/history.css";
import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Virtualizer } from "virtua";
import { type Activity, formatAmounts, type HistoryItem } from "../src/protocol.ts";
import { Icon, IconButton, TextField } from "./controls.tsx";
import { formatShortTime, formatTokens } from "./format.ts";
import { boot, post, useUpdate } from "./host.ts";
import { useFocusWithPage } from "./navigation.ts";

const TYPING_PAUSE_MS = 200;

export function HistoryTab(): VNode {
  const [query, setQuery] = useState("");
  const [items, setItems] = useState<HistoryItem[]>();
  useUpdate("conversations", (update) => update.query === query && setItems(update.items));
  useEffect(() => {
    const timer = setTimeout(() => post({ type: "listConversations", query }), query === "" ? 0 : TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [query]);
  useEffect(() => () => post({ type: "closeHistory" }), []);
  useFocusWithPage(".history vscode-text-field");
  return (
    <div class="page history">
      <TextField label={l10n.t("Search conversations")} value={query} onInput={setQuery} />
      {items?.length === 0 && (
        <p class="muted">{query === "" ? l10n.t("No conversations yet.") : l10n.t("No conversation matches.")}</p>
      )}
      <div class="scrolling">
        <Virtualizer data={items ?? []}>{(item: HistoryItem) => <Item key={item.id} item={item} />}</Virtualizer>
      </div>
    </div>
  );
}

function Item({ item }: { item: HistoryItem }): VNode {
  const { id, project, updatedAt, current, problem, activity, tokens, cost } = item;
  const title = item.title || l10n.t("Untitled");
  const [newTitle, setNewTitle] = useState<string>();

  if (newTitle !== undefined) {
    const cancel = (): void => setNewTitle(undefined);
    const save = (): void => {
      if (newTitle.trim() !== "") post({ type: "renameConversation", id, title: newTitle });
      cancel();
    };
    return (
      <div class="history-item">
        <TextField
          label={l10n.t("Title")}
          value={newTitle}
          autofocus
          onInput={setNewTitle}
          onEnter={save}
          onEscape={cancel}
        />
        <IconButton icon="check" label={l10n.t("Save")} onClick={save} />
        <IconButton icon="close" label={l10n.t("Cancel")} onClick={cancel} />
      </div>
    );
  }
  const state = activity && describeActivity(activity);
  const facts = [
    state?.label ?? (current && l10n.t("Current")),
    tokens > 0 && (formatAmounts(cost, boot.language) || l10n.t("{0} tokens", formatTokens(tokens))),
    item.isFork && l10n.t("Fork"),
    item.hasWorktree && l10n.t("Worktree"),
    formatShortTime(updatedAt),
    project,
  ];
  return (
    <div class="history-item" role="group" aria-label={title}>
      <button type="button" class="open" title={title} onClick={() => post({ type: "openConversation", id })}>
        <span class="ellipsis">
          {state && <Icon name={state.icon} spin={activity === "running"} />} {title}
        </span>
        {problem ? (
          <span class="failed">{problem}</span>
        ) : (
          <span class="muted">{facts.filter(Boolean).join(" · ")}</span>
        )}
      </button>
      <IconButton
        icon="link-external"
        label={l10n.t("Open in an editor tab")}
        onClick={() => post({ type: "openInEditor", id })}
      />
      <IconButton icon="edit" label={l10n.t("Rename")} onClick={() => setNewTitle(item.title)} />
      {activity === "running" || activity === "waiting" ? (
        <IconButton icon="debug-stop" label={l10n.t("Stop")} onClick={() => post({ type: "stopConversation", id })} />
      ) : (
        <IconButton icon="trash" label={l10n.t("Delete")} onClick={() => post({ type: "deleteConversation", id })} />
      )}
    </div>
  );
}

function describeActivity(activity: Activity): { icon: string; label: string } {
  return {
    waiting: { icon: "bell-dot", label: l10n.t("Waiting for you") },
    running: { icon: "loading", label: l10n.t("Running") },
    ended: { icon: "circle-filled", label: l10n.t("Ended") },
  }[activity];
}
