import * as l10n from "@vscode/l10n";
import type { ComponentChildren, VNode } from "preact";
import { IconButton, LinkButton } from "../../controls.tsx";
import { usePersisted } from "../persisted.ts";
import { PagedTable } from "../table.tsx";
import { Canvas, MAX_COLUMNS } from "./canvas.tsx";
import { findClipping, isBar, type Plot } from "./plot.ts";
import { useRef, useState } from "preact/hooks";

interface FigureProps {
  /** The key under which its state is kept. The chosen column is kept only within one `scope`. */
  name: string;
  scope?: string;
  plot: Plot;
  /** What stands above the chart, beside the switch to its table. */
  heading: ComponentChildren;
  describe(this: void, index: number): string;
  actions?(this: void, index: number): ComponentChildren;
  onOpen?(this: void, index: number): void;
}

/** Resting the pointer on a column for this long selects it. */
const DWELL_MS = 300;

interface Selection {
  selected: number;
  select(this: void, index: number, isHover?: boolean): void;
  leave(this: void): void;
}

/** A chart, a legend that reads out the selected column, and the same numbers as a table. */
export function Figure({ name, scope, plot, heading, describe, actions, onOpen }: FigureProps): VNode {
  const [asTable, setAsTable] = usePersisted(`${name}.table`, false);
  const { selected, select, leave } = useSelection(plot, `${name}.column`, scope);
  const cellsAt = (index: number): string[] =>
    plot.series.map(({ values }) => (values[index] === undefined ? "–" : plot.format(values[index])));
  const rowAt = (index: number): ComponentChildren[] => [
    onOpen ? <LinkButton onClick={() => onOpen(index)}>{describe(index)}</LinkButton> : describe(index),
    ...cellsAt(index),
  ];
  const cells = cellsAt(selected);
  const screenReaderCells = plot.series.map(({ label }, at) => `${label} ${cells[at]}`);
  return (
    <section class="dash-figure">
      <div class="dash-bar">
        {heading}
        <IconButton
          icon={asTable ? "graph" : "table"}
          label={asTable ? l10n.t("Show as chart") : l10n.t("Show as table")}
          onClick={() => setAsTable(!asTable)}
        />
      </div>
      {asTable ? (
        <PagedTable
          stacks={plot.series.length > 2}
          caption={plot.title}
          columns={[l10n.t("Request"), ...plot.series.map(({ label }) => label)]}
          count={plot.numbers.length}
          rowAt={rowAt}
        />
      ) : (
        <>
          <Canvas
            plot={plot}
            selected={selected}
            description={[describe(selected), ...screenReaderCells].join(", ")}
            onSelect={select}
            onLeave={leave}
            onOpen={onOpen}
          />
          <div class="dash-bar">
            <span class="dash-line" title={describe(selected)}>
              {describe(selected)}
            </span>
            {actions?.(selected)}
          </div>
          <Legend plot={plot} cells={cells} />
          <Explanation plot={plot} />
        </>
      )}
    </section>
  );
}

function Legend({ plot, cells }: { plot: Plot; cells: string[] }): VNode {
  return (
    <ul class="dash-legend">
      {plot.series.map(({ label, colour, shape }, at) => (
        <li key={label}>
          <span class={`dash-swatch ${shape}`} style={{ color: `var(--ink-${colour})` }} />
          <span class="dash-line muted">{label}</span>
          {cells[at]}
        </li>
      ))}
    </ul>
  );
}

function Explanation({ plot }: { plot: Plot }): VNode {
  const span = Math.ceil(plot.numbers.length / MAX_COLUMNS);
  const peak = findClipping(plot)?.peak;
  const hasBaseline = plot.series.some(isBar) && plot.series.some(({ shape }) => shape === "dashed");
  return (
    <p class="dash-note">
      {hasBaseline && `${l10n.t("Uncompressed is what preset off would have sent.")} `}
      {peak && `${l10n.t("Its line leaves the chart, and reaches {0}.", plot.format(peak))} `}
      {plot.folds?.includes(true) &&
        `${l10n.t("▼ marks a fold: old messages became stubs of a line or so, or a summary.")} `}
      {plot.stages &&
        `${l10n.t("The band under the chart shows whether the agent was exploring, editing or testing.")} `}
      {span > 1 && l10n.t("Each column shows the largest of {0} requests.", span)}
    </p>
  );
}

/**
 * Selects the newest column until the user chooses another. The pointer crosses other columns on its way to a button,
 * so when it leaves the chart, the column that it last rested on stays selected.
 */
function useSelection({ numbers }: Plot, name: string, scope?: string): Selection {
  const [chosen, setChosen] = usePersisted<number | undefined>(name, undefined, scope);
  const [hovered, setHovered] = useState<number>();
  const hover = useRef<{ index: number; since: number; rested?: number }>(undefined);
  const last = numbers.length - 1;
  const findRestedColumn = (): number | undefined =>
    hover.current && performance.now() - hover.current.since >= DWELL_MS ? hover.current.index : hover.current?.rested;
  const choose = (index: number): void => {
    hover.current = undefined;
    setHovered(undefined);
    setChosen(index === last ? undefined : index);
  };
  return {
    selected: Math.min(hovered ?? chosen ?? last, last),
    select(index, isHover) {
      if (!isHover) return choose(index);
      if (index !== hover.current?.index)
        hover.current = { index, since: performance.now(), rested: findRestedColumn() };
      setHovered(index);
    },
    leave() {
      if (hover.current) choose(findRestedColumn() ?? hover.current.index);
    },
  };
}
