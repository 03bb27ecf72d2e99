import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useEffect, useReducer } from "preact/hooks";
import type { NextRequest as Next } from "../../src/protocol.ts";
import { Icon, IconButton, LinkButton } from "../controls.tsx";
import { formatCount, formatPercent, formatTokens } from "../format.ts";
import { post } from "../host.ts";
import { useStore } from "../store.ts";
import { Blocks, MarkButton } from "./blocks.tsx";
import * as data from "./data.ts";
import { Folding } from "./folding.tsx";
import { Table } from "./table.tsx";
import { moneyText, orUnknown } from "./wording.ts";

export function NextRequest({ readOnly }: { readOnly: boolean }): VNode | null {
  const next = useStore(data.nextRequest);
  const isWarm = useIsBefore(next?.cache?.warmUntil ?? 0);
  if (!next) return null;
  const size = l10n.t("About {0} tokens", formatCount(next.estimate));
  return (
    <div class="dash-split">
      <section>
        <div class="dash-bar">
          <h3>{next.cost ? `${size} · ${moneyText(isWarm ? next.cost.warm : next.cost.cold)}` : size}</h3>
          <IconButton
            icon="go-to-file"
            label={l10n.t("Open the next request")}
            onClick={() => post({ type: "dashboard/open-request" })}
          />
        </div>
        <p class="dash-note">
          <Icon name={isWarm ? "flame" : "circle-slash"} /> {cacheText(next, isWarm)}
        </p>
        <Blocks next={next} readOnly={readOnly} />
      </section>
      <div>
        <Pins next={next} readOnly={readOnly} />
        {next.excluded.length > 0 && !readOnly && <Excluded next={next} />}
        <Folding next={next} readOnly={readOnly} />
      </div>
    </div>
  );
}

function cacheText({ cache }: Next, isWarm: boolean): string {
  if (!cache) return l10n.t("No prompt cache is known for this model.");
  if (!isWarm) return l10n.t("The cache is probably cold.");
  return l10n.t("The cache is probably warm, for {0} of it.", formatPercent(cache.share));
}

/** Redraws when the time has come. */
function useIsBefore(time: number): boolean {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  useEffect(() => {
    const timer = setTimeout(() => redraw(), time - Date.now() + 1);
    return () => clearTimeout(timer);
  }, [time]);
  return Date.now() < time;
}

function Pins({ next: { rules, pins, cost }, readOnly }: { next: Next; readOnly: boolean }): VNode {
  const width = cost ? 3 : 2;
  const rows = [...(rules ? [{ ...rules, id: undefined }] : []), ...pins].map((pin) => [
    <span class="dash-bar">
      <span class="dash-line" title={pin.label}>
        {pin.label}
      </span>
      {pin.id !== undefined && !readOnly && <MarkButton action="unpin" id={pin.id} label={pin.label} />}
    </span>,
    formatTokens(pin.tokens),
    orUnknown(pin.cost, moneyText),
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
        <p class="dash-note">{l10n.t("What you pin is sent whole in every request.")}</p>
      )}
    </section>
  );
}

function Excluded({ next: { excluded } }: { next: Next }): VNode {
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
