import * as l10n from "@vscode/l10n";
import { isDeepStrictEqual } from "node:util";
import { describeError } from "../../errors.ts";
import type { Environment, QueuedMessage, RequestContext } from "../agent.ts";
import { ToolError, type ToolOutput } from "../calls/tool.ts";
import type { LineRange } from "../calls/toolbox.ts";
import { type ActiveFile, identifyImage, type Mention, readImage, type UserInput } from "./input.ts";
import { joinRange } from "./mentions.ts";

const IN_EDITOR = "[Open in the user's editor:";
const SELECTED = "Selected in the user's editor:";
const AROUND = "Around the selection:";

/** The user's messages, from when they are sent until they are in the log. */
export class Inbox {
  readonly #waiting: UserInput[] = [];
  /** The `/review` messages that wait for the run to end. */
  readonly #held = new WeakSet<UserInput>();
  readonly #onChange: () => void;
  #delivering?: UserInput;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get texts(): string[] {
    return this.messages.map(({ text }) => text);
  }

  get messages(): QueuedMessage[] {
    return this.#waiting.map((input) => ({ text: input.typed ?? input.text, followsRun: this.#held.has(input) }));
  }

  add(input: UserInput): void {
    this.#waiting.push(input);
    this.#onChange();
  }

  /** Adds a message that is sent after the run ends, instead of at its next turn. */
  hold(input: UserInput): void {
    this.#held.add(input);
    this.#waiting.push(input);
    this.#onChange();
  }

  /** Takes a waiting message back. It returns undefined if the message is already being logged. */
  withdraw(text: string): UserInput | undefined {
    const index = this.#waiting.findIndex(
      (input) => (input.typed ?? input.text) === text && input !== this.#delivering,
    );
    if (index < 0) return undefined;
    const [input] = this.#waiting.splice(index, 1);
    this.#onChange();
    return input;
  }

  /** Makes the first waiting message ready for a run of its own. False if it had to be dropped. */
  async releaseFirst(context: RequestContext): Promise<boolean> {
    const first = this.#findNextUnheld() ?? this.#waiting[0];
    if (!first) return false;
    this.#held.delete(first);
    return (await this.#expand(context, first)) !== undefined;
  }

  /** Drops the messages that were to follow a run which did not finish. */
  dropHeld(context: RequestContext): void {
    for (const input of this.#waiting.filter((each) => this.#held.has(each))) {
      this.#drop(context, input, l10n.t("The run did not finish."));
    }
  }

  async deliver(context: RequestContext): Promise<void> {
    for (let next = this.#findNextUnheld(); next; next = this.#findNextUnheld()) {
      const input = await this.#expand(context, next);
      if (!input) continue;
      for (const { label = "pasted", base64 } of input.images ?? []) {
        context.pipeline.addImage(label, identifyImage(label, base64));
      }
      if (input.activeFile) await attachActiveFile(context, input.activeFile, input.mentions ?? []);
      // Mentions in the text are logged last, next to the message, so that editing the message rewinds them too.
      const mentions = input.mentions?.toSorted((a, b) => Number(a.inText ?? false) - Number(b.inText ?? false));
      for (const mention of mentions ?? []) await attach(context, mention);
      await context.pipeline.addUser(input.text, { typed: input.typed, readOnly: input.readOnly });
      this.#remove(input);
    }
  }

  clear(): void {
    if (this.#waiting.splice(0).length > 0) this.#onChange();
  }

  #findNextUnheld(): UserInput | undefined {
    return this.#waiting.find((input) => !this.#held.has(input));
  }

  /** Expands a `/name` message in the queue. If that fails, the message is dropped with a notice. */
  async #expand(context: RequestContext, input: UserInput): Promise<UserInput | undefined> {
    this.#delivering = input;
    try {
      this.#delivering = await expandInput(context.run.environment, input);
      return (this.#waiting[this.#waiting.indexOf(input)] = this.#delivering);
    } catch (error) {
      this.#drop(context, input, describeError(error));
      return undefined;
    }
  }

  #drop({ pipeline }: RequestContext, input: UserInput, cause: string): void {
    const text = l10n.t("{0} was not sent. {1}", input.text.trim(), cause);
    pipeline.conversation.append({ type: "notice", kind: "other", text });
    this.#remove(input);
  }

  #remove(input: UserInput): void {
    this.#waiting.splice(this.#waiting.indexOf(input), 1);
    this.#onChange();
  }
}

