import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { type RowByKind, type SingleRow, sumBy } from "../../../src/protocol.ts";
import { RowContext, useOpen } from "./context.ts";
import { ReplyRow } from "./messages.tsx";
import { LineCounts, SendingControls, Toggle } from "./parts.tsx";
import { ToolRow } from "./tools.tsx";

const EDITING = ["edit_file", "write_file"];

/**
 * Consecutive reads and searches, or consecutive edits, as one line. A row that is pinned, opened or highlighted stays
 * in sight below it.
 */
export function GroupRow({ row: { id, rows } }: { row: RowByKind<"group"> }): VNode {
  const { opened, highlightedId } = useContext(RowContext);
  const [isOpen, toggle] = useOpen(`group ${id}`);
  const calls = rows.filter((row) => row.kind === "tool");
  const changes = calls.flatMap(({ lines }) => lines ?? []);
  const name = calls.some(({ tool }) => EDITING.includes(tool)) ? describeEdits(calls) : describeLookups(calls);
  const standsOut = (row: SingleRow): boolean =>
    row.id === highlightedId || opened.has(`detail ${row.id}`) || ("sending" in row && row.sending.state === "pinned");
  const allPinned = calls.every(({ sending }) => sending.state === "pinned");
  const shown = isOpen ? rows : allPinned ? [] : rows.filter(standsOut);
  return (
    <div class="compact">
      <article class="line" aria-label={name}>
        <Toggle
          icon="chevron-right"
          isOpen={isOpen}
          onToggle={toggle}
          title={calls.map((call) => call.subject).join("\n")}
        >
          <span class="ellipsis">{name}</span> {changes.length > 0 && <LineCounts changes={changes} />}
        </Toggle>
        <SendingControls sendStates={calls.map(({ sending }) => sending)} name={name} />
      </article>
      {shown.length > 0 && (
        <div class="members">
          {shown.map((row) =>
            row.kind === "tool" ? (
              <ToolRow key={row.id} row={row} />
            ) : (
              row.kind === "reply" && <ReplyRow key={row.id} row={row} />
            ),
          )}
        </div>
      )}
    </div>
  );
}

function describeEdits(calls: RowByKind<"tool">[]): string {
  const [first = "", ...others] = new Set(calls.flatMap(({ edited }) => edited));
  return others.length === 0
    ? l10n.t("{0} edits in {1}", calls.length, first.slice(first.lastIndexOf("/") + 1))
    : l10n.t("{0} edits in {1} files", calls.length, others.length + 1);
}

function describeLookups(calls: RowByKind<"tool">[]): string {
  const searches = calls.filter(({ tool }) => tool === "search").length;
  const reads = sumBy(calls, ({ places }) => Math.max(1, places)) - searches;
  return [
    reads > 0 && (reads === 1 ? l10n.t("1 read") : l10n.t("{0} reads", reads)),
    searches > 0 && (searches === 1 ? l10n.t("1 search") : l10n.t("{0} searches", searches)),
  ]
    .filter(Boolean)
    .join(" · ");
}
