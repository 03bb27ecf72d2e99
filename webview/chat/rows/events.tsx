import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import type { RowByKind } from "../../../src/protocol.ts";
import { Button, Icon, LinkButton } from "../../controls.tsx";
import { showDashboard } from "../../dashboard/dashboard.tsx";
import { formatTokens } from "../../format.ts";
import { post } from "../../host.ts";
import { useObservable } from "../../observable.ts";
import { Markdown } from "../../text/markdown.tsx";
import { run, status } from "../state.ts";
import { RowContext, useOpen } from "./context.ts";
import { Action, Toggle } from "./parts.tsx";

const MAX_NAMED_FILES = 3;

export function FoldRow({ row }: { row: RowByKind<"fold"> }): VNode {
  const { id, depth, reason, before, after, summary, undone, editable } = row;
  const { readOnly } = useContext(RowContext);
  const [isOpen, toggle] = useOpen(`detail ${id}`);
  const what = {
    stubs: l10n.t("Old results became short stubs."),
    summary: l10n.t("Earlier turns became a summary."),
    window: l10n.t("The oldest turns left the request."),
  }[depth];
  const why = {
    pays: l10n.t("The saving outweighs rewriting the cache."),
    cold: l10n.t("The cache had expired, so folding cost nothing."),
    window: l10n.t("The window was filling up."),
    overflow: l10n.t("The model refused the request as too large."),
    manual: l10n.t("You asked for it."),
    recorded: l10n.t("The recorded agent compacted its history here."),
  }[reason];
  return (
    <article class="compact fold">
      <div class="line">
        <Toggle icon="fold" isOpen={isOpen} onToggle={toggle}>
          <span class="ellipsis">
            {undone
              ? l10n.t("Fold undone")
              : l10n.t("Folded {0} → {1} tokens", formatTokens(before), formatTokens(after))}
          </span>
        </Toggle>
      </div>
      {isOpen && (
        <div class="opened">
          <p class="muted">
            {what} {why}
          </p>
          {summary && <Markdown text={summary} />}
          {!readOnly && !undone && (
            <div class="actions">
              {editable && <LinkButton onClick={() => showDashboard("next")}>{l10n.t("Edit summary")}</LinkButton>}
              <Action action={{ type: "dashboard/mark", action: "restore", id }}>{l10n.t("Undo fold")}</Action>
              <Action action={{ type: "dashboard/set-folding", mode: "postponed" }}>
                {l10n.t("Postpone folding")}
              </Action>
              <Action action={{ type: "dashboard/set-folding", mode: "off" }}>{l10n.t("Turn folding off")}</Action>
            </div>
          )}
        </div>
      )}
    </article>
  );
}

export function NoticeRow({ row: { text, warning, isAnswer } }: { row: RowByKind<"notice"> }): VNode {
  if (isAnswer)
    return (
      <article class="message reply" aria-label={l10n.t("Reply")}>
        <Markdown text={text} />
      </article>
    );
  return (
    <div class="remark muted">
      <Icon name={warning ? "warning" : "info"} />
      <p class="plain">{text}</p>
    </div>
  );
}

export function BranchRow({ row: { id } }: { row: RowByKind<"branch"> }): VNode {
  const { readOnly } = useContext(RowContext);
  return (
    <div class="remark muted">
      <Icon name="git-branch" />
      <p class="plain">
        {l10n.t("An earlier branch was left here.")}{" "}
        {!readOnly && <Action action={{ type: "fork", id }}>{l10n.t("Open it as a fork")}</Action>}
      </p>
    </div>
  );
}

export function RestoreRow({ row: { id, files, deleted, isUndo, canUndo } }: { row: RowByKind<"restore"> }): VNode {
  const { readOnly } = useContext(RowContext);
  const describeFiles = (paths: string[]): string =>
    paths.length > MAX_NAMED_FILES ? l10n.t("{0} files", paths.length) : paths.join(", ");
  const what = describeFiles(files) || l10n.t("the conversation");
  const restored = isUndo ? l10n.t("You brought back {0}.", what) : l10n.t("You restored {0}.", what);
  return (
    <div class="remark muted">
      <Icon name={isUndo ? "redo" : "discard"} />
      <p class="plain">
        {(files.length > 0 || deleted.length === 0) && `${restored} `}
        {deleted.length > 0 && `${l10n.t("You deleted {0}.", describeFiles(deleted))} `}
        {canUndo && !readOnly && <Action action={{ type: "restoreCheckpoint", id }}>{l10n.t("Undo")}</Action>}
      </p>
    </div>
  );
}

export function StopRow({ row }: { row: RowByKind<"stop"> }): VNode {
  const { id, reason, text, changedFiles, isLatest } = row;
  const { readOnly } = useContext(RowContext);
  const isRunning = useObservable(run) !== undefined;
  const isPlanning = useObservable(status)?.mode === "plan";
  const isQuiet = reason === "done" || reason === "stopped";
  const icon = new Map([
    ["done", "check"],
    ["stopped", "debug-stop"],
    ["error", "error"],
  ]).get(reason);
  return (
    <div class={isQuiet ? "remark muted" : "remark card"} role={isLatest ? "status" : undefined}>
      <Icon name={icon ?? "warning"} />
      <div class="grow">
        <p class="plain">
          {text}{" "}
          {changedFiles && !readOnly && (
            <Action action={{ type: "showChanges", id }}>{l10n.t("See all changes")}</Action>
          )}{" "}
          {changedFiles && !readOnly && isLatest && reason === "done" && (
            <Action action={{ type: "dashboard/compare-task", do: "prefill" }}>{l10n.t("Compare on this task")}</Action>
          )}
        </p>
        {isLatest && !readOnly && !isRunning && reason !== "done" && <NextSteps reason={reason} mend={row.mend} />}
        {isLatest && !readOnly && !isRunning && reason === "done" && isPlanning && row.followsPlan && <PlanButton />}
      </div>
    </div>
  );
}

function PlanButton(): VNode {
  return (
    <div class="buttons">
      <Button appearance="secondary" onClick={() => post({ type: "carryOutPlan" })}>
        {l10n.t("Carry out the plan")}
      </Button>
    </div>
  );
}

function NextSteps({ reason, mend }: Pick<RowByKind<"stop">, "reason" | "mend">): VNode {
  return (
    <div class="buttons">
      <Button appearance={reason === "stopped" ? "secondary" : "primary"} onClick={() => post({ type: "resume" })}>
        {reason === "error" ? l10n.t("Try again") : l10n.t("Resume")}
      </Button>
      {mend && mend.fix !== "model" && (
        <Button appearance="secondary" onClick={() => post({ type: "mend", fix: mend.fix })}>
          {mend.label}
        </Button>
      )}
      {reason === "does-not-fit" && (
        <Button appearance="secondary" onClick={() => showDashboard("next")}>
          {l10n.t("Review the request")}
        </Button>
      )}
      {["error", "does-not-fit", "no-progress"].includes(reason) && (
        <Button appearance="secondary" onClick={() => post({ type: "pickModel" })}>
          {l10n.t("Choose a model")}
        </Button>
      )}
      {["cap", "step-limit", "output-limit"].includes(reason) && (
        <Button appearance="secondary" onClick={() => post({ type: "openSettings" })}>
          {l10n.t("Open settings")}
        </Button>
      )}
    </div>
  );
}
