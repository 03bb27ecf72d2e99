import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { RowDetail } from "../../../src/protocol.ts";
import { post } from "../../host.ts";
import { useObservable } from "../../observable.ts";
import { details } from "../state.ts";

interface RowContextValue {
  readOnly: boolean;
  /** The keys of the sections that the user has expanded. They are kept here because rows unmount off screen. */
  opened: Set<string>;
  /** The message that the dashboard pointed at. */
  highlightedId?: number;
  /** Stops scrolling to the end automatically, which would move a row that is being opened. */
  stopFollowing(this: void): void;
}

export const RowContext = createContext<RowContextValue>({ readOnly: true, opened: new Set(), stopFollowing() {} });

export function useOpen(key: string): [isOpen: boolean, toggle: () => void] {
  const { opened, stopFollowing } = useContext(RowContext);
  const [isOpen, setOpen] = useState(opened.has(key));
  function toggle(): void {
    if (!opened.delete(key)) opened.add(key);
    stopFollowing();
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
