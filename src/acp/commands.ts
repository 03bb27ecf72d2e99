// What `/` offers in a client: the commands that stand in for the panel's controls, then skills and saved prompts.
import type * as acp from "@agentclientprotocol/sdk/unstable";
import * as l10n from "@vscode/l10n";
import { describeSpend } from "../agent/limits/budget.ts";
import { findBuiltIn, foldAndDescribe, nameBuiltIn, splitShortcut, unquotePath } from "../agent/session/shortcuts.ts";
import type { UserInput } from "../agent/session/input.ts";
import type { Session } from "../agent/session/session.ts";
import { PARTS } from "../conversation/measures.ts";
import { normalizeSlashes } from "../text.ts";
import { computeFigures } from "../usage/figures.ts";
import { describeSaving } from "../usage/headline.ts";

interface BuiltInCommand extends Omit<acp.AvailableCommand, "name"> {
  /** `paths` are the files named after the command. Returns the answer to show. */
  run(session: Session, paths: string[]): string | Promise<string>;
}

const BUILT_IN = new Map<string, BuiltInCommand>([
  ["pin", { description: l10n.t("Send a file whole in every request"), input: { hint: "file" }, run: pin }],
  ["unpin", { description: l10n.t("Stop sending a pinned file"), input: { hint: "file" }, run: unpin }],
  ["fold", { description: l10n.t("Fold what is finished"), run: (session) => foldAndDescribe(session) }],
  ["tokens", { description: l10n.t("Show where the tokens went"), run: describeTokens }],
]);

export async function listCommands(session: Session): Promise<acp.AvailableCommand[]> {
  const shortcuts = await session.listShortcuts();
  return [
    ...[...BUILT_IN].map(([name, { description, input }]) => ({
      name: nameBuiltIn(name, shortcuts),
      description,
      input,
    })),
    ...shortcuts.map(({ name, description }) => ({ name, description, input: { hint: "arguments" } })),
  ];
}

/** Runs the built-in command that the message names, and returns its answer. Returns undefined if it names none. */
export async function runBuiltIn(session: Session, { text, mentions = [] }: UserInput): Promise<string | undefined> {
  const { name, rest } = splitShortcut(text);
  const command = name === "" ? undefined : findBuiltIn(BUILT_IN, name, await session.listShortcuts());
  const mentioned = mentions.flatMap((mention) => (mention.kind === "path" ? mention.path : []));
  return command?.run(session, mentioned.length > 0 || rest === "" ? mentioned : [unquotePath(rest)]);
}

async function pin(session: Session, paths: string[]): Promise<string> {
  for (const path of paths) await session.pinFile(path);
  return describePins(session);
}

function unpin(session: Session, paths: string[]): string {
  const { pipeline } = session;
  const pinEvents = [...pipeline.view.history.pinnedFiles.values()].flatMap(([first]) => first?.event ?? []);
  for (const path of paths) {
    const pinned = pinEvents.find((event) => event.path === normalizeSlashes(path));
    if (!pinned) return `${l10n.t("{0} is not pinned.", path)} ${describePins(session)}`;
    pipeline.mark("unpin", pinned.id);
  }
  return describePins(session);
}

function describePins({ pipeline }: Session): string {
  const paths = pipeline.listPinnedPaths();
  return paths.length > 0
    ? l10n.t("Sent whole in every request: {0}", paths.join(", "))
    : l10n.t("No file is pinned. Name one, as in: /pin src/schema.ts");
}

function describeTokens({ conversation, pipeline }: Session): string {
  const figures = computeFigures(conversation.events);
  const { model } = pipeline.view;
  if (figures.calls === 0 || !model) return l10n.t("Nothing has been sent yet.");
  const { parts, tokens } = pipeline.view.measure();
  const format = (count: number): string => count.toLocaleString("en");
  const { input, cacheRead, cacheWrite, output } = figures.usage;
  const partLines = PARTS.filter((part) => parts[part] > 0).map((part) => `- ${part}: ${format(parts[part])}`);
  return [
    l10n.t("This conversation has used {0}. Model calls: {1}.", describeSpend(figures), figures.calls),
    l10n.t(
      "Input: {0} new, {1} read from the cache and {2} written to it. Output: {3}.",
      ...[input, cacheRead, cacheWrite, output].map(format),
    ),
    describeSaving(figures),
    l10n.t("The context holds about {0} of {1} tokens:", format(tokens), format(model.contextWindow)),
    partLines.join("\n"),
    l10n.t("`tokenfold report {0}` writes the whole timeline as a page.", conversation.header.id),
  ].join("\n\n");
}
