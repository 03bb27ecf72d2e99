import * as vscode from "vscode";
import type { Tab, ToPanel } from "../../protocol.ts";
import type { Chat } from "../chat.ts";
import type { Panel } from "../panel-handle.ts";
import { registerAttention } from "./attention.ts";
import { Connection } from "./connection.ts";

const VIEW_ID = "tokenfold.panel";
const EDITOR_TAB_TYPE = "tokenfold.tab";
/** Keeps the scroll position and what is half typed while another view is in front. */
const KEEP_PAGE = { retainContextWhenHidden: true };

/** The side panel, and the same page at full width in an editor tab. */
export function registerPanel(context: vscode.ExtensionContext, chat: Chat): Panel {
  let side: { view: vscode.WebviewView; connection: Connection } | undefined;
  let editorTab: vscode.WebviewPanel | undefined;
  /** Asked for before the side panel existed. */
  const awaited: ToPanel[] = [];

  function connect(host: vscode.WebviewView | vscode.WebviewPanel): Connection {
    const connection = new Connection(host.webview, chat, vscode.Uri.joinPath(context.extensionUri, "dist"));
    host.onDidDispose(() => connection.dispose());
    return connection;
  }

  function resolveWebviewView(view: vscode.WebviewView): void {
    side = { view, connection: connect(view) };
    view.onDidDispose(() => (side = undefined));
    side.connection.tell(...awaited.splice(0));
  }

  async function reveal(tab: Tab, ...updates: ToPanel[]): Promise<void> {
    awaited.push({ type: "showTab", tab }, ...updates);
    side?.connection.tell(...awaited.splice(0));
    await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
  }

  function adoptEditorTab(panel: vscode.WebviewPanel): Connection {
    editorTab = panel;
    panel.iconPath = new vscode.ThemeIcon("fold");
    panel.onDidDispose(() => (editorTab = undefined));
    return connect(panel);
  }

  /** A run that waits for an answer must not look stuck while the panel is hidden. */
  function showBadge(): void {
    const value = chat.approvals.pending.size;
    const title = value > 0 ? "● Tokenfold" : "Tokenfold";
    if (editorTab && editorTab.title !== title) editorTab.title = title;
    if (!side || value === (side.view.badge?.value ?? 0)) return;
    side.view.badge = { value, tooltip: value > 0 ? vscode.l10n.t("Waiting for your approval") : "" };
  }

  context.subscriptions.push(
    vscode.window.registerWebviewViewProvider(VIEW_ID, { resolveWebviewView }, { webviewOptions: KEEP_PAGE }),
    vscode.window.registerWebviewPanelSerializer(EDITOR_TAB_TYPE, {
      deserializeWebviewPanel: async (panel) => void adoptEditorTab(panel),
    }),
    chat.onDidProgress(showBadge),
    registerAttention(chat),
  );
  return {
    reveal,
    showDashboard: (section) => reveal("tokens", { type: "dashboard/show", section }),
    putBack: (text) => reveal("chat", { type: "unsent", text }),
    openInEditor() {
      if (editorTab) return editorTab.reveal();
      const panel = vscode.window.createWebviewPanel(EDITOR_TAB_TYPE, "Tokenfold", vscode.ViewColumn.Active, KEEP_PAGE);
      adoptEditorTab(panel).tell({ type: "showTab", tab: side?.connection.showsDashboard ? "tokens" : "chat" });
    },
  };
}
