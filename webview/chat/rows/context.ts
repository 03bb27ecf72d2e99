import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { RowDetail } from "../../../src/protocol.ts";
import { post } from "../../host.ts";
import { useObservable } from "../../observable.ts";
import { details } from "../state.ts";

interface RowSurroundings {
  readOnly: boolean;
  /** What the user has opened. It outlasts a row that scrolls out of sight. */
  opened: Set<string>;
  /** The message that the dashboard pointed at. */
  highlightedId?: number;
  /** Keeps the list from following its end, which would move a row that is being opened. */
  holdStill(this: void): void;
}

export const RowContext = createContext<RowSurroundings>({ readOnly: true, opened: new Set(), holdStill() {} });

export function useOpen(key: string): [isOpen: boolean, toggle: () => void] {
  const { opened, holdStill } = useContext(RowContext);
  const [isOpen, setOpen] = useState(opened.has(key));
  function toggle(): void {
    if (!opened.delete(key)) opened.add(key);
    holdStill();
    setOpen(!isOpen);
  }
  return [isOpen, toggle];
}

/** Returns a row's detail, and asks the host for it the first time. */
export function useDetail(id: number): RowDetail | undefined {
  const detail = useObservable(details)[id];
  useEffect(() => {
    if (!detail) post({ type: "loadDetail", id });
  }, [id, detail]);
  return detail;
}
