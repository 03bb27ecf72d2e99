import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "../controls.tsx";
import { recall, remember } from "../host.ts";

/** As in dashboard.css: from here on there is room for columns. */
const WIDE = "(min-width: 760px)";

interface DisclosureProps {
  /** Under which its state is remembered. */
  name: string;
  title: string;
  children: ComponentChildren;
}

/** Starts closed in the side bar and open at full width. */
export function Disclosure({ name, title, children }: DisclosureProps): VNode {
  const key = `dashboard.${name}.open`;
  const [open, setOpen] = useState(() => recall(key, matchMedia(WIDE).matches));
  const toggle = (): void => {
    remember(key, !open);
    setOpen(!open);
  };
  return (
    <section class="dash-disclosure">
      <h3>
        <button type="button" aria-expanded={open} onClick={toggle}>
          <Icon name={open ? "chevron-down" : "chevron-right"} />
          {title}
        </button>
      </h3>
      {open && children}
    </section>
  );
}
