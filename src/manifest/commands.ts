// Every command of the editor, once, with its menus and keys. `npm run generate` writes them to the manifest.
import type { BilingualText } from "../settings/setting.ts";

/** A command of the editor. `en` and `zh` are its title. */
export interface Command extends BilingualText {
  /** Continues the title as a sentence in docs/settings.md, where the title alone does not say enough. */
  does?: string;
  /** A codicon's name. */
  icon?: string;
  menus?: Record<string, { when?: string; group?: string }>;
  keybinding?: { key: string; when?: string };
}

const ACCEPT_KEY = "ctrl+alt+y";
const REJECT_KEY = "ctrl+alt+u";
const WAITING = "tokenfold.run == waiting";
/** The page reports this itself: `focusedView` does not see into a webview. */
const PANEL_FOCUSED = "tokenfold.focused";
const REVIEW_FOCUSED = `tokenfold.review && !${PANEL_FOCUSED}`;
const IN_PANEL = "view == tokenfold.panel";
const ON_DISK = "resourceScheme =~ /^(file|vscode-remote)$/";

/**
 * Places a button above a review's diff. It has no icon, so VS Code shows its title, with any key binding below that.
 * The keys are therefore bound to `acceptRest` and `rejectRest` instead.
 */
function placeAboveReview(kind: "proposed" | "applied", place: 1 | 2): Command["menus"] {
  // `tokenfold.review` describes only the active editor group, and one file's diff may be open in another.
  const when = `resourceScheme == tokenfold-${kind} || tokenfold.review == ${kind} && resourceScheme == multi-diff-editor`;
  return {
    commandPalette: { when: `tokenfold.review == ${kind}` },
    "editor/title": { when, group: `navigation@${place - 3}` },
  };
}

