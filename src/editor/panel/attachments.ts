import { basename, resolve } from "node:path";
import { readImage } from "../../agent/session/images.ts";
import type { Mention } from "../../agent/session/input.ts";
import type { Image } from "../../conversation/content.ts";
import type { Chip } from "../../protocol.ts";

/** What goes with the next message. */
export type Attachment = Mention | { kind: "image"; label: string; image: Image };

export async function chipOf(attachment: Attachment, root = ""): Promise<Chip> {
  if (attachment.kind !== "path") {
    const image = attachment.kind === "image" ? attachment.image : undefined;
    return { label: attachment.label, title: attachment.label, image };
  }
  const { path, range } = attachment;
  const lines = range ? `:${range.first}${range.last > range.first ? `-${range.last}` : ""}` : "";
  // What is wrong with an image is told when it is sent.
  const image = await readImage(resolve(root, path)).catch(() => undefined);
  return { label: basename(path) + lines, title: path + lines, image };
}
