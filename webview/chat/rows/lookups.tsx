import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import type { RowOf, SingleRow } from "../../../src/protocol.ts";
import { RowContext, useOpen } from "./context.ts";
import { ReplyRow } from "./messages.tsx";
import { SendingControls, Toggle } from "./parts.tsx";
import { ToolRow } from "./tools.tsx";

/** A run of reads and searches as one line. What the user has pinned, opened or looked for stays in sight below it. */
export function LookupsRow({ row: { id, rows } }: { row: RowOf<"lookups"> }): VNode {
  const { opened, sought } = useContext(RowContext);
  const [isOpen, toggle] = useOpen(`lookups ${id}`);
  const calls = rows.filter((row) => row.kind === "tool");
  const name = summaryOf(calls);
  const standsOut = (row: SingleRow): boolean =>
    row.id === sought || opened.has(`detail ${row.id}`) || ("sending" in row && row.sending.state === "pinned");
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
          <span class="ellipsis">{name}</span>
        </Toggle>
        <SendingControls sendings={calls.map(({ sending }) => sending)} name={name} />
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

function summaryOf(calls: RowOf<"tool">[]): string {
  const searches = calls.filter(({ tool }) => tool === "search").length;
  const reads = calls.reduce((sum, { places }) => sum + Math.max(1, places), 0) - searches;
  return [
    reads > 0 && (reads === 1 ? l10n.t("1 read") : l10n.t("{0} reads", reads)),
    searches > 0 && (searches === 1 ? l10n.t("1 search") : l10n.t("{0} searches", searches)),
  ]
    .filter(Boolean)
    .join(" · ");
}
