import { useRef, useState } from "preact/hooks";
import { useKept } from "../kept.ts";
import type { Plot } from "./plot.ts";

/** A pointer that stays on a column for this long means it. */
const DWELL_MS = 300;

interface Selection {
  selected: number;
  select(this: void, index: number, isPassing?: boolean): void;
  leave(this: void): void;
}

/**
 * Follows the newest column until an earlier one is chosen. On its way to a button the pointer crosses other columns,
 * so when it leaves, the one that it last rested on is the chosen one.
 */
export function useSelection({ numbers }: Plot, name: string, scope?: string): Selection {
  const [chosen, keep] = useKept<number | undefined>(name, undefined, scope);
  const [pointed, point] = useState<number>();
  const visit = useRef<{ index: number; since: number; rested?: number }>(undefined);
  const last = numbers.length - 1;
  const restedOn = (): number | undefined =>
    visit.current && performance.now() - visit.current.since >= DWELL_MS ? visit.current.index : visit.current?.rested;
  const choose = (index: number): void => {
    visit.current = undefined;
    point(undefined);
    keep(index === last ? undefined : index);
  };
  return {
    selected: Math.min(pointed ?? chosen ?? last, last),
    select(index, isPassing) {
      if (!isPassing) return choose(index);
      if (index !== visit.current?.index) visit.current = { index, since: performance.now(), rested: restedOn() };
      point(index);
    },
    leave() {
      if (visit.current) choose(restedOn() ?? visit.current.index);
    },
  };
}
