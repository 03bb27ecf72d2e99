import * as vscode from "vscode";
import { reportError } from "../report.ts";
import { importMcpServers, offerMcpServers } from "./import.ts";
import { askToSignOut } from "./sign-in.ts";

export function registerMcp({ subscriptions, secrets, workspaceState }: vscode.ExtensionContext): void {
  const offer = (): void => void offerMcpServers(workspaceState, secrets).catch(reportError);
  subscriptions.push(
    vscode.commands.registerCommand("tokenfold.importMcpServers", () => importMcpServers(secrets).catch(reportError)),
    vscode.commands.registerCommand("tokenfold.signOutOfMcpServer", () => askToSignOut(secrets).catch(reportError)),
    vscode.workspace.onDidGrantWorkspaceTrust(offer),
    vscode.workspace.onDidChangeWorkspaceFolders(offer),
  );
  offer();
}
