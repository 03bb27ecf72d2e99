import * as l10n from "@vscode/l10n";
import { boot, post } from "../host.ts";
import { problem } from "./state.ts";

const MEDIA_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

export function attachPastedImages(event: ClipboardEvent): void {
  // Office programs copy text together with a picture of it.
  if (event.clipboardData?.getData("text/plain")) return;
  for (const file of event.clipboardData?.files ?? []) attach(file);
}

function attach(file: File): void {
  if (!MEDIA_TYPES.includes(file.type)) {
    problem.value = l10n.t("{0} is not a PNG, JPEG, GIF or WebP image. Add other files with @.", file.name);
  } else if (file.size > boot.imageBytes) {
    problem.value = l10n.t("{0} is larger than {1} MB. Paste a smaller image.", file.name, boot.imageBytes / 2 ** 20);
  } else {
    const reader = new FileReader();
    reader.addEventListener("load", () => {
      const [, base64 = ""] = (reader.result as string).split(",");
      post({ type: "attachImage", label: file.name, image: { mediaType: file.type, base64 } });
    });
    reader.readAsDataURL(file);
  }
}
