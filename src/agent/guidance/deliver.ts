import * as l10n from "@vscode/l10n";
import { listUsedPaths } from "../../context/index.ts";
import { describeCall } from "../../conversation/calls.ts";
import { listCalls, type ToolCall } from "../../conversation/content.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { Guidance, MessageEvent, ResultEvent } from "../../conversation/events.ts";
import type { Environment, RequestContext } from "../agent.ts";
import { checkArguments } from "../calls/schemas.ts";
import type { Tool } from "../calls/tool.ts";
import type { StartingGuidance, Warn } from "./guide.ts";

/** The most paths that are taken from one command when looking for folders' rules. */
const MAX_COMMAND_PATHS = 20;
/** Rules and skills are pinned, so a larger share of the window would leave too little room to work. */
const WINDOW_SHARE = 1 / 3;

/**
 * Appends the guidance that the messages since the last request call for: a folder's rules, a skill, an MCP server's
 * instructions. Rules and skills are pinned, so that they survive folds and the user can see and release them.
 */
export async function deliverGuidance(context: RequestContext): Promise<void> {
  const { pipeline, run } = context;
  const { guide } = run.environment.toolbox();
  const tools = [...run.environment.toolbox().tools, ...(await run.readStartingGuidance()).tools];
  const newMessages = listNewMessages(context);
  const calls = newMessages.flatMap((event) => (event.type === "reply" ? listCalls(event.parts) : []));
  const paths = [...calls.flatMap(listCallPaths), ...newMessages.flatMap(listMessagePaths)];
  const due = await guide.findRulesAlong(paths, warnOnce(run.conversation));
  for (const event of newMessages) {
    if (event.type === "user") due.push(...[(await guide.findSkill(event.text)) ?? []].flat());
    if (event.type === "result") due.push(...(await collectToolGuidance(event, calls, tools)));
  }
  for (const found of due) {
    // It is masked first, so that it compares equal to the copy in the log.
    const whole = { ...found, text: await run.environment.maskSecrets(found.text) };
    if (isAlreadySent(context, whole)) continue;
    const guidance = await fitToWindow(context, whole);
    if (isAlreadySent(context, guidance)) continue;
    for (const { id } of findEarlierVersions(context, guidance)) pipeline.mark("unpin", id);
    const id = await pipeline.addGuidance(guidance);
    if (guidance.kind !== "mcp") pipeline.mark("pin", id);
  }
}

/** Masks secrets in rules and in skills' descriptions, which go into every request and may hold passwords. */
export async function readMaskedGuidance(environment: Environment, warn: Warn): Promise<StartingGuidance> {
  const { maskSecrets: mask } = environment;
  const { rules, ruleFiles, tools } = await environment.toolbox().guide.readStartingGuidance(warn);
  return {
    rules: rules && (await mask(rules)),
    ruleFiles: await Promise.all(ruleFiles.map(async (file) => ({ ...file, text: await mask(file.text) }))),
    tools: await Promise.all(tools.map(async (tool) => ({ ...tool, description: await mask(tool.description) }))),
  };
}

export function warnOnce(conversation: Conversation): Warn {
  return (text) => {
    if (conversation.events.some((event) => event.type === "notice" && event.text === text)) return;
    conversation.append({ type: "notice", kind: "other", text });
  };
}

/** Cuts a text that is too large down to its heading, which tells the model what it is and where to read it. */
async function fitToWindow({ pipeline, run }: RequestContext, guidance: Guidance): Promise<Guidance> {
  const { name, text } = guidance;
  const tokens = await pipeline.countParts([{ type: "text", text }]);
  if (tokens <= (pipeline.view.model?.contextWindow ?? Infinity) * WINDOW_SHARE) return guidance;
  warnOnce(run.conversation)(
    l10n.t("{0} is too large for this model's window, so the model is only told of it.", name),
  );
  const start = text.split("\n", guidance.kind === "skill" ? 2 : 1).join("\n");
  return { ...guidance, text: `${start}\nToo large to send whole. Read what you need of ${name}.` };
}

function listNewMessages({ pipeline }: RequestContext): MessageEvent[] {
  const { events } = pipeline.conversation;
  const recent = events.slice(events.findLastIndex(({ type }) => type === "request") + 1);
  return recent.flatMap(({ id }) => pipeline.view.history.entries.get(id)?.event ?? []);
}

async function collectToolGuidance(
  result: ResultEvent,
  calls: ToolCall[],
  tools: readonly Tool[],
): Promise<Guidance[]> {
  const call = calls.find(({ id }) => id === result.callId);
  const tool = tools.find(({ name }) => name === result.tool);
  if (!call || !tool?.guidance || result.failure) return [];
  return tool.guidance(checkArguments(tool, call), result.text);
}

/**
 * A folder's rules are sent only once, so that they stay away if the user unpins them. Other guidance is sent again
 * after it has changed or been folded.
 */
function isAlreadySent({ pipeline: { view } }: RequestContext, { kind, text }: Guidance): boolean {
  // Guidance is recognised by its first line, which a sub-agent's inherited copy has too.
  const [heading = ""] = text.split("\n", 1);
  const latest = [...view.history.entries.values()]
    .map(({ event }) => event)
    .findLast((event) => event.type === "note" && event.text.includes(heading));
  if (latest?.type !== "note") return false;
  return kind === "rules" || (latest.text.endsWith(text) && view.layout.byId.get(latest.id)?.complete === true);
}

/** A skill that was edited replaces its pinned copy, which can then be folded away. */
function findEarlierVersions({ pipeline: { view } }: RequestContext, { kind, name }: Guidance): MessageEvent[] {
  return [...view.history.entries.values()].flatMap(({ event, pinned }) =>
    pinned && event.type === "note" && event.guidance?.kind === kind && event.guidance.name === name ? event : [],
  );
}

function listCallPaths(call: ToolCall): string[] {
  const { command, paths } = describeCall(call);
  const words = command?.match(/(?<=\bcd\s+)[^\s"';&|]+|[^\s"';&|<>=]+\/[^\s"';&|<>]*/g) ?? [];
  return [...words.slice(0, MAX_COMMAND_PATHS), ...paths];
}

function listMessagePaths(event: MessageEvent): string[] {
  return event.type === "file" ? [event.path] : listUsedPaths(event);
}
