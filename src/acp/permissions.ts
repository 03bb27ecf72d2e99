// Puts the session's questions to the user of an ACP client.
import type * as acp from "@agentclientprotocol/sdk/unstable";
import * as l10n from "@vscode/l10n";
import { randomUUID } from "node:crypto";
import { type Approval, describeAlways, listOfferedScopes, type Verdict } from "../agent/calls/approval.ts";
import { describeOutput } from "./tool-calls.ts";
import type { AcpPeer, UpdateSender } from "./updates.ts";

type ModelQuestion = Extract<Approval, { kind: "question" }>;

interface PermissionChoice extends acp.PermissionOption {
  verdict: Verdict;
}

/**
 * A request to exceed a spending cap is always refused, because unattended clients, such as the benchmark runner
 * Harbor, say yes to everything. The run pauses until the next message.
 */
export async function askClient(
  peer: AcpPeer,
  updates: UpdateSender,
  approval: Approval,
  signal: AbortSignal,
): Promise<Verdict> {
  if (approval.kind === "cap") return { allow: false };
  if (approval.kind === "question" && peer.capabilities.elicitation?.form) return elicit(peer, approval, signal);

  // Calls that write run in order, so the oldest running call is the one that asks. Reads run in parallel, so their
  // questions are shown as a tool call of their own.
  const isOwnCall = approval.agent === undefined && ["edit", "command", "mcp", "question"].includes(approval.kind);
  const [callId] = isOwnCall ? updates.running.keys() : [];
  const { title, ...details } = describeApproval(approval);
  const toolCall = {
    toolCallId: callId ?? randomUUID(),
    title: approval.agent === undefined ? title : l10n.t('Sub-agent "{0}": {1}', approval.agent, title),
    ...details,
  };
  if (callId === undefined) updates.send({ sessionUpdate: "tool_call", ...toolCall, status: "pending" });

  const choices = listChoices(approval);
  const options = choices.map(({ optionId, name, kind }) => ({ optionId, name, kind }));
  const request: acp.RequestPermissionRequest = { sessionId: peer.sessionId, toolCall, options };
  let verdict: Verdict = { allow: false };
  try {
    const cancellation = { cancellationSignal: signal, stopWaitingOnCancel: true };
    const { outcome } = await peer.client.request("session/request_permission", request, cancellation);
    const choice = outcome.outcome === "selected" && choices.find(({ optionId }) => optionId === outcome.optionId);
    if (choice) verdict = choice.verdict;
    return verdict;
  } finally {
    const status = verdict.allow ? "completed" : "failed";
    if (callId === undefined)
      updates.send({ sessionUpdate: "tool_call_update", toolCallId: toolCall.toolCallId, status });
  }
}

function describeApproval(
  approval: Exclude<Approval, { kind: "cap" }>,
): Pick<acp.ToolCall, "title" | "kind" | "content" | "locations"> {
  switch (approval.kind) {
    case "edit":
      return {
        title: l10n.t("Change {0}", approval.files.map(({ path }) => path).join(", ")),
        kind: "edit",
        content: approval.files.map(({ absolutePath, before, after }) => ({
          type: "diff",
          path: absolutePath,
          oldText: before ?? null,
          newText: after,
        })),
        locations: approval.files.map(({ absolutePath }) => ({ path: absolutePath })),
      };
    case "command": {
      const { command, cwd, notes = [], sandbox } = approval;
      const folder = cwd ? [l10n.t("In the folder {0}", cwd)] : [];
      const warning = sandbox === "left" ? [l10n.t("It would run outside the sandbox.")] : [];
      const content = [describeOutput([`$ ${command}`, ...folder, ...warning, ...notes].join("\n"))];
      return { title: command, kind: "execute", content };
    }
    case "secret":
      // Clients approve the kind "read" without asking.
      return { title: l10n.t("{0} may hold secrets. Send it to the model?", approval.path), kind: "other" };
    case "mcp": {
      const title = l10n.t("Call {0} on the MCP server {1}", approval.tool, approval.server);
      return { title, kind: "other", content: [describeOutput(approval.arguments)] };
    }
    case "web":
      return {
        title: l10n.t("Fetch pages from {0}", approval.host),
        kind: "fetch",
        content: [describeOutput(approval.url)],
      };
    case "hooks": {
      const content = [describeOutput(approval.commands.join("\n"))];
      return { title: l10n.t("Import the hooks in {0}", approval.file), kind: "execute", content };
    }
    case "question":
      return { title: approval.question, kind: "other" };
  }
}

/** An unattended client takes the first choice, so that one grants the least and never speaks for the user. */
function listChoices(approval: Approval): PermissionChoice[] {
  if (approval.kind === "question") {
    return [
      { optionId: "decide", name: l10n.t("Let the agent decide"), kind: "allow_once", verdict: { allow: false } },
      ...approval.choices.map((answer, index): PermissionChoice => {
        return { optionId: `answer-${index + 1}`, name: answer, kind: "allow_once", verdict: { allow: true, answer } };
      }),
    ];
  }
  const granted = describeAlways(approval);
  const names = {
    conversation: l10n.t("Allow {0} in this conversation", granted),
    project: l10n.t("Allow {0} in this project", granted),
    everywhere: l10n.t("Allow {0} everywhere", granted),
  };
  const always = listOfferedScopes(approval).map((scope): PermissionChoice => {
    return {
      optionId: `allow-${scope}`,
      name: names[scope],
      kind: "allow_always",
      verdict: { allow: true, always: scope },
    };
  });
  const sandbox: PermissionChoice = {
    optionId: "sandbox",
    name: l10n.t("Run commands unasked in a sandbox"),
    kind: "allow_always",
    verdict: { allow: true, sandbox: true },
  };
  return [
    { optionId: "allow", name: l10n.t("Allow once"), kind: "allow_once", verdict: { allow: true } },
    ...always,
    ...(approval.kind === "command" && approval.sandbox === "offered" ? [sandbox] : []),
    { optionId: "reject", name: l10n.t("Reject"), kind: "reject_once", verdict: { allow: false } },
  ];
}

/** A form lets the user answer in their own words too. */
async function elicit(
  { client, sessionId }: AcpPeer,
  { question, choices }: ModelQuestion,
  signal: AbortSignal,
): Promise<Verdict> {
  const properties = {
    ...(choices.length > 0 && { choice: { type: "string", title: l10n.t("Choose"), enum: choices } as const }),
    words: { type: "string", title: l10n.t("Your own answer") } as const,
  };
  const form: acp.CreateElicitationRequest = {
    mode: "form",
    sessionId,
    message: question,
    requestedSchema: { type: "object", properties },
  };
  const response = await client.request("elicitation/create", form, { cancellationSignal: signal });
  const given = response.action === "accept" ? Object.values(response.content ?? {}) : [];
  const answer = given.filter(Boolean).join(". ");
  return answer ? { allow: true, answer } : { allow: false };
}
