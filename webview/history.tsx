import "./styles/history.css";
import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Virtualizer } from "virtua";
import type { HistoryItem } from "../src/protocol.ts";
import { IconButton, TextField } from "./controls.tsx";
import { formatDateTime } from "./format.ts";
import { post, useUpdate } from "./host.ts";

const TYPING_PAUSE_MS = 200;

export function HistoryTab(): VNode {
  const [query, setQuery] = useState("");
  const [items, setItems] = useState<HistoryItem[]>();
  useUpdate("conversations", (update) => update.query === query && setItems(update.items));
  useEffect(() => {
    const timer = setTimeout(() => post({ type: "listConversations", query }), query === "" ? 0 : TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [query]);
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
  const { id, project, updatedAt, current, problem } = item;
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
  const facts = [current && l10n.t("Current"), formatDateTime(updatedAt), project];
  return (
    <div class="history-item" role="group" aria-label={title}>
      <button type="button" class="open" title={title} onClick={() => post({ type: "openConversation", id })}>
        <span class="ellipsis">{title}</span>
        {problem ? (
          <span class="failed">{problem}</span>
        ) : (
          <span class="muted ellipsis">{facts.filter(Boolean).join(" · ")}</span>
        )}
      </button>
      <IconButton icon="edit" label={l10n.t("Rename")} onClick={() => setNewTitle(item.title)} />
      <IconButton icon="trash" label={l10n.t("Delete")} onClick={() => post({ type: "deleteConversation", id })} />
    </div>
  );
}
