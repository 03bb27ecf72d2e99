import { basename, resolve } from "node:path";
import { type Mention, readImage, type UserInput } from "../../agent/session/input.ts";
import { joinRange } from "../../agent/session/mentions.ts";
import type { Image } from "../../conversation/content.ts";
import type { Event } from "../../conversation/events.ts";
import type { AttachmentChip } from "../../protocol.ts";

/** What goes with the next message. */
export type Attachment = Mention | { kind: "image"; label: string; image: Image };

export async function makeChip(attachment: Attachment, root = ""): Promise<AttachmentChip> {
  if (attachment.kind !== "path") {
    const image = attachment.kind === "image" ? attachment.image : undefined;
    return { label: attachment.label, title: attachment.label, image };
  }
  const { path, range } = attachment;
  // An unreadable image is reported when the message is sent.
  const image = await readImage(resolve(root, path)).catch(() => undefined);
  return { label: joinRange(basename(path), range), title: joinRange(path, range), image };
}

export function addAttachments(input: UserInput, attached: readonly Attachment[]): UserInput {
  const mentions = attached.filter((item) => item.kind !== "image");
  const images = attached.flatMap((item) => (item.kind === "image" ? { ...item.image, label: item.label } : []));
  return { ...input, mentions: [...mentions, ...(input.mentions ?? [])], images: [...images, ...(input.images ?? [])] };
}

/** What went with a message, other than what its text names. */
export function listAttachments({ mentions = [], images = [] }: UserInput): Attachment[] {
  const pasted = images.map(({ label = "", ...image }): Attachment => ({ kind: "image", label, image }));
  return [...mentions.filter(({ inText }) => !inText), ...pasted];
}

/** The images among these events that the user pasted or attached. Those that a text names come back with that text. */
export function listAttachedImages(events: readonly Event[]): Attachment[] {
  return events.flatMap((event) =>
    event.type === "attachment" && event.image && !event.inText
      ? { kind: "image", label: event.label, image: event.image }
      : [],
  );
}
