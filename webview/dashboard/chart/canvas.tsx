import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  LinearScale,
  LineController,
  LineElement,
  type Plugin,
  PointElement,
} from "chart.js";
import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { useObservable } from "../../observable.ts";
import {
  buildData,
  buildOptions,
  type ChartKind,
  drawFolds,
  drawSelection,
  drawStages,
  themeVersion,
} from "./drawing.ts";
import { buildColumns, type Plot } from "./plot.ts";

Chart.register(BarController, BarElement, LineController, LineElement, PointElement, CategoryScale, LinearScale);

export const MAX_COLUMNS = 200;

interface CanvasProps {
  plot: Plot;
  /** A compact chart has no axes. */
  compact?: boolean;
  selected: number;
  /** What a screen reader says of the selected column. */
  description: string;
  /** `isHover` is true when the pointer is only moving over the column. */
  onSelect(this: void, index: number, isHover?: boolean): void;
  onLeave?(this: void): void;
  onOpen?(this: void, index: number): void;
}

/** A chart whose columns are chosen with the pointer or the arrow keys, and opened with a click or Enter. */
export function Canvas({
  plot,
  compact = false,
  selected,
  description,
  onSelect,
  onLeave,
  onOpen,
}: CanvasProps): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const chart = useRef<Chart<ChartKind, (number | null)[], string>>(null);
  const theme = useObservable(themeVersion);
  const columns = useMemo(() => buildColumns(plot, MAX_COLUMNS), [plot]);
  const latest = useRef({ plot, columns, selected });
  latest.current = { plot, columns, selected };

  useEffect(() => {
    if (!canvas.current) return undefined;
    const annotations: Plugin = {
      id: "annotations",
      beforeDatasetsDraw(drawn) {
        const now = latest.current;
        drawn.ctx.save();
        drawSelection(
          drawn,
          now.columns.findIndex(({ to }) => now.selected < to),
        );
        drawFolds(drawn, now.plot, now.columns);
        if (!compact) drawStages(drawn, now.plot, now.columns);
        drawn.ctx.restore();
      },
    };
    const config = {
      data: { datasets: [] },
      options: buildOptions(latest.current.plot, compact),
      plugins: [annotations],
    };
    chart.current = new Chart<ChartKind, (number | null)[], string>(canvas.current, { type: "bar", ...config });
    return () => chart.current?.destroy();
  }, [compact]);

  useEffect(() => {
    if (!chart.current) return;
    chart.current.data = buildData(plot, columns);
    chart.current.options = buildOptions(plot, compact);
    chart.current.update();
  }, [plot, columns, compact, theme]);

  useEffect(() => chart.current?.draw(), [selected]);

  const last = plot.numbers.length - 1;
  const atPointer = ({ offsetX }: MouseEvent): number => {
    const column = chart.current?.scales.x?.getValueForPixel(offsetX) ?? 0;
    return columns[Math.max(0, column)]?.index ?? last;
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10 };
    const step = ({ ...steps, Home: -last, End: last } as Record<string, number>)[event.key];
    if (event.key === "Enter") onOpen?.(selected);
    if (step === undefined) return;
    event.preventDefault();
    onSelect(Math.max(0, Math.min(last, selected + step)));
  };
  return (
    <div
      class={`dash-canvas${compact ? " compact" : ""}${onOpen ? " opens" : ""}`}
      role="slider"
      tabIndex={0}
      aria-label={plot.title}
      aria-valuemin={plot.numbers[0]}
      aria-valuemax={plot.numbers[last]}
      aria-valuenow={plot.numbers[selected]}
      aria-valuetext={description}
      onKeyDown={onKeyDown}
      onMouseMove={(event) => onSelect(atPointer(event), true)}
      onMouseLeave={onLeave}
      onClick={(event) => {
        onSelect(atPointer(event));
        onOpen?.(atPointer(event));
      }}
    >
      <canvas ref={canvas} />
    </div>
  );
}
