import type { PanelTab } from "../protocol.ts";
import type { Chat } from "./chat.ts";

/** What commands may ask of the panel. */
export interface Panel {
  /** The chat that commands act on: that of the visible page which last had the focus, or else the side panel's. */
  readonly activeChat: Chat;
  readonly chats: Chat[];
  reveal(tab: PanelTab): Promise<void>;
  /** Reveals the chat with this text in its message box. */
  fillMessageBox(text: string): Promise<void>;
  showDashboard(section: "timeline" | "compare"): Promise<void>;
  /** Opens a conversation in an editor tab. Without an id, it opens the side panel's conversation. */
  openInEditor(id?: string): void;
}
