import * as l10n from "@vscode/l10n";
import { LIMITS, MB } from "../../limits.ts";
import type { Agent } from "../agent.ts";
import { ToolError } from "../calls/tool.ts";
import { checkImage, readImage } from "./images.ts";
import type { Input, Mention } from "./input.ts";
import { messageOf } from "../stops.ts";

/** The user's messages, from when they are sent until they are in the log. */
export class Inbox {
  readonly #waiting: Input[] = [];
  readonly #onChange: () => void;
  #delivering?: Input;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get texts(): string[] {
    return this.#waiting.map(({ text }) => text);
  }

  add(input: Input): void {
    this.#waiting.push(input);
    this.#onChange();
  }

  /** Undefined where the message is already on its way into the log. */
  withdraw(text: string): Input | undefined {
    const index = this.#waiting.findIndex((input) => input.text === text && input !== this.#delivering);
    if (index < 0) return undefined;
    const [input] = this.#waiting.splice(index, 1);
    this.#onChange();
    return input;
  }

  async deliver(agent: Agent): Promise<void> {
    for (let input = this.#waiting[0]; input; input = this.#waiting[0]) {
      this.#delivering = input;
      for (const { label = "pasted", ...image } of input.images ?? []) agent.pipeline.addImage(label, image);
      // What the text names comes last, so that one rewind takes back both.
      const mentions = input.mentions?.toSorted((a, b) => Number(a.inText ?? false) - Number(b.inText ?? false));
      for (const mention of mentions ?? []) await attach(agent, mention);
      await agent.pipeline.addUser(await expanded(agent, input.text));
      this.#waiting.shift();
      this.#onChange();
    }
  }

  clear(): void {
    if (this.#waiting.splice(0).length > 0) this.#onChange();
  }
}

/** Throws, with the cause and the fix, for a message that cannot be sent. */
export function checkInput({ text, images = [] }: Input): void {
  if (text.trim() === "") throw new Error(l10n.t("The message is empty. Say what you want done."));
  if (Buffer.byteLength(text) > LIMITS.messageBytes) throw new Error(messageTooLong());
  images.forEach(checkImage);
}

export function messageTooLong(): string {
  return l10n.t("A message can be at most {0} MB. Save the text to a file and mention that.", LIMITS.messageBytes / MB);
}

/** A message is logged even where the settings cannot be read. */
async function expanded({ run }: Agent, text: string): Promise<string> {
  try {
    return await run.environment.toolbox().guide.expand(text);
  } catch {
    return text;
  }
}

async function attach({ pipeline, run }: Agent, mention: Mention): Promise<void> {
  if (mention.kind === "text") {
    return pipeline.addAttachment(
      mention.label,
      `${mention.label}:\n${mention.text}`,
      { kind: "other" },
      mention.inText,
    );
  }
  const { path, range } = mention;
  const lines = range && { start: range.first, end: range.last };
  try {
    const toolbox = run.environment.toolbox();
    const image = await readImage(await toolbox.locate(path));
    if (image) return pipeline.addImage(path, image, mention.inText);
    const { text, source } = await toolbox.mention(path, run.ask, lines);
    await pipeline.addAttachment(range ? `${path}:${range.first}-${range.last}` : path, text, source, mention.inText);
  } catch (error) {
    const cause = (error instanceof ToolError && error.forUser?.text) || messageOf(error);
    const text = l10n.t("{0} was not attached: {1}", path, cause);
    pipeline.conversation.append({ type: "notice", kind: "other", text });
  }
}
