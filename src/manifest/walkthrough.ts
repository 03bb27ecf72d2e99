import type { Text } from "../settings/setting.ts";

interface Step {
  title: Text;
  description: Text;
  /** The step has a button for it, and is done once it has run. */
  command: string;
}

export const WALKTHROUGH: { title: Text; description: Text; steps: Record<string, Step> } = {
  title: { en: "Get started with Tokenfold", zh: "Tokenfold 入门" },
  description: { en: "From the first task to the token timeline.", zh: "从第一个任务到 token 时间线。" },
  steps: {
    demo: {
      title: { en: "Watch the scripted demo", zh: "观看脚本演示" },
      description: {
        en: "A scripted model fixes a bug in a scratch copy of a sample project, through the real tools. It needs no key and no network.",
        zh: "由脚本扮演模型，用真实的工具在示例项目的临时副本中修复一个 bug。无需密钥，无需联网。",
      },
      command: "runDemo",
    },
    model: {
      title: { en: "Choose a model", zh: "选择模型" },
      description: {
        en: "Use a hosted API, a local server or the models of your editor. You see which host receives your code before anything is saved.",
        zh: "可以使用云端 API、本地服务或编辑器自带的模型。保存设置之前，你会先看到代码将发往哪个主机。",
      },
      command: "selectModel",
    },
    run: {
      title: { en: "Give it a task", zh: "交给它一个任务" },
      description: {
        en: "The agent reads, edits and tests your project, and asks before each edit and command.",
        zh: "智能体会阅读、编辑并测试你的项目，每次编辑和运行命令前都会询问。",
      },
      command: "runAgent",
    },
    timeline: {
      title: { en: "See where the tokens went", zh: "看看 token 花在了哪里" },
      description: {
        en: "Compare each request with what it would have been without compression, and pin what must always be sent whole.",
        zh: "对比每个请求压缩前后的大小，并固定必须始终完整发送的内容。",
      },
      command: "showTimeline",
    },
  },
};
