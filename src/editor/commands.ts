import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import type { Mention } from "../agent/session/input.ts";
import type { Session } from "../agent/session/session.ts";
import type { Chat } from "./chat.ts";
import { pickTurn, undoRestore } from "./checkpoints/restore.ts";
import { Comparisons } from "./compare/comparisons.ts";
import { exportConversation, foldNow, pinFile, showLogAnalysis } from "./dashboard/commands.ts";
import { askToSignOut, importMcpServers } from "./mcp.ts";
import { toLineRange } from "./panel/editors.ts";
import { resolveInput } from "./panel/mentions.ts";
import { startInWorktree } from "./panel/worktrees.ts";
import type { Panel } from "./panel-handle.ts";
import { reportError } from "./report.ts";
import type { ReviewTabs } from "./review/tabs.ts";
import { openSettings } from "./settings.ts";
import type { Demo } from "./setup/demo.ts";
import type { ApiKeys } from "./setup/keys.ts";
import type { ModelSetup } from "./setup/model-setup.ts";
import { restoreChat, showChanges } from "./chat-actions.ts";

interface CommandDependencies {
  panel: Panel;
  setup: ModelSetup;
  keys: ApiKeys;
  demo: Demo;
  reviews: ReviewTabs;
  secrets: vscode.SecretStorage;
}

/** Menus pass the file that was clicked, and the explorer also all that are selected. */
type Handler = (file: vscode.Uri | undefined, selected: vscode.Uri[] | undefined) => unknown;

export function registerCommands(dependencies: CommandDependencies): vscode.Disposable[] {
  return Object.keys(createHandlers(dependencies)).map((name) =>
    vscode.commands.registerCommand(`tokenfold.${name}`, async (file: unknown, selected: unknown) => {
      try {
        const handler = createHandlers(dependencies)[name];
        await handler?.(isUri(file) ? file : undefined, Array.isArray(selected) ? selected.filter(isUri) : undefined);
      } catch (error) {
        reportError(error);
      }
    }),
  );
}

/** The handlers act on the page that is active at the moment of the call. */
function createHandlers({ panel, setup, keys, demo, reviews, secrets }: CommandDependencies): Record<string, Handler> {
  const chat = panel.activeChat;
  return {
    runAgent: () => runAgent(chat, panel),
    stop: () => Promise.all([chat.stop(), Comparisons.of(chat).stop()]),
    showTimeline: () => panel.showDashboard("timeline"),
    compare: () => panel.showDashboard("compare"),
    analyzeLog: (file) => showLogAnalysis(chat, panel, file),
    export: () => exportConversation(chat),
    pinFile: (file) => pinFile(chat, file),
    showHistory: () => panel.reveal("history"),
    openInEditor: () => panel.openInEditor(),
    newConversation: () => startNew(chat, panel),
    async newInWorktree() {
      const progress = { location: vscode.ProgressLocation.Notification, title: l10n.t("Setting up the worktree…") };
      await vscode.window.withProgress(progress, () => startInWorktree(chat));
      await panel.reveal("chat");
    },
    foldNow: async () => foldNow(await requireStartedSession(chat)),
    addToChat(file, selected) {
      for (const mention of listMentions(file, selected)) chat.draft.addMention(mention);
      return panel.reveal("chat");
    },
    async showChanges() {
      const { conversation } = await requireStartedSession(chat);
      const lastReply = conversation.events.findLast(({ type }) => type === "reply");
      await showChanges(chat, lastReply?.id ?? 0);
    },
    async restoreCheckpoint() {
      const session = await requireStartedSession(chat);
      const turn = await pickTurn(session);
      const text = turn === undefined ? undefined : await restoreChat(chat, turn);
      if (text !== undefined) await panel.fillMessageBox(text);
    },
    undoRestore: async () => undoRestore(await requireStartedSession(chat)),
    acceptEdit: (file) => reviews.keepRest(file),
    rejectEdit: (file) => reviews.dropRest(file),
    keepChanges: (file) => reviews.keepRest(file),
    undoChanges: (file) => reviews.dropRest(file),
    acceptRest: () => reviews.keepRest(),
    rejectRest: () => reviews.dropRest(),
    acceptHunk: () => reviews.chooseAtCursor("kept"),
    rejectHunk: () => reviews.chooseAtCursor("dropped"),
    allow: () => chat.approvals.answerOldest({ allow: true }),
    reject: () => chat.approvals.answerOldest({ allow: false }),
    focus: () => panel.reveal("chat"),
    async showWaiting() {
      const [waiting] = [...chat.conversations.listActivity()].find(([, activity]) => activity === "waiting") ?? [];
      if (waiting !== undefined && chat.approvals.pending.size === 0) await chat.open(waiting);
      const [oldest] = chat.approvals.pending.values();
      await (oldest?.approval.run === undefined ? panel.reveal("chat") : panel.showDashboard("compare"));
    },
    selectModel: () => setup.selectModel(),
    selectSummaryModel: () => setup.selectRoleModel("summaryModel"),
    selectPlanModel: () => setup.selectRoleModel("planModel"),
    selectSubAgentModel: () => setup.selectRoleModel("subAgentModel"),
    configureModel: () => setup.configureModel(),
    selectEffort: () => setup.selectEffort(),
    checkModel: () => setup.checkModel(),
    setApiKey: () => setup.setKey(),
    removeApiKey: () => keys.askToRemove(),
    importMcpServers: () => importMcpServers(secrets),
    signOutOfMcpServer: () => askToSignOut(secrets),
    runDemo: () => Promise.all([demo.run(chat), panel.reveal("chat")]),
    openSettings: () => openSettings(),
  };
}

function isUri(value: unknown): value is vscode.Uri {
  return value instanceof vscode.Uri;
}

async function runAgent(chat: Chat, panel: Panel): Promise<void> {
  if (!(await chat.services.ensureReady())) return;
  const continues = chat.currentId !== undefined && !chat.isLeavingDemo;
  const text = await vscode.window.showInputBox({
    title: l10n.t("What should the agent do?"),
    prompt: continues ? l10n.t("This continues the current conversation.") : undefined,
    placeHolder: l10n.t("Describe the task, such as: fix the failing test"),
    ignoreFocusOut: true,
    validateInput: (task) => (task.trim() === "" ? l10n.t("Type a task, or press Escape.") : undefined),
  });
  if (text === undefined) return;
  const input = await resolveInput(text, chat.draft);
  await (input ? Promise.all([chat.send(input), panel.reveal("chat")]) : panel.fillMessageBox(text));
}

async function startNew(chat: Chat, panel: Panel): Promise<void> {
  await chat.startNew();
  await panel.reveal("chat");
}

async function requireStartedSession(chat: Chat): Promise<Session> {
  const session = await chat.ensureSession();
  if (session.conversation.events.some(({ type }) => type === "user")) return session;
  throw new Error(l10n.t('This conversation is empty. Start it with "Tokenfold: Run Agent".'));
}

function listMentions(file: vscode.Uri | undefined, selected: vscode.Uri[] | undefined): Mention[] {
  if (selected?.length) return selected.map(({ fsPath }) => ({ kind: "path", path: fsPath }));
  const editor = vscode.window.activeTextEditor;
  const uri = file ?? editor?.document.uri;
  if (uri?.scheme !== "file") throw new Error(l10n.t("Open a saved file first, or use the explorer's menu."));
  const selection = editor?.document.uri.fsPath === uri.fsPath ? editor.selection : undefined;
  return [{ kind: "path", path: uri.fsPath, range: selection?.isEmpty === false ? toLineRange(selection) : undefined }];
}
