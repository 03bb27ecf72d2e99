import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { Virtualizer, type VirtualizerHandle } from "virtua";
import type { Row } from "../../src/protocol.ts";
import { IconButton } from "../controls.tsx";
import { post, useUpdate } from "../host.ts";
import { useObservable } from "../observable.ts";
import { useFollowing } from "./following.ts";
import { LiveRows } from "./live.tsx";
import { RowContext } from "./rows/context.ts";
import { status, transcript } from "./state.ts";
import "../styles/rows.css";
import { memo } from "preact/compat";
import { BranchRow, FoldRow, NoticeRow, RestoreRow, StopRow } from "./rows/events.tsx";
import { GroupRow } from "./rows/group.tsx";
import { ReplyRow, UserRow } from "./rows/messages.tsx";
import { RestorePoint } from "./rows/parts.tsx";
import { ContextRow, ToolRow } from "./rows/tools.tsx";

/** Up to this many rows are all drawn, so that a screen reader can walk through them. */
const SHORT_TRANSCRIPT = 100;
/** Rows are fetched by the page, one page ahead on each side. */
const PAGE = 30;
const TYPICAL_ROW_PIXELS = 40;

const RowView = memo(({ row }: { row: Row }) => (
  <>
    {"restorePoint" in row && row.restorePoint !== undefined && <RestorePoint id={row.restorePoint} />}
    <RowContents row={row} />
  </>
));

export function Transcript(): VNode {
  const { rows } = useObservable(transcript);
  const readOnly = useObservable(status)?.readOnly !== undefined;
  const list = useRef<VirtualizerHandle>(null);
  const watched = useRef("");
  const { scroller, content, isFollowing, setFollowing } = useFollowing();
  const [highlighted, setHighlighted] = useState<{ index: number; id: number }>();
  const [opened] = useState(() => new Set<string>());
  const rowContext = useMemo(
    () => ({ readOnly, opened, highlightedId: highlighted?.id, stopFollowing: () => setFollowing(false) }),
    [readOnly, opened, highlighted, setFollowing],
  );

  function watchRowsInSight(offset: number): void {
    if (!list.current) return;
    const first = Math.floor(list.current.findItemIndex(offset) / PAGE);
    const last = Math.floor(list.current.findItemIndex(offset + list.current.viewportSize) / PAGE);
    const range = { from: Math.max(0, first - 1) * PAGE, to: (last + 2) * PAGE };
    if (watched.current !== JSON.stringify(range)) post({ type: "watchRows", ...range });
    watched.current = JSON.stringify(range);
  }

  useUpdate("showRow", ({ index, id }) => {
    setFollowing(false);
    setHighlighted({ index, id });
    list.current?.scrollToIndex(index, { align: "center" });
  });

  return (
    <div class="transcript">
      <div class="scrolling" ref={scroller} role="log" aria-live="off" aria-label={l10n.t("Conversation")} tabIndex={0}>
        <div class="column" ref={content}>
          <RowContext.Provider value={rowContext}>
            <Virtualizer
              ref={list}
              scrollRef={scroller}
              data={rows}
              itemSize={TYPICAL_ROW_PIXELS}
              keepMounted={rows.length <= SHORT_TRANSCRIPT ? [...rows.keys()] : undefined}
              onScroll={watchRowsInSight}
            >
              {(row: Row | undefined, index: number) => (
                <div
                  key={index}
                  class={row ? (index === highlighted?.index ? "row highlighted" : "row") : "row unloaded"}
                >
                  {row && <RowView row={row} />}
                </div>
              )}
            </Virtualizer>
            {!readOnly && <LiveRows />}
          </RowContext.Provider>
        </div>
      </div>
      {!isFollowing && (
        <IconButton
          class="to-end"
          icon="arrow-down"
          label={l10n.t("Go to the end")}
          onClick={() => setFollowing(true)}
        />
      )}
    </div>
  );
}

function RowContents({ row }: { row: Row }): VNode {
  switch (row.kind) {
    case "user":
      return <UserRow row={row} />;
    case "reply":
      return <ReplyRow row={row} />;
    case "context":
      return <ContextRow row={row} />;
    case "tool":
      return <ToolRow row={row} />;
    case "group":
      return <GroupRow row={row} />;
    case "fold":
      return <FoldRow row={row} />;
    case "restore":
      return <RestoreRow row={row} />;
    case "branch":
      return <BranchRow row={row} />;
    case "notice":
      return <NoticeRow row={row} />;
    case "stop":
      return <StopRow row={row} />;
  }
}
