import type { Tab } from "../protocol.ts";

/** What commands may ask of the panel. */
export interface Panel {
  reveal(tab: Tab): Promise<void>;
  /** Reveals the chat with this text in its message box. */
  putBack(text: string): Promise<void>;
  showDashboard(section: "timeline" | "compare"): Promise<void>;
  openInEditor(): void;
}