/** Each key is a command's id without the prefix `tokenfold.`. */
export const COMMANDS: Record<string, Command> = {
  runAgent: { en: "Run Agent", zh: "运行智能体", does: "adds a task to the current conversation" },
  stop: {
    en: "Stop",
    zh: "停止",
    does: "ends the run and its commands",
    icon: "debug-stop",
    // A webview takes Ctrl with X, C or V for the clipboard, even with Alt held.
    keybinding: { key: "ctrl+alt+h", when: "tokenfold.run" },
  },
  focus: {
    en: "Focus Chat",
    zh: "聚焦到对话",
    keybinding: { key: "ctrl+alt+k" },
  },
  newConversation: {
    en: "New Conversation",
    zh: "新建对话",
    icon: "add",
    keybinding: { key: "ctrl+alt+n", when: PANEL_FOCUSED },
    menus: { "view/title": { when: IN_PANEL, group: "navigation@1" } },
  },
  showHistory: {
    en: "Show History",
    zh: "显示历史对话",
    icon: "history",
    menus: { "view/title": { when: IN_PANEL, group: "navigation@2" } },
  },
  showTimeline: {
    en: "Show Token Timeline",
    zh: "显示 Token 时间线",
    does: "opens the dashboard",
    icon: "graph",
  },
  newInWorktree: {
    en: "New Conversation in a Worktree",
    zh: "在工作树中新建对话",
    menus: { "view/title": { when: IN_PANEL, group: "1_run@0" } },
  },
  showWaiting: { en: "Go to the Waiting Conversation", zh: "转到等待中的对话" },
  openInEditor: {
    en: "Open in Editor Tab",
    zh: "在编辑器标签页中打开",
    icon: "link-external",
    menus: { "view/title": { when: IN_PANEL, group: "navigation@3" } },
  },
  foldNow: {
    en: "Fold Now",
    zh: "立即折叠",
    does: "folds all but the newest turn and your pins",
    icon: "fold",
    menus: { "view/title": { when: IN_PANEL, group: "1_run@1" } },
  },
  addToChat: {
    en: "Add to Tokenfold",
    zh: "添加到 Tokenfold",
    does: "attaches the selection, file or folder to the next message",
    menus: {
      "editor/context": { when: ON_DISK, group: "tokenfold@1" },
      "explorer/context": { group: "tokenfold@1" },
      "editor/title/context": { when: ON_DISK, group: "tokenfold@1" },
    },
  },
  pinFile: {
    en: "Pin File",
    zh: "固定文件",
    menus: {
      "editor/context": { when: ON_DISK, group: "tokenfold@2" },
      "explorer/context": { when: "!explorerResourceIsFolder", group: "tokenfold@2" },
      "editor/title/context": { when: ON_DISK, group: "tokenfold@2" },
    },
  },
  allow: {
    en: "Allow",
    zh: "允许",
    does: "says yes, once, to the question in the panel",
    menus: { commandPalette: { when: WAITING } },
    keybinding: { key: ACCEPT_KEY, when: `${WAITING} && ${PANEL_FOCUSED}` },
  },
  reject: {
    en: "Reject",
    zh: "拒绝",
    menus: { commandPalette: { when: WAITING } },
    keybinding: { key: REJECT_KEY, when: `${WAITING} && ${PANEL_FOCUSED}` },
  },
  acceptEdit: {
    en: "Accept Edit",
    zh: "接受编辑",
    does: "accepts the rest of the proposed edit that is shown",
    menus: placeAboveReview("proposed", 1),
  },
  rejectEdit: {
    en: "Reject Edit",
    zh: "拒绝编辑",
    menus: placeAboveReview("proposed", 2),
  },
  keepChanges: {
    en: "Keep Changes",
    zh: "保留更改",
    does: "keeps the rest of the run's changes that are shown",
    menus: placeAboveReview("applied", 1),
  },
  undoChanges: {
    en: "Undo Changes",
    zh: "撤销更改",
    menus: placeAboveReview("applied", 2),
  },
  acceptRest: {
    en: "Accept or Keep the Rest",
    zh: "接受或保留其余更改",
    does: "is the key for Accept Edit and Keep Changes, and is not in the palette",
    menus: { commandPalette: { when: "false" } },
    keybinding: { key: ACCEPT_KEY, when: REVIEW_FOCUSED },
  },
  rejectRest: {
    en: "Reject or Undo the Rest",
    zh: "拒绝或撤销其余更改",
    does: "does the same for Reject Edit and Undo Changes",
    menus: { commandPalette: { when: "false" } },
    keybinding: { key: REJECT_KEY, when: REVIEW_FOCUSED },
  },
  acceptHunk: {
    en: "Accept or Keep Hunk",
    zh: "接受或保留此处更改",
    does: "acts on the hunk at the cursor",
    menus: { commandPalette: { when: "tokenfold.review" } },
    keybinding: { key: "alt+y", when: "tokenfold.review && editorTextFocus" },
  },
  rejectHunk: {
    en: "Reject or Undo Hunk",
    zh: "拒绝或撤销此处更改",
    menus: { commandPalette: { when: "tokenfold.review" } },
    keybinding: { key: "alt+n", when: "tokenfold.review && editorTextFocus" },
  },
  showChanges: {
    en: "Show Changes of the Last Run",
    zh: "查看上次运行的更改",
    icon: "diff-multiple",
    menus: { "view/title": { when: IN_PANEL, group: "1_run@2" } },
  },
  restoreCheckpoint: {
    en: "Restore to an Earlier Turn",
    zh: "还原到之前的轮次",
    menus: { "view/title": { when: IN_PANEL, group: "1_run@3" } },
  },
  undoRestore: {
    en: "Undo the Last Restore",
    zh: "撤销上一次还原",
    menus: { "view/title": { when: IN_PANEL, group: "1_run@4" } },
  },
  selectModel: {
    en: "Select Model",
    zh: "选择模型",
    menus: { "view/title": { when: IN_PANEL, group: "2_setup@1" } },
  },
  selectEffort: { en: "Set Reasoning Effort", zh: "设置推理强度" },
  checkModel: {
    en: "Check Model",
    zh: "检查模型",
    menus: { "view/title": { when: IN_PANEL, group: "2_setup@1" } },
  },
  selectPlanModel: { en: "Select Plan Model", zh: "选择规划模型" },
  selectSubAgentModel: { en: "Select Sub-agent Model", zh: "选择子智能体模型" },
  selectSummaryModel: { en: "Select Summary Model", zh: "选择摘要模型" },
  configureModel: { en: "Set Context Window and Prices", zh: "设置上下文窗口和价格" },
  setApiKey: { en: "Set API Key", zh: "设置 API 密钥" },
  removeApiKey: { en: "Remove API Key", zh: "删除 API 密钥" },
  compare: {
    en: "Compare on a Task",
    zh: "用任务对比",
    menus: { "view/title": { when: IN_PANEL, group: "1_run@5" } },
  },
  importMcpServers: { en: "Import MCP Servers", zh: "导入 MCP 服务器" },
  signOutOfMcpServer: { en: "Sign Out of MCP Server", zh: "退出 MCP 服务器登录" },
  analyzeLog: { en: "Analyze Agent Log", zh: "分析智能体日志" },
  export: {
    en: "Export Token Usage",
    zh: "导出 Token 用量",
    menus: { "view/title": { when: IN_PANEL, group: "1_run@4" } },
  },
  runDemo: { en: "Run Scripted Demo", zh: "运行脚本演示" },
  openSettings: {
    en: "Open Settings",
    zh: "打开设置",
    icon: "gear",
    menus: { "view/title": { when: IN_PANEL, group: "2_setup@2" } },
  },
};
