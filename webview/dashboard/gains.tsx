// Shows three measures of saving, which must not be added up: the estimated effect of compression, counts of what was
// fetched, and the results of Compare.
import * as l10n from "@vscode/l10n";
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import {
  describeFileReading,
  describeSaving,
  type Gains,
  judgeSaving,
  type MeasuredComparison,
} from "../../src/protocol.ts";
import { InEditor, LinkButton } from "../controls.tsx";
import { formatCount, formatPercent, formatShortTime } from "../format.ts";
import { boot } from "../host.ts";
import { useObservable } from "../observable.ts";
import { postCompareAction } from "./data.ts";
import * as data from "./data.ts";

/** A smaller share would be shown as 0%. */
const MIN_SHARE = 0.005;
const SHOWN_COMPARISONS = 3;

/** Shows what compression saved or cost as a percentage, unless that rounds to 0%. */
export function SavingBadge({ gains }: { gains: Gains }): VNode | null {
  const { share, lost } = judgeSaving(gains);
  if (share < MIN_SHARE) return null;
  const percent = formatPercent(share);
  if (!lost) return <span class="dash-gain">{l10n.t("{0} saved", percent)}</span>;
  return (
    <span class="dash-loss">{lost === "money" ? l10n.t("{0} dearer", percent) : l10n.t("{0} extra", percent)}</span>
  );
}

export function Compression({ gains }: { gains: Gains }): VNode {
  return (
    <Gain title={l10n.t("Compression")} aside={<SavingBadge gains={gains} />}>
      <p>{describeSaving(gains, boot.language)}</p>
      {gains.saved.tokens !== 0 && (
        <p class="muted">{l10n.t("Estimated against the same conversation without trimming and folding.")}</p>
      )}
    </Gain>
  );
}

export function FetchingLess({ gains: { reading, toolCalls, calls } }: { gains: Gains }): VNode {
  return (
    <Gain title={l10n.t("Fetching less")}>
      {reading.files > 0 && <p>{describeFileReading(reading, boot.language)}</p>}
      <p class={reading.files > 0 ? "muted" : undefined}>
        {l10n.t("Tool calls: {0}. Requests: {1}.", formatCount(toolCalls), formatCount(calls))}
      </p>
    </Gain>
  );
}

/** Lists results of Compare, first any that includes `conversation`. `children` is the link that starts a new one. */
export function Measured({ conversation, children }: { conversation?: string; children: ComponentChildren }): VNode {
  const all = useObservable(data.measured);
  const status = useObservable(data.comparison)?.status;
  useEffect(() => postCompareAction({ do: "measured" }), [status]);
  const isOwn = ({ runs }: MeasuredComparison): boolean => conversation !== undefined && conversation in runs;
  const shown = [...all.filter(isOwn), ...all.filter((each) => !isOwn(each))].slice(0, SHOWN_COMPARISONS);
  return (
    <Gain title={l10n.t("Measured by Compare")}>
      {shown.length === 0 && <p>{l10n.t("Only a second run without Tokenfold's savings shows the whole gain.")}</p>}
      {shown.map(({ id, task, startedAt, finding, details, runs }) => (
        <div key={id} class="dash-measured">
          <LinkButton title={task} onClick={() => openComparison(id)}>
            {`${formatShortTime(startedAt)} · ${task}`}
          </LinkButton>
          <p>
            {conversation !== undefined && runs[conversation] && `${l10n.t("This is run {0}.", runs[conversation])} `}
            {finding}
          </p>
          <p class="muted">{details}</p>
        </div>
      ))}
      <p>
        <InEditor otherwise={<code>tokenfold compare</code>}>{children}</InEditor>
      </p>
    </Gain>
  );
}

function openComparison(id: string): void {
  postCompareAction({ do: "open", id });
  data.showDashboard("compare");
}

function Gain({ title, aside, children }: { title: string; aside?: VNode; children: ComponentChildren }): VNode {
  return (
    <section class="dash-disclosure dash-gains" aria-label={title}>
      <div class="dash-bar">
        <h3>{title}</h3>
        {aside}
      </div>
      {children}
    </section>
  );
}
