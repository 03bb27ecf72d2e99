import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { NextRequestInfo } from "../../src/protocol.ts";
import { Button, Dropdown, LinkButton } from "../controls.tsx";
import { formatTokens } from "../format.ts";
import { post } from "../host.ts";
import { useObservable } from "../observable.ts";
import * as data from "./data.ts";
import { usePersisted } from "./persisted.ts";

interface FoldingProps {
  next: NextRequestInfo;
  readOnly: boolean;
  conversation?: string;
}

export function Folding({ next, readOnly, conversation }: FoldingProps): VNode {
  const summary = useObservable(data.summary);
  return (
    <>
      {!readOnly && <Controls next={next} />}
      {summary && <Summary key={summary.fold} {...summary} conversation={conversation} readOnly={readOnly} />}
    </>
  );
}

function Controls({ next: { folding, lastFold } }: { next: NextRequestInfo }): VNode {
  const modes = [
    { value: "auto", label: l10n.t("When it pays") },
    { value: "postponed", label: l10n.t("Postponed") },
    { value: "off", label: l10n.t("Off") },
  ] as const;
  return (
    <section class="dash-group">
      <h3>{l10n.t("Folding")}</h3>
      <p class="dash-note">
        {l10n.t(
          "A fold replaces finished work with stubs, which say in a line what each result was, or with a summary. The model can recall the original.",
        )}
      </p>
      <div class="dash-buttons">
        <Dropdown
          label={l10n.t("Folding")}
          value={folding}
          options={modes}
          onChange={(mode) => mode !== folding && post({ type: "dashboard/set-folding", mode })}
        />
        <Button appearance="secondary" onClick={() => post({ type: "dashboard/fold" })}>
          {l10n.t("Fold now")}
        </Button>
      </div>
      {folding === "auto" && (
        <p class="dash-note">
          {l10n.t("A fold pays when it saves more than it costs to rewrite the provider's cache.")}
        </p>
      )}
      {folding === "postponed" && <p class="dash-note">{l10n.t("For ten turns, unless the window fills up.")}</p>}
      {folding === "off" && <p class="dash-note">{l10n.t("History is folded only when the window is full.")}</p>}
      {lastFold && (
        <p class="dash-note">
          {l10n.t("Last fold: {0} → {1} tokens.", formatTokens(lastFold.before), formatTokens(lastFold.after))}{" "}
          <LinkButton onClick={() => post({ type: "dashboard/mark", action: "restore", id: lastFold.id })}>
            {l10n.t("Undo fold")}
          </LinkButton>
        </p>
      )}
    </section>
  );
}

function Summary({
  fold,
  text,
  readOnly,
  conversation,
}: { fold: number; text: string } & Omit<FoldingProps, "next">): VNode {
  const [draft, setDraft] = usePersisted<string | undefined>("summary", undefined, `${conversation} ${fold}`);
  useEffect(() => {
    if (draft === text) setDraft(undefined);
  }, [text]);
  const isChanged = draft !== undefined && draft !== text;
  return (
    <section class="dash-group">
      <div class="dash-bar">
        <h3>{l10n.t("Summary")}</h3>
        {!readOnly && (
          <LinkButton onClick={() => post({ type: "dashboard/mark", action: "restore", id: fold })}>
            {l10n.t("Undo summary")}
          </LinkButton>
        )}
      </div>
      <textarea
        class="dash-summary"
        aria-label={l10n.t("Summary")}
        readOnly={readOnly}
        value={draft ?? text}
        onInput={({ currentTarget }) => setDraft(currentTarget.value)}
      />
      {isChanged && (
        <div class="dash-buttons">
          <Button onClick={() => post({ type: "dashboard/edit-summary", fold, text: draft })}>
            {l10n.t("Save summary")}
          </Button>
          <Button appearance="secondary" onClick={() => setDraft(undefined)}>
            {l10n.t("Discard")}
          </Button>
        </div>
      )}
    </section>
  );
}
