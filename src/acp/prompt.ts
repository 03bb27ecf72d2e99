import * as acp from "@agentclientprotocol/sdk/unstable";
import * as l10n from "@vscode/l10n";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { checkInput, type UserInput } from "../agent/session/input.ts";
import { findMentionedPath, findMentions } from "../agent/session/mentions.ts";
import { describeError } from "../errors.ts";
import type { Files } from "../files/files.ts";
import { findPathWithin } from "../files/real-path.ts";
import { withLineFeeds } from "../text.ts";

/** How editors name a selection in a file's URI: `#L10:20`, `#L10-20` or `#L10-L20`. */
const LINES = /^#L([1-9]\d*)(?:[:-]L?(\d+))?$/;

/** Turns a prompt's blocks into one message. `missing` holds the typed `@names` that found no file. */
export async function readPrompt(
  blocks: acp.ContentBlock[],
  roots: string[],
  files: Files,
): Promise<{ input: UserInput; missing: string[] }> {
  try {
    const parts = await Promise.all(blocks.map((block) => readBlock(block, roots, files)));
    const typed = blocks.map((block) => (block.type === "text" ? block.text : " ")).join("");
    const { mentions, missing } = await findMentions(typed, (name) => findMentionedPath(roots, name));
    const images = parts.flatMap((part) => part.images ?? []);
    // Some clients split a sentence around its mentions, spaces included. Others send each part as a block of its own.
    const texts = parts.map(({ text }) => text).filter(Boolean);
    const text = texts.reduce((all, next) => all + (/\s/.test(`${all.at(-1)}${next[0]}`) ? "" : "\n") + next, "");
    const input = {
      text: text.trim() || images.map(({ label }) => `[${label}]`).join(" "),
      mentions: [...parts.flatMap((part) => part.mentions ?? []), ...mentions],
      images,
    };
    checkInput(input);
    return { input, missing };
  } catch (error) {
    throw acp.RequestError.invalidParams(undefined, describeError(error));
  }
}

async function readBlock(block: acp.ContentBlock, roots: string[], files: Files): Promise<UserInput> {
  switch (block.type) {
    case "text":
      return { text: block.text };
    case "image":
      return { text: "", images: [{ label: "image", mediaType: block.mimeType, base64: block.data }] };
    case "resource_link":
      return readResource(block, roots, files);
    case "resource": {
      const { resource } = block;
      if ("text" in resource) return readResource(resource, roots, files);
      const image = { label: basename(resource.uri), mediaType: resource.mimeType ?? "", base64: resource.blob };
      return { text: "", images: [image] };
    }
    case "audio":
      throw new Error(l10n.t("Tokenfold cannot send audio. Type the message instead."));
  }
}

/**
 * A file is read like any mention, so that secret and ignored files keep their protection and the model may edit what it
 * saw. The client's own text is sent only where that would miss it, as for a file outside the workspace.
 */
async function readResource(
  { uri, text }: { uri: string; text?: string },
  roots: string[],
  files: Files,
): Promise<UserInput> {
  const asText = (label: string): UserInput => ({ text: label, mentions: text ? [{ kind: "text", label, text }] : [] });
  if (!uri.startsWith("file:")) return asText(uri);
  const absolute = fileURLToPath(uri);
  const relativePath = roots.map((root) => findPathWithin(root, absolute)).find((path) => path !== undefined);
  const path = roots.length === 1 && relativePath !== undefined ? relativePath || "." : absolute;
  const [, first, last = first] = LINES.exec(new URL(uri).hash) ?? [];
  const range = first ? { first: Number(first), last: Math.max(Number(first), Number(last)) } : undefined;
  const name = range ? `${path}:${range.first}-${range.last}` : path;
  if (text !== undefined) {
    const fileText = relativePath === undefined ? undefined : await files.read(absolute).catch(() => undefined);
    if (fileText === undefined || !withLineFeeds(fileText).includes(withLineFeeds(text).trim())) return asText(name);
  }
  return { text: name, mentions: [{ kind: "path", path, range }] };
}
