import * as vscode from "vscode";
import type { Tab } from "../../protocol.ts";
import type { Chat } from "../chat.ts";
import { pageHtml } from "./page.ts";

export interface Panel {
  reveal(tab: Tab): Promise<void>;
  openInEditor(): void;
}

export function registerPanel(context: vscode.ExtensionContext, _chat: Chat): Panel {
  const dist = vscode.Uri.joinPath(context.extensionUri, "dist");
  const load = ({ webview }: vscode.WebviewView | vscode.WebviewPanel): void => {
    webview.options = { enableScripts: true, localResourceRoots: [dist] };
    const assets = webview.asWebviewUri(dist).toString();
    webview.html = pageHtml({ assets, cspSource: webview.cspSource, language: vscode.env.language, bundle: {} });
  };
  context.subscriptions.push(
    vscode.window.registerWebviewViewProvider("tokenfold.panel", { resolveWebviewView: load }),
  );
  return {
    reveal: async () => void (await vscode.commands.executeCommand("tokenfold.panel.focus")),
    openInEditor: () => load(vscode.window.createWebviewPanel("tokenfold.tab", "Tokenfold", vscode.ViewColumn.Active)),
  };
}
