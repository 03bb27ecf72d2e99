import * as vscode from "vscode";
import type { DashboardAction, ChatStatus, ToHost, ToPanel, PageBootData } from "../../protocol.ts";
import type { Chat } from "../chat.ts";
import { DashboardPresenter } from "../dashboard/presenter.ts";
import { onDidChangeActiveFile } from "./editors.ts";
import { ChatCommands } from "./commands.ts";
import { ChatPresenter } from "./presenter.ts";
import { randomUUID } from "node:crypto";
import { LIMITS } from "../../limits.ts";

/** The pages that say they have the focus. As it moves from one to another, their reports come in either order. */
const focused = new Set<PanelConnection>();

/** What a page needs of the window around it. */
interface PageWindow {
  onFocus(): void;
  openInEditor(id: string): void;
}

interface PageOptions extends Omit<PageBootData, "imageBytes"> {
  /** The URI of dist/, and the source that allows it in the content security policy. */
  assets: string;
  cspSource: string;
}

/** Joins one webview to the chat and the dashboard. The page may load any number of times. */
export class PanelConnection {
  readonly #webview: vscode.Webview;
  readonly #chat: Chat;
  readonly #window: PageWindow;
  readonly #commands: ChatCommands;
  readonly #dashboard: DashboardPresenter;
  readonly #subscriptions: vscode.Disposable;
  #presenter?: ChatPresenter;
  /** Updates wait here until the page has loaded. */
  readonly #pendingUpdates: ToPanel[] = [];

  constructor(webview: vscode.Webview, chat: Chat, dist: vscode.Uri, window: PageWindow) {
    this.#webview = webview;
    this.#chat = chat;
    this.#window = window;
    this.#commands = new ChatCommands(chat, this.#post);
    this.#dashboard = new DashboardPresenter(chat, this.#post);
    const refresh = (): void => this.#presenter?.refresh();
    this.#subscriptions = vscode.Disposable.from(
      this.#dashboard,
      this.#commands,
      onDidChangeActiveFile(() => chat.notify(false)),
      chat.services.onDidChangeSettings(refresh),
      vscode.workspace.onDidGrantWorkspaceTrust(refresh),
      vscode.workspace.onDidChangeWorkspaceFolders(refresh),
      webview.onDidReceiveMessage((action: ToHost) =>
        this.#route(action).catch((error: Error) => this.#post({ type: "problem", text: error.message })),
      ),
    );
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
    webview.html = renderPage({
      assets: webview.asWebviewUri(dist).toString(),
      cspSource: webview.cspSource,
      language: vscode.env.language,
      bundle: vscode.l10n.bundle ?? {},
    });
  }

  get showsDashboard(): boolean {
    return this.#dashboard.isOpen;
  }

  send(...updates: ToPanel[]): void {
    if (this.#presenter) for (const update of updates) this.#post(update);
    else this.#pendingUpdates.push(...updates);
  }

  dispose(): void {
    this.#setFocused(false);
    this.#presenter?.dispose();
    this.#subscriptions.dispose();
  }

  readonly #post = (update: ToPanel): void => void this.#webview.postMessage(update);

  async #route(action: ToHost): Promise<unknown> {
    if (isForDashboard(action)) return this.#dashboard.handle(action);
    switch (action.type) {
      case "ready":
        return this.#begin();
      case "openInEditor":
        return (await this.#commands.mayOpen(action.id)) && this.#window.openInEditor(action.id);
      case "focus":
        if (action.isFocused) this.#window.onFocus();
        return this.#setFocused(action.isFocused);
      case "watchRows":
      case "findRow":
      case "loadDetail":
        return this.#presenter?.handle(action);
      default:
        return this.#commands.run(action);
    }
  }

  #begin(): void {
    this.#presenter?.dispose();
    this.#presenter = new ChatPresenter(this.#chat, this.#post, () => this.#findObstacle());
    this.#dashboard.resend();
    this.send(...this.#pendingUpdates.splice(0));
  }

  #setFocused(isFocused: boolean): void {
    if (isFocused) focused.add(this);
    else focused.delete(this);
    void vscode.commands.executeCommand("setContext", "tokenfold.focused", focused.size > 0);
  }

  #findObstacle(): ChatStatus["obstacle"] {
    const { services } = this.#chat;
    if (services.roots().length === 0) return "no-folder";
    if (!vscode.workspace.isTrusted) return "untrusted";
    return services.destination() ? undefined : "no-model";
  }
}

function isForDashboard(action: ToHost): action is DashboardAction {
  return action.type.startsWith("dashboard/");
}

/** The panel's document. Its policy lets it run its own script and load nothing from elsewhere. */
function renderPage({ assets, cspSource, language, bundle }: PageOptions): string {
  const nonce = randomUUID();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${cspSource}`,
    `font-src ${cspSource}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  const boot: PageBootData = { language, bundle, imageBytes: LIMITS.imageBytes };
  return `<!doctype html>
<html lang="${language}">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Tokenfold</title>
    <link rel="stylesheet" href="${assets}/webview.css">
  </head>
  <body>
    <div id="app"></div>
    <script id="boot" type="application/json">${JSON.stringify(boot).replaceAll("<", "\\u003c")}</script>
    <script nonce="${nonce}" src="${assets}/webview.js"></script>
  </body>
</html>`;
}
