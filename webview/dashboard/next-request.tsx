import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useEffect, useReducer } from "preact/hooks";
import type { DashboardOverview, NextRequestInfo } from "../../src/protocol.ts";
import { Icon, IconButton, ignoreSecondClick, LinkButton } from "../controls.tsx";
import { formatCount, formatPercent, formatTokens } from "../format.ts";
import { post, recall } from "../host.ts";
import { useObservable } from "../observable.ts";
import { Blocks, MarkButton } from "./blocks.tsx";
import * as data from "./data.ts";
import { Folding } from "./folding.tsx";
import { PagedTable, Table } from "./table.tsx";
import { formatPrice, formatOrUnknown } from "./wording.ts";

/** The list of messages that are about to be folded shows this many rows on a page. */
const DUE_ROWS = 5;

export function NextRequestSection({ overview: { readOnly, id } }: { overview: DashboardOverview }): VNode | null {
  const next = useObservable(data.nextRequest);
  const isWarm = useIsBefore(next?.cache ? (next.cache.warmUntil ?? Infinity) : 0);
  useEffect(() => {
    post({ type: "dashboard/watch-next", draft: recall("draft", "") });
    return () => post({ type: "dashboard/watch-next" });
  }, []);
  if (!next) return null;
  const size = l10n.t("About {0} tokens", formatCount(next.estimate));
  return (
    <>
      <div class="dash-bar">
        <h3>{next.cost ? `${size} · ${formatPrice(isWarm ? next.cost.warm : next.cost.cold)}` : size}</h3>
        <IconButton
          icon="go-to-file"
          label={l10n.t("Open the next request")}
          onClick={() => post({ type: "dashboard/open-next" })}
        />
      </div>
      <p class="dash-note">
        <Icon name={isWarm ? "flame" : "circle-slash"} /> {describeCache(next, isWarm)}{" "}
        {!next.isPreview &&
          !readOnly &&
          id &&
          l10n.t("This is the conversation as it stands; a fold may still come first.")}
      </p>
      {next.problem && (
        <p class="dash-card dash-loss" role="alert">
          {next.problem}
        </p>
      )}
      <div class="dash-split reversed">
        <div onClickCapture={ignoreSecondClick}>
          <Pins next={next} readOnly={readOnly} />
          {next.due && <DueFold due={next.due} />}
          {next.excluded.length > 0 && !readOnly && <Excluded next={next} />}
        </div>
        <div>
          <Folding next={next} readOnly={readOnly} conversation={id} />
        </div>
        <section class="dash-group dash-tall">
          <Blocks next={next} readOnly={readOnly} />
        </section>
      </div>
    </>
  );
}

function DueFold({ due: { before, hasSummary, messages } }: { due: NonNullable<NextRequestInfo["due"]> }): VNode {
  const title = l10n.t("About to be folded");
  return (
    <section class="dash-group">
      <h3>{title}</h3>
      <p class="dash-note">
        {hasSummary
          ? l10n.t(
              "A model will first replace these with a summary, in a request of its own. Pin what must stay whole.",
            )
          : l10n.t("These will first be shortened or left out. Pin what must stay whole.")}{" "}
        {l10n.t("Without the fold: {0} tokens.", formatTokens(before))}
      </p>
      <PagedTable
        caption={title}
        count={messages.length}
        pageSize={DUE_ROWS}
        rowAt={(index) => {
          const { id = 0, label = "", tokens = 0 } = messages[index] ?? {};
          return [
            <span title={label}>{label}</span>,
            formatTokens(tokens),
            <MarkButton action="pin" id={id} label={label} />,
          ];
        }}
      />
    </section>
  );
}

function describeCache({ cache }: NextRequestInfo, isWarm: boolean): string {
  if (!cache) return l10n.t("No prompt cache is known for this model.");
  if (!isWarm) return l10n.t("The provider's cache is probably cold, so all of it is billed as new.");
  return l10n.t("The provider's cache probably holds {0} of it, which costs less.", formatPercent(cache.share));
}

/** Returns whether `time` is still in the future, and redraws the component when it arrives. */
function useIsBefore(time: number): boolean {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  useEffect(() => {
    if (time === Infinity) return undefined;
    const timer = setTimeout(() => redraw(), time - Date.now() + 1);
    return () => clearTimeout(timer);
  }, [time]);
  return Date.now() < time;
}

function Pins({ next: { rules, pins, cost }, readOnly }: { next: NextRequestInfo; readOnly: boolean }): VNode {
  const width = cost ? 3 : 2;
  const rows = [...pins, ...rules.map((each) => ({ ...each, id: undefined }))].map((pin) => [
    <span class="dash-bar">
      <span class="dash-line" title={pin.label}>
        {pin.label}
      </span>
      {pin.id !== undefined && !readOnly && <MarkButton action="unpin" id={pin.id} label={pin.label} />}
    </span>,
    formatTokens(pin.tokens),
    formatOrUnknown(pin.cost, formatPrice),
  ]);
  return (
    <section class="dash-group">
      <div class="dash-bar">
        <h3>{l10n.t("Pins and rules")}</h3>
        {!readOnly && (
          <LinkButton onClick={() => post({ type: "dashboard/pin-file" })}>{l10n.t("Pin a file…")}</LinkButton>
        )}
      </div>
      {rows.length > 0 ? (
        <Table
          caption={l10n.t("Pins and rules")}
          columns={[l10n.t("In every request"), l10n.t("Tokens"), l10n.t("Cost")].slice(0, width)}
          rows={rows.map((row) => row.slice(0, width))}
        />
      ) : (
        <p class="dash-note">{l10n.t("What you pin is sent whole in every request, and never folded.")}</p>
      )}
    </section>
  );
}

function Excluded({ next: { excluded } }: { next: NextRequestInfo }): VNode {
  return (
    <section class="dash-group">
      <h3>{l10n.t("Excluded by you")}</h3>
      {excluded.map(({ id, label }) => (
        <div key={id} class="dash-bar">
          <span class="dash-line">{label}</span>
          <MarkButton action="restore" id={id} label={label} />
        </div>
      ))}
    </section>
  );
}
