import * as l10n from "@vscode/l10n";
import * as z from "zod";
import { choice, directory, list, resolveExistingFolder, type SettingSection } from "../setting.ts";

const host = z.string().regex(/^(\*\.)?[\w-]+(\.[\w-]+)*(:\d+)?$/, {
  error: () => l10n.t("expected a host's name without https://, such as pypi.org or *.npmjs.org"),
});

export const RIGHTS = {
  en: "Rights",
  zh: "权限",
  settings: {
    approvals: {
      schema: choice(["ask", "edits", "all"]),
      default: "ask",
      scope: "user",
      en: "What the agent may do without asking.",
      zh: "决定智能体可以不经询问就执行哪些操作。",
      choices: {
        ask: {
          en: "Ask before edits, and before commands that do more than read.",
          zh: "在编辑文件之前，以及运行非只读的命令之前，都会先询问你。",
        },
        edits: {
          en: "Apply edits in the workspace; ask before commands.",
          zh: "直接应用对工作区内文件的编辑，但在运行命令之前会先询问你。",
        },
        all: {
          en: "Apply edits and run commands without asking. Deny rules still hold.",
          zh: "编辑文件和运行命令时都不再询问你，但禁止规则仍然有效。",
        },
      },
      flags: { approvals: { value: "LEVEL" } },
    },
    sandbox: {
      schema: z.boolean(),
      scope: "user",
      en: "Run commands unasked in a sandbox. They write only to the workspace and build caches, cannot read secret or ignored files, and reach only localhost and the allowed hosts. Needs macOS, or Linux with bubblewrap.",
      zh: "开启后，命令会在沙箱中直接运行，不再询问你。这些命令只能写入工作区和构建缓存，无法读取机密文件和被忽略的文件，并且只能访问本机和你允许的主机。此功能需要 macOS，或者装有 bubblewrap 的 Linux。",
      flags: { sandbox: {} },
    },
    sandboxHosts: {
      schema: list.pipe(z.array(host)),
      scope: "user",
      en: "Hosts that commands in the sandbox may reach, such as `pypi.org`, `*.npmjs.org` or `example.com:443`.",
      zh: "沙箱中的命令可以访问这里列出的主机，例如 `pypi.org`、`*.npmjs.org` 或 `example.com:443`。",
      flags: { "allow-host": { value: "HOST" } },
    },
    webHosts: {
      schema: list.pipe(z.array(host)),
      scope: "user",
      en: "Hosts whose pages the agent may read without asking, such as `docs.python.org` or `*.readthedocs.io`.",
      zh: "智能体可以不经询问就读取这些主机上的网页，例如 `docs.python.org` 或 `*.readthedocs.io`。",
      flags: { "allow-web": { value: "HOST" } },
    },
    allowCommands: {
      schema: list,
      scope: "user",
      en: "Commands that run without asking. `git status` matches exactly, and `npm test *` with any further arguments. Each part of a compound command is judged alone. Commands that only read the workspace need no rule.",
      zh: "这里列出的命令可以不经询问就运行。`git status` 只匹配完全相同的命令，而 `npm test *` 允许后面带有任意参数。对于复合命令，会分别判断其中的每一部分。只读取工作区的命令不需要添加规则。",
      flags: { allow: { value: "RULE" } },
    },
    denyCommands: {
      schema: list,
      scope: "user",
      en: "Commands that never run, whatever else allows them. `git push` refuses that program with that word anywhere in its arguments.",
      zh: "这里列出的命令永远不会运行，即使其他规则允许也是如此。例如，`git push` 会拒绝所有参数中带有 `push` 一词的 `git` 命令。",
      flags: { deny: { value: "RULE" } },
    },
    allowMcpTools: {
      schema: list,
      scope: "user",
      en: "MCP tools that run without asking, as `server/tool` or `server/*`.",
      zh: "这里列出的 MCP 工具可以不经询问就调用。请按 `server/tool` 或 `server/*` 的格式填写。",
      flags: { "allow-mcp": { value: "SERVER/TOOL" } },
    },
    allowedDirectories: {
      schema: list.pipe(z.array(directory)),
      scope: "user",
      en: "Folders outside the workspace that the agent may use, as absolute paths or starting with `~`.",
      zh: "智能体可以使用这里列出的工作区以外的文件夹。请填写绝对路径，或者以 `~` 开头的路径。",
      flags: {
        "allow-dir": {
          value: "DIR",
          help: "Allow a folder outside the workspace",
          parse: (given: string[]) => given.map(resolveExistingFolder),
        },
      },
    },
  },
} satisfies SettingSection;
