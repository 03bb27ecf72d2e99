import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useEffect, useState, useLayoutEffect, useRef } from "preact/hooks";
import type { DashboardOverview, StoredComparison, CompareQuestion } from "../../../src/protocol.ts";
import { LinkButton, Button } from "../../controls.tsx";
import { formatShortTime } from "../../format.ts";
import { useUpdate } from "../../host.ts";
import { useObservable } from "../../observable.ts";
import * as data from "../data.ts";
import { postCompareAction } from "../data.ts";
import { Form } from "./form.tsx";
import { Result } from "./result.tsx";
import { ApprovalPrompt } from "../../chat/approval/prompt.tsx";
import { comparisonApprovals } from "../../chat/state.ts";

/** The Compare section, which runs one task in two ways. It shows the form, or a running or stored comparison. */
export function Compare({ overview }: { overview: DashboardOverview }): VNode {
  const comparison = useObservable(data.comparison);
  return (
    <>
      <Questions />
      {comparison ? (
        <Result comparison={comparison} />
      ) : (
        <div class="dash-split">
          <Form overview={overview} />
          <Stored />
        </div>
      )}
    </>
  );
}

function Stored(): VNode | null {
  const [stored, setStored] = useState<StoredComparison[]>([]);
  useUpdate("dashboard/compare-list", (update) => setStored(update.stored));
  useEffect(() => postCompareAction({ do: "list" }), []);
  if (stored.length === 0) return null;
  return (
    <section class="dash-group">
      <h3>{l10n.t("Earlier comparisons")}</h3>
      <ul class="dash-stored">
        {stored.map(({ id, startedAt, sides, task, project }) => (
          <li key={id}>
            <LinkButton
              onClick={() => postCompareAction({ do: "open", id })}
            >{`${formatShortTime(startedAt)} · ${sides}`}</LinkButton>
            <span class="dash-line muted">{`${project} · ${task.slice(0, 200)}`}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}

/** Shows Compare's confirmations (before it spends, applies or deletes) and the approvals that its runs need. */
function Questions(): VNode {
  const question = useObservable(data.compareQuestion);
  return (
    <>
      {question && <Confirmation key={question.text} question={question} />}
      <ApprovalPrompt cards={comparisonApprovals} />
    </>
  );
}

function Confirmation({ question: { text, button } }: { question: CompareQuestion }): VNode {
  const card = useRef<HTMLElement>(null);
  // The focus goes to the card and not to its button, so that a key which is still held answers nothing.
  useLayoutEffect(() => card.current?.focus(), []);
  return (
    <section class="dash-card" role="alertdialog" aria-label={text} tabIndex={-1} ref={card}>
      <p>{text}</p>
      <div class="dash-buttons">
        <Button onClick={() => postCompareAction({ do: "answer", isYes: true })}>{button}</Button>
        <Button appearance="secondary" onClick={() => postCompareAction({ do: "answer", isYes: false })}>
          {l10n.t("Cancel")}
        </Button>
      </div>
    </section>
  );
}
