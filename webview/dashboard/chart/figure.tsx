import * as l10n from "@vscode/l10n";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { IconButton, LinkButton } from "../../controls.tsx";
import { PagedTable } from "../table.tsx";
import { Canvas, MOST_COLUMNS } from "./canvas.tsx";
import type { Plot } from "./plot.ts";

interface FigureProps {
  plot: Plot;
  /** What stands above the chart, beside the switch to its table. */
  heading: ComponentChildren;
  describe(this: void, index: number): string;
  actions?(this: void, index: number): ComponentChildren;
  onOpen?(this: void, index: number): void;
}

/** A chart, a legend that reads out the selected column, and the same numbers as a table. */
export function Figure({ plot, heading, describe, actions, onOpen }: FigureProps): VNode {
  const [asTable, setAsTable] = useState(false);
  const [selected, select] = useSelection(plot);
  const cellsAt = (index: number): string[] =>
    plot.series.map(({ values }) => (values[index] === undefined ? "–" : plot.format(values[index])));
  const rowAt = (index: number): ComponentChildren[] => [
    onOpen ? <LinkButton onClick={() => onOpen(index)}>{describe(index)}</LinkButton> : describe(index),
    ...cellsAt(index),
  ];
  const cells = cellsAt(selected);
  const spoken = plot.series.map(({ label }, at) => `${label} ${cells[at]}`);
  const span = Math.ceil(plot.numbers.length / MOST_COLUMNS);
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
            description={[describe(selected), ...spoken].join(", ")}
            onSelect={select}
            onOpen={onOpen}
          />
          <div class="dash-bar">
            <span class="dash-line" title={describe(selected)}>
              {describe(selected)}
            </span>
            {actions?.(selected)}
          </div>
          <Legend plot={plot} cells={cells} />
          {span > 1 && <p class="dash-note">{l10n.t("Each column shows the largest of {0} requests.", span)}</p>}
        </>
      )}
    </section>
  );
}

function Legend({ plot, cells }: { plot: Plot; cells: string[] }): VNode {
  return (
    <ul class="dash-legend">
      {plot.series.map(({ label, ink, shape }, at) => (
        <li key={label}>
          <span class={`dash-swatch ${shape}`} style={{ color: `var(--ink-${ink})` }} />
          <span class="dash-line muted">{label}</span>
          {cells[at]}
        </li>
      ))}
      {plot.folds?.includes(true) && (
        <li>
          <span class="dash-swatch fold" />
          <span class="muted">{l10n.t("Fold")}</span>
        </li>
      )}
    </ul>
  );
}

/** Follows the newest column until an earlier one is chosen. */
export function useSelection({ numbers }: Plot): [number, (index: number) => void] {
  const [chosen, choose] = useState(Infinity);
  const last = numbers.length - 1;
  return [Math.min(chosen, last), (index) => choose(index === last ? Infinity : index)];
}
