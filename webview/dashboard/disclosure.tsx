import type { ComponentChildren, VNode } from "preact";
import { Icon } from "../controls.tsx";
import { usePersisted } from "./persisted.ts";

/** This matches the width in dashboard.css from which there is room for columns. */
const WIDE = "(min-width: 760px)";

interface DisclosureProps {
  /** The key under which its state is remembered. */
  name: string;
  title: string;
  /** It starts closed even at full width. */
  startsClosed?: boolean;
  children: ComponentChildren;
}

/** Starts closed in the side bar and open at full width. */
export function Disclosure({ name, title, startsClosed, children }: DisclosureProps): VNode {
  const [open, setOpen] = usePersisted(name, !startsClosed && matchMedia(WIDE).matches);
  return (
    <section class="dash-disclosure">
      <h3>
        <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Icon name={open ? "chevron-down" : "chevron-right"} />
          {title}
        </button>
      </h3>
      {open && children}
    </section>
  );
}