/** Replaces `/name` by its saved prompt or review. If that fails, it throws with a message for the user. */
export async function expandInput(environment: Environment, input: UserInput): Promise<UserInput> {
  if (input.typed !== undefined || !input.text.trimStart().startsWith("/")) return input;
  const expansion = await environment.toolbox().guide.expand(input.text);
  if (!expansion) return input;
  const mentions = [...(input.mentions ?? []), ...expansion.mentions];
  const distinct = [...new Map(mentions.map((mention) => [JSON.stringify(mention), mention])).values()];
  const activeFile = expansion.readOnly ? undefined : input.activeFile;
  return { ...input, ...expansion, typed: input.text, mentions: distinct, activeFile };
}

/** Attaches the selected lines and the code around them. Without a selection, it attaches only the file's name. */
async function attachActiveFile(
  context: RequestContext,
  { path, range, text: selected }: ActiveFile,
  mentions: Mention[],
): Promise<void> {
  const { pipeline, run } = context;
  const readActiveFile = async (): Promise<(ToolOutput & { label: string }) | undefined> => {
    const toolbox = run.environment.toolbox();
    const name = await toolbox.nameIfShareable(path);
    if (name === undefined) return undefined;
    if (selected !== undefined) {
      return { label: name, text: `${SELECTED} ${name}\n${selected}`, source: { kind: "other", isFromUser: true } };
    }
    // A mention of the file makes its name needless, but only a mention of the same lines says what is selected.
    const covering = mentions.flatMap((each) =>
      each.kind === "path" && (!range || isDeepStrictEqual(each.range, range)) ? each.path : [],
    );
    if ((await Promise.all(covering.map((each) => toolbox.nameIfShareable(each)))).includes(name)) return undefined;
    if (!range) return { label: name, text: `${IN_EDITOR} ${name}]`, source: { kind: "other" } };
    const { text, source } = await toolbox.mention(path, run.ask, { start: range.first, end: range.last });
    return { label: joinRange(name, range), text: `${SELECTED} ${text}`, source };
  };
  // The user did not ask for this file, so a failure to read it is not reported.
  const current = await readActiveFile().catch(() => undefined);
  const sent = listAttachedTexts(pipeline).findLast((text) => text.startsWith(IN_EDITOR) || text.startsWith(SELECTED));
  if (!current || sent === current.text) return;
  const lines = range && { start: range.first, end: range.last };
  const isRepeat = lines && (await attachSurroundings(context, path, lines).catch(() => false));
  // Logged as a read, the selection would be trimmed as a repeat of the surrounding code, and the model would miss it.
  await pipeline.addAttachment(
    current.label,
    current.text,
    isRepeat ? { kind: "other", isFromUser: true } : current.source,
  );
}

/** Attaches the definition around a selection, which saves the model a read. Returns false if there is none. */
async function attachSurroundings({ pipeline, run }: RequestContext, path: string, range: LineRange): Promise<boolean> {
  const toolbox = run.environment.toolbox();
  const around = await toolbox.findSurroundings(path, range);
  if (!around) return false;
  const { text, source } = await toolbox.mention(path, run.ask, around);
  const label = joinRange((await toolbox.nameIfShareable(path)) ?? path, { first: around.start, last: around.end });
  const sent = listAttachedTexts(pipeline);
  if (!sent.includes(`${AROUND} ${text}`)) await pipeline.addAttachment(label, `${AROUND} ${text}`, source);
  return true;
}

/** The attachments that the next request still holds whole. */
function listAttachedTexts({ view }: RequestContext["pipeline"]): string[] {
  return view.blocks.flatMap(({ id, complete }) => {
    const event = view.history.entries.get(id)?.event;
    return complete && event?.type === "attachment" ? event.text : [];
  });
}

async function attach({ pipeline, run }: RequestContext, mention: Mention): Promise<void> {
  if (mention.kind === "text") {
    return pipeline.addAttachment(
      mention.label,
      `${mention.label}:\n${mention.text}`,
      mention.source ?? { kind: "other", isFromUser: true },
      mention.inText,
    );
  }
  const { path, range } = mention;
  const lines = range && { start: range.first, end: range.last };
  try {
    const toolbox = run.environment.toolbox();
    const image = await readImage(await toolbox.locate(path));
    const name = (await toolbox.nameIfShareable(path)) ?? path;
    if (image) return pipeline.addImage(name, image, mention.inText);
    const { text, source } = await toolbox.mention(path, run.ask, lines);
    await pipeline.addAttachment(joinRange(name, range), text, source, mention.inText);
  } catch (error) {
    const forUser = error instanceof ToolError ? error.forUser : undefined;
    const cause = forUser?.rejected ? l10n.t("it was not allowed") : forUser?.text || describeError(error);
    const text = l10n.t("{0} was not attached: {1}", path, cause);
    pipeline.conversation.append({ type: "notice", kind: "other", text });
  }
}
