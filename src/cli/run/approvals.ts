import * as l10n from "@vscode/l10n";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import type { Environment } from "../../agent/agent.ts";
import { type Approval, describeAlways, listOfferedScopes, type Verdict } from "../../agent/calls/approval.ts";
import type { McpSignIn } from "../../agent/settings.ts";
import { Mutex } from "../../waiting.ts";
import { escapeControls, printStatus } from "../terminal.ts";

const DIFF_TIMEOUT_MS = 1000;

export interface Terminal {
  input: Readable & { isTTY?: boolean };
  output: Writable & { isTTY?: boolean };
}

/** Asks one question at a time. It always refuses to exceed a spending cap, since the run can be resumed. */
export function createTerminalApprovals({ input, output }: Terminal, onUnattended?: () => void): Environment["ask"] {
  const mutex = new Mutex();
  return async (approval, signal) => {
    if (approval.kind === "cap") return { allow: false };
    if (!input.isTTY || !output.isTTY) {
      // These two are not refused calls: the model chooses for itself, and the run says that the hooks were skipped.
      if (approval.kind === "question" || approval.kind === "hooks") return { allow: false };
      onUnattended?.();
      const advice =
        approval.kind === "command" && approval.sandbox === "left"
          ? l10n.t(
              "Refused: leaving the sandbox needs approval and there is no terminal. See --allow-host and --allow-dir.",
            )
          : l10n.t("Refused: this needs approval and there is no terminal. See --yes, --allow and --sandbox.");
      output.write(escapeControls(`${listNotes(approval)}${advice}\n`));
      return { allow: false, reason: "It needs approval, and nobody is there to give it." };
    }
    return mutex.run(async () => {
      if (signal.aborted) return { allow: false };
      const asker = approval.agent === undefined ? "" : `${l10n.t("Sub-agent: {0}", approval.agent)}\n`;
      const run = approval.run === undefined ? "" : `${l10n.t("In the scratch copy of run {0}", approval.run)}\n`;
      output.write(escapeControls(`\n${run}${asker}${describe(approval)}\n${listChoices(approval)} `));
      return parseAnswer(await readLine(input, signal), approval);
    });
  };
}

function describe(approval: Exclude<Approval, { kind: "cap" }>): string {
  switch (approval.kind) {
    case "edit": {
      const options = { timeout: DIFF_TIMEOUT_MS, headerOptions: FILE_HEADERS_ONLY };
      const diffs = approval.files.map(
        ({ path, before = "", after }) =>
          createTwoFilesPatch(path, path, before, after, undefined, undefined, options) ?? after,
      );
      return `${diffs.join("\n")}\n${l10n.t("Change {0}?", approval.files.map(({ path }) => path).join(", "))}`;
    }
    case "command": {
      const folder = approval.cwd ? `${l10n.t("In the folder {0}", approval.cwd)}\n` : "";
      const question =
        approval.sandbox === "left" ? l10n.t("Run this command outside the sandbox?") : l10n.t("Run this command?");
      return `${approval.command.replace(/^/gm, "$ ")}\n${folder}${listNotes(approval)}${question}`;
    }
    case "secret":
      return l10n.t("{0} may hold secrets. Send it to the model?", approval.path);
    case "mcp":
      return `${approval.arguments}\n${l10n.t("Call {0} on the MCP server {1}?", approval.tool, approval.server)}`;
    case "web":
      return `${approval.url}\n${l10n.t("Read pages from {0}?", approval.host)}`;
    case "hooks":
      return `${approval.commands.join("\n")}\n${l10n.t("Import the hooks in {0}?", approval.file)}`;
    case "question":
      return [
        approval.question,
        ...approval.choices.map((choice, index) => `  ${isNumbered(approval) ? `${index + 1}.` : "-"} ${choice}`),
      ].join("\n");
  }
}

/** Where a choice is itself a number, an answer such as 2 could mean either. */
function isNumbered({ choices }: { choices: string[] }): boolean {
  return choices.length > 0 && !choices.some((choice) => /^\d+$/.test(choice.trim()));
}

function listChoices(approval: Approval): string {
  if (approval.kind === "question")
    return isNumbered(approval) ? l10n.t("Your answer, or its number:") : l10n.t("Your answer:");
  const always = {
    conversation: l10n.t("a = always allow {0} in this conversation", describeAlways(approval)),
    project: l10n.t("p = in this project"),
    everywhere: l10n.t("e = everywhere"),
  };
  const choices = [
    l10n.t("y = yes"),
    ...listOfferedScopes(approval).map((scope) => always[scope]),
    ...(offersSandbox(approval) ? [l10n.t("s = run commands unasked in a sandbox")] : []),
    l10n.t("n = no, or type why not:"),
  ];
  return choices.join(", ");
}

function listNotes(approval: Approval): string {
  return approval.kind === "command" ? (approval.notes ?? []).map((note) => `${note}\n`).join("") : "";
}

function offersSandbox(approval: Approval): boolean {
  return approval.kind === "command" && approval.sandbox === "offered";
}

function readLine(input: Readable, signal: AbortSignal): Promise<string> {
  if (input.readableEnded) return Promise.resolve("");
  // The terminal does its own line editing, so Ctrl-C stays a signal.
  const lines = createInterface({ input, terminal: false, signal });
  return new Promise<string>((resolve) => {
    lines.once("line", resolve).once("close", () => resolve(""));
  }).finally(() => lines.close());
}

function parseAnswer(line: string, approval: Approval): Verdict {
  const answer = line.trim();
  if (approval.kind === "question") {
    return { allow: true, answer: (isNumbered(approval) && approval.choices[Number(answer) - 1]) || answer };
  }
  if (/^y(es)?$/i.test(answer)) return { allow: true };
  if (/^a(lways)?$/i.test(answer)) return { allow: true, always: "conversation" };
  if (/^p(roject)?$/i.test(answer)) return { allow: true, always: "project" };
  if (/^e(verywhere)?$/i.test(answer)) return { allow: true, always: "everywhere" };
  if (/^s(andbox)?$/i.test(answer) && offersSandbox(approval)) return { allow: true, sandbox: true };
  return /^(no?)?$/i.test(answer) ? { allow: false } : { allow: false, reason: answer };
}

/** Undefined without a terminal. There is no secret storage here, so a token lasts until the process ends. */
export function createTerminalSignIn(): McpSignIn | undefined {
  if (!process.stderr.isTTY) return undefined;
  const saved = new Map<string, string>();
  return {
    read: async (url) => saved.get(url),
    write: async (url, text) => void saved.set(url, text),
    async show(server, page) {
      printStatus(l10n.t("To sign in to the MCP server {0}, open {1}", server, page.href));
      return true;
    },
  };
}
