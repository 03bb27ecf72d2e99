import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import type { CallLabel, RowByKind } from "../../../src/protocol.ts";
import { IconButton } from "../../controls.tsx";
import { toDataUrl } from "../../format.ts";
import { post } from "../../host.ts";
import { DiffView } from "../../text/exact.tsx";
import { Linked } from "../../text/links.tsx";
import { Agents } from "./agents.tsx";
import { useDetail, useOpen } from "./context.ts";
import { Action, LineCounts, MessageActions, RestoreCheckpoint, SendingControls, ShowAll, Toggle } from "./parts.tsx";

function describeTool({ tool }: CallLabel): { icon: string; verb: string } {
  const known = new Map([
    ["read_file", { icon: "file", verb: l10n.t("Read") }],
    ["list_dir", { icon: "folder", verb: l10n.t("List") }],
    ["search", { icon: "search", verb: l10n.t("Search") }],
    ["edit_file", { icon: "edit", verb: l10n.t("Edit") }],
    ["write_file", { icon: "new-file", verb: l10n.t("Write") }],
    ["rename", { icon: "symbol-keyword", verb: l10n.t("Rename") }],
    ["run_command", { icon: "terminal", verb: l10n.t("Run") }],
    ["recall", { icon: "history", verb: l10n.t("Recall") }],
    ["delegate", { icon: "organization", verb: l10n.t("Delegate") }],
    ["ask", { icon: "question", verb: l10n.t("Ask") }],
    ["checklist", { icon: "checklist", verb: l10n.t("Checklist") }],
    ["skill", { icon: "book", verb: l10n.t("Load") }],
    ["mcp", { icon: "plug", verb: "MCP" }],
  ]);
  return known.get(tool) ?? { icon: "tools", verb: tool };
}

export function CallName({ call }: { call: CallLabel }): VNode {
  return (
    <>
      <span class="verb">{describeTool(call).verb}</span>{" "}
      {call.places > 1 && <span class="outcome">{call.places}×</span>}{" "}
      <span class={call.places === 1 ? "subject ellipsis path" : "subject ellipsis"}>
        {call.subject && call.tool !== "checklist" && <span dir="ltr">{call.subject}</span>}
      </span>
    </>
  );
}

export function ToolRow({ row }: { row: RowByKind<"tool"> }): VNode {
  const { id, sending, subject, call, lines, agents, forUser, read, edited } = row;
  const [isOpen, toggle] = useOpen(`detail ${id}`);
  const { icon, verb } = describeTool(row);
  const name = `${verb} ${subject}`;
  const failureLabel = describeFailure(row);
  const path = read?.path ?? (edited.length === 1 ? edited[0] : undefined);
  return (
    <article class={`compact ${sending.state}`} aria-label={name}>
      <div class="line">
        <Toggle icon={icon} isOpen={isOpen} onToggle={toggle} title={`${row.tool} ${subject}`}>
          <CallName call={row} />{" "}
          {failureLabel && <span class={forUser?.rejected ? "outcome" : "outcome failed"}>{failureLabel}</span>}
          {lines && <LineCounts changes={[lines]} />}
        </Toggle>
        {path !== undefined && (
          <IconButton
            class="on-hover"
            icon="go-to-file"
            label={l10n.t("Open {0}", path)}
            onClick={() => post({ type: "openFile", path: read?.lines ? `${path}:${read.lines}` : path })}
          />
        )}
        <SendingControls sendStates={[sending]} name={name} />
      </div>
      {forUser?.text && <p class={forUser.rejected ? "aside plain" : "aside plain muted"}>{forUser.text}</p>}
      <Agents agents={agents} />
      {isOpen && (
        <div class="opened">
          <Contents row={row} />
          <MessageActions sending={sending} reply={call?.id}>
            {read && <Action action={{ type: "dashboard/pin-file", path: read.path }}>{l10n.t("Pin file")}</Action>}
            <RestoreCheckpoint id={id} />
          </MessageActions>
        </div>
      )}
    </article>
  );
}

export function ContextRow({ row }: { row: RowByKind<"context"> }): VNode {
  const { id, sending, origin, label } = row;
  const [isOpen, toggle] = useOpen(`detail ${id}`);
  const icon = { mention: "mention", image: "file-media", file: "file", note: "note" }[origin];
  return (
    <article class={`compact ${sending.state}`} aria-label={label}>
      <div class="line">
        <Toggle icon={icon} isOpen={isOpen} onToggle={toggle} title={label}>
          {origin === "image" && !isOpen && <Thumbnail id={id} />}
          <span class={origin === "note" ? "ellipsis" : "subject ellipsis path"}>
            <span dir="ltr">{label}</span>
          </span>
        </Toggle>
        {/* The row of an unpinned file has no pin button. The user pins the file itself again. */}
        {(origin !== "file" || sending.state === "pinned") && <SendingControls sendStates={[sending]} name={label} />}
      </div>
      {isOpen && (
        <div class="opened">
          <Contents row={row} />
          {origin !== "file" && <MessageActions sending={sending} />}
        </div>
      )}
    </article>
  );
}

function Thumbnail({ id }: { id: number }): VNode {
  const image = useDetail(id)?.image;
  return <img class="thumbnail" src={image && toDataUrl(image)} alt="" />;
}

function Contents({ row }: { row: RowByKind<"tool" | "context"> }): VNode {
  const detail = useDetail(row.id);
  if (!detail) return <p class="muted">{l10n.t("Loading…")}</p>;
  const { body, image, changes = [] } = detail;
  if (image) return <img src={toDataUrl(image)} alt={body.text} />;
  return (
    <>
      {row.kind === "tool" && row.call && (
        <>
          <div class="line">
            <span class="grow muted">{l10n.t("Call")}</span>
            <SendingControls sendStates={[row.call]} name={l10n.t("the call to {0}", row.tool)} />
          </div>
          <pre class="output brief">
            {detail.arguments && detail.arguments.text + (detail.arguments.cut ? "…" : "")}
          </pre>
          <div class="line muted">{l10n.t("Result")}</div>
        </>
      )}
      {changes.map(({ path, diff }) => (
        <div key={path}>
          {changes.length > 1 && (
            <p class="plain">
              <Linked text={path} />
            </p>
          )}
          <DiffView text={diff.text.slice(diff.text.indexOf("@@")) + (diff.cut ? "…" : "")} />
        </div>
      ))}
      <pre class={changes.length > 0 ? "output brief" : "output"}>
        <Linked text={body.text} />
      </pre>
      {body.cut && <ShowAll id={row.id} />}
    </>
  );
}

function describeFailure({ failure, forUser, exitCode }: RowByKind<"tool">): string | undefined {
  if (forUser?.rejected) return failure ? l10n.t("you rejected") : l10n.t("you kept a part");
  if (failure === "denied") return l10n.t("not allowed");
  if (failure === "interrupted") return l10n.t("interrupted");
  if (failure === "timeout") return l10n.t("timed out");
  if (exitCode) return l10n.t("exit {0}", exitCode);
  return failure && l10n.t("failed");
}
