import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AdvisorFinding } from "../../src/protocol.ts";
import { Button, Icon, IconButton, ignoreSecondClick, LinkButton } from "../controls.tsx";
import { post } from "../host.ts";
import { showMessage } from "../navigation.ts";
import { useObservable } from "../observable.ts";
import * as data from "./data.ts";

/** The advisor's most pressing finding, with the others one click away. */
export function AdviceCards({ readOnly }: { readOnly: boolean }): VNode | null {
  const findings = useObservable(data.findings);
  const [all, setAll] = useState(false);
  if (findings.length === 0) return null;
  return (
    <section class="dash-advice" aria-label={l10n.t("Advice")} onClickCapture={ignoreSecondClick}>
      {findings.slice(0, all ? undefined : 1).map((finding) => (
        <Card key={finding.rule} finding={finding} readOnly={readOnly} />
      ))}
      {findings.length > 1 && (
        <LinkButton onClick={() => setAll(!all)}>
          {all ? l10n.t("Show less") : l10n.t("More advice ({0})", findings.length - 1)}
        </LinkButton>
      )}
    </section>
  );
}

function Card({ finding, readOnly }: { finding: AdvisorFinding; readOnly: boolean }): VNode {
  const { rule, title, evidence, message, fixLabel, setting } = finding;
  return (
    <article class="dash-card">
      <div class="dash-bar">
        <strong>
          <Icon name="lightbulb" /> {title}
        </strong>
        <IconButton icon="close" label={l10n.t("Dismiss")} onClick={() => data.dismiss(finding)} />
      </div>
      <p class="muted">{evidence}</p>
      {setting && !readOnly && (
        <p class="muted">{l10n.t("The fix changes the setting {0}, for later conversations too.", setting)}</p>
      )}
      <div class="dash-buttons">
        {!readOnly && <Button onClick={() => post({ type: "dashboard/fix", rule })}>{fixLabel}</Button>}
        {message !== undefined && <LinkButton onClick={() => showMessage(message)}>{l10n.t("Show where")}</LinkButton>}
      </div>
    </article>
  );
}
