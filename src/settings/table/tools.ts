import * as z from "zod";
import { mcpServer } from "../mcp-config.ts";
import { amount, optional, type SettingSection, text } from "../setting.ts";

export const TOOLS = {
  en: "Commands and MCP",
  zh: "命令和 MCP",
  settings: {
    shell: {
      schema: optional(text),
      scope: "user",
      en: "The shell that runs commands, by name or path: bash, zsh, sh, pwsh, powershell or cmd. Empty: bash. On Windows that is Git Bash, or else PowerShell.",
      zh: "指定用哪个 shell 运行命令，可以填写名称或路径。支持 bash、zsh、sh、pwsh、powershell 和 cmd。留空时使用 bash；在 Windows 上会使用 Git Bash，如果没有安装，则使用 PowerShell。",
      flags: { shell: { value: "SHELL" } },
    },
    commandTimeoutSeconds: {
      schema: amount,
      default: 120,
      scope: "any",
      en: "How long a command may run before it is ended and its output so far is returned.",
      zh: "指定一条命令最多可以运行多少秒。超时后命令会被终止，并返回它到那时为止的输出。",
      flags: { "command-timeout": { value: "SECONDS" } },
    },
    hooks: {
      schema: z.boolean(),
      default: true,
      scope: "user",
      en: "Run the hooks in Claude Code's settings files, once you have seen and imported them.",
      zh: "运行 Claude Code 的设置文件中定义的钩子。只有在你查看并导入之后，这些钩子才会运行。",
    },
    mcpServers: {
      schema: z.record(z.string(), mcpServer),
      scope: "user",
      en: "MCP servers by name: `command`, `args`, `env`, `envFile` and `cwd` to start one, or `url`, `headers` and `oauth` to reach one over HTTP. `${workspaceFolder}`, `${NAME}` and `${NAME:-fallback}` are filled in. Where a server registers no clients itself, give `oauth` a `clientId`, and if needed a `clientSecret` and `callbackPort`. **Tokenfold: Import MCP Servers** reads `.mcp.json`, `.vscode/mcp.json`, `.cursor/mcp.json` and `.roo/mcp.json`.",
      zh: "在这里按名称配置 MCP 服务器。要在本地启动服务器，请填写 `command`、`args`、`env`、`envFile` 和 `cwd`；要通过 HTTP 连接服务器，请填写 `url`、`headers` 和 `oauth`。其中的 `${workspaceFolder}`、`${NAME}` 和 `${NAME:-默认值}` 会被替换为实际的值。如果服务器不自动注册客户端，请在 `oauth` 中填写 `clientId`，必要时再填 `clientSecret` 和 `callbackPort`。**Tokenfold: 导入 MCP 服务器** 命令会读取 `.mcp.json`、`.vscode/mcp.json`、`.cursor/mcp.json` 和 `.roo/mcp.json`。",
    },
  },
} satisfies SettingSection;
