import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import type { AgentLine, CallLabel, RowOf } from "../../../src/protocol.ts";
import { Icon } from "../../controls.tsx";
import { formatMoney, formatTokens } from "../../format.ts";
import { post } from "../../host.ts";
import { Diff } from "../../text/exact.tsx";
import { useDetail, useOpen } from "./context.ts";
import { Action, MessageActions, RestoreCheckpoint, SendingControls, ShowAll, Toggle } from "./parts.tsx";

const PATH_TOOLS = ["read_file", "list_dir", "edit_file", "write_file"];

function lookOf({ tool }: CallLabel): { icon: string; verb: string } {
  const looks = new Map([
    ["read_file", { icon: "file", verb: l10n.t("Read") }],
    ["list_dir", { icon: "folder", verb: l10n.t("List") }],
    ["search", { icon: "search", verb: l10n.t("Search") }],
    ["edit_file", { icon: "edit", verb: l10n.t("Edit") }],
    ["write_file", { icon: "new-file", verb: l10n.t("Write") }],
    ["run_command", { icon: "terminal", verb: l10n.t("Run") }],
    ["recall", { icon: "history", verb: l10n.t("Recall") }],
    ["delegate", { icon: "organization", verb: l10n.t("Delegate") }],
  ]);
  return looks.get(tool) ?? { icon: "tools", verb: tool };
}

/** What a call does, and to what. */
export function CallName({ call }: { call: CallLabel }): VNode {
  return (
    <>
      <span class="verb">{lookOf(call).verb}</span>{" "}
      <span class={PATH_TOOLS.includes(call.tool) ? "subject ellipsis path" : "subject ellipsis"}>
        {call.subject && <span dir="ltr">{call.subject}</span>}
      </span>
    </>
  );
}

export function ToolRow({ row }: { row: RowOf<"tool"> }): VNode {
  const { id, sending, subject, call, lines, agents } = row;
  const [isOpen, toggle] = useOpen(`detail ${id}`);
  const { icon, verb } = lookOf(row);
  const name = `${verb} ${subject}`;
  const trouble = troubleOf(row);
  const path = row.file ?? row.edited;
  return (
    <article class={`compact ${sending.state}`} aria-label={name}>
      <div class="line">
        <Toggle icon={icon} isOpen={isOpen} onToggle={toggle} title={`${row.tool} ${subject}`}>
          <CallName call={row} /> {trouble && <span class="outcome failed">{trouble}</span>}
          {lines && (
            <span class="outcome">
              <span class="plus">+{lines.added}</span> <span class="minus">−{lines.removed}</span>
            </span>
          )}
        </Toggle>
        <SendingControls sending={sending} name={name} />
      </div>
      <Agents agents={agents} />
      {isOpen && (
        <div class="opened">
          <Contents row={row} />
          <MessageActions sending={sending} reply={call?.id}>
            {path !== undefined && <Action action={{ type: "openFile", path }}>{l10n.t("Open file")}</Action>}
            {row.file !== undefined && (
              <Action action={{ type: "dashboard/pin-file", path: row.file }}>{l10n.t("Pin file")}</Action>
            )}
            <RestoreCheckpoint id={id} />
          </MessageActions>
        </div>
      )}
    </article>
  );
}

export function ContextRow({ row }: { row: RowOf<"context"> }): VNode {
  const { id, sending, origin, label } = row;
  const [isOpen, toggle] = useOpen(`detail ${id}`);
  const icon = { mention: "mention", image: "file-media", file: "file", note: "note" }[origin];
  return (
    <article class={`compact ${sending.state}`} aria-label={label}>
      <div class="line">
        <Toggle icon={icon} isOpen={isOpen} onToggle={toggle} title={label}>
          <span class="subject ellipsis">{label}</span>
        </Toggle>
        {/* A file that was unpinned is gone for good: it is pinned again from the file. */}
        {(origin !== "file" || sending.state === "pinned") && <SendingControls sending={sending} name={label} />}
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

export function Agents({ agents }: { agents: AgentLine[] }): VNode {
  return (
    <>
      {agents.map(({ id, task, status, question, calls, tokens, cost }) => {
        const { icon, word } = standingOf(status);
        const facts = [
          word,
          calls !== undefined && (calls === 1 ? l10n.t("1 call") : l10n.t("{0} calls", calls)),
          tokens !== undefined && l10n.t("{0} tokens", formatTokens(tokens)),
          ...Object.entries(cost).map(([currency, amount]) => formatMoney(amount, currency)),
        ];
        return (
          <button
            key={id}
            type="button"
            class="agent"
            title={l10n.t("Open this sub-agent's transcript")}
            onClick={() => post({ type: "openAgent", id, task })}
          >
            <Icon name={icon} spin={status === "running"} />
            <span class="ellipsis">{task}</span>
            <span class="muted">{facts.filter(Boolean).join(" · ")}</span>
            {question && <span class="question">{l10n.t("It asks: {0}", question)}</span>}
          </button>
        );
      })}
    </>
  );
}

function Contents({ row }: { row: RowOf<"tool" | "context"> }): VNode {
  const detail = useDetail(row.id);
  if (!detail) return <p class="muted">{l10n.t("Loading…")}</p>;
  const { body, image, changes = [] } = detail;
  if (image) return <img src={`data:${image.mediaType};base64,${image.base64}`} alt={body.text} />;
  return (
    <>
      {row.kind === "tool" && row.call && (
        <>
          <div class="line">
            <span class="grow muted">{l10n.t("Call")}</span>
            <SendingControls sending={row.call} name={l10n.t("the call to {0}", row.tool)} />
          </div>
          <pre class="output brief">
            {detail.arguments && detail.arguments.text + (detail.arguments.cut ? "…" : "")}
          </pre>
          <div class="line muted">{l10n.t("Result")}</div>
        </>
      )}
      {changes.map(({ path, diff }) => (
        <Diff key={path} text={diff.text + (diff.cut ? "…" : "")} />
      ))}
      <pre class={changes.length > 0 ? "output brief" : "output"}>{body.text}</pre>
      {body.cut && <ShowAll id={row.id} />}
    </>
  );
}

function troubleOf({ failure, exitCode }: RowOf<"tool">): string | undefined {
  if (failure === "denied") return l10n.t("not allowed");
  if (failure === "interrupted") return l10n.t("interrupted");
  if (failure === "timeout") return l10n.t("timed out");
  if (exitCode) return l10n.t("exit {0}", exitCode);
  return failure && l10n.t("failed");
}

function standingOf(status: string): { icon: string; word: string } {
  if (status === "running") return { icon: "loading", word: l10n.t("running") };
  if (status === "ended") return { icon: "circle-large-outline", word: l10n.t("ended") };
  if (status === "done") return { icon: "pass", word: l10n.t("done") };
  if (status === "partial") return { icon: "warning", word: l10n.t("partly done") };
  return { icon: "error", word: l10n.t("failed") };
}
