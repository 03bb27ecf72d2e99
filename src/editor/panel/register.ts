import * as vscode from "vscode";
import type { Tab } from "../../protocol.ts";
import type { Chat } from "../chat.ts";
import { Connection } from "./connection.ts";

const VIEW_ID = "tokenfold.panel";
const EDITOR_TAB_TYPE = "tokenfold.tab";
/** Keeps the scroll position and what is half typed while another view is in front. */
const KEEP_PAGE = { retainContextWhenHidden: true };

export interface Panel {
  reveal(tab: Tab): Promise<void>;
  openInEditor(): void;
}

/** The side panel, and the same page at full width in an editor tab. */
export function registerPanel(context: vscode.ExtensionContext, chat: Chat): Panel {
  let side: { view: vscode.WebviewView; connection: Connection } | undefined;
  let editorTab: vscode.WebviewPanel | undefined;
  let awaitedTab: Tab | undefined;

  function connect(host: vscode.WebviewView | vscode.WebviewPanel): Connection {
    const connection = new Connection(host.webview, chat, vscode.Uri.joinPath(context.extensionUri, "dist"));
    host.onDidDispose(() => connection.dispose());
    return connection;
  }

  function resolveWebviewView(view: vscode.WebviewView): void {
    side = { view, connection: connect(view) };
    view.onDidDispose(() => (side = undefined));
    if (awaitedTab) side.connection.showTab(awaitedTab);
    awaitedTab = undefined;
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
    if (!side || value === (side.view.badge?.value ?? 0)) return;
    side.view.badge = { value, tooltip: value > 0 ? vscode.l10n.t("Waiting for your approval") : "" };
  }

  context.subscriptions.push(
    vscode.window.registerWebviewViewProvider(VIEW_ID, { resolveWebviewView }, { webviewOptions: KEEP_PAGE }),
    vscode.window.registerWebviewPanelSerializer(EDITOR_TAB_TYPE, {
      deserializeWebviewPanel: async (panel) => void adoptEditorTab(panel),
    }),
    chat.onDidProgress(showBadge),
  );
  return {
    async reveal(tab) {
      if (side) side.connection.showTab(tab);
      else awaitedTab = tab;
      await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
    },
    openInEditor() {
      if (editorTab) return editorTab.reveal();
      const panel = vscode.window.createWebviewPanel(EDITOR_TAB_TYPE, "Tokenfold", vscode.ViewColumn.Active, KEEP_PAGE);
      adoptEditorTab(panel).showTab(side?.connection.showsDashboard ? "tokens" : "chat");
    },
  };
}
