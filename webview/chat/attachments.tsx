import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon, IconButton } from "../controls.tsx";
import { toDataUrl } from "../format.ts";
import { boot, post } from "../host.ts";
import { useObservable } from "../observable.ts";
import { activeFile, attachments, problem } from "./state.ts";

const MEDIA_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** How the editor lists files that are dragged from its explorer or tabs. The standard list holds only the first. */
const URI_LISTS = ["application/vnd.code.uri-list", "text/uri-list"];

export function Attachments(): VNode {
  const chips = useObservable(attachments);
  const active = useObservable(activeFile);
  return (
    <ul class="attachments" aria-label={l10n.t("Attachments")} hidden={chips.length === 0 && !active}>
      {active && (
        <li class="active-file" title={l10n.t("The agent is told that you are looking at {0}", active.title)}>
          <Icon name="eye" />
          <span class="ellipsis">{active.label}</span>
          <IconButton
            icon="close"
            label={l10n.t("Leave out {0}", active.label)}
            onClick={() => post({ type: "dismissActiveFile" })}
          />
        </li>
      )}
      {chips.map(({ label, title, image }, index) => (
        <li key={index} title={title}>
          {image && <img src={toDataUrl(image)} alt="" />}
          <span class="ellipsis">{label}</span>
          <IconButton
            icon="close"
            label={l10n.t("Remove {0}", label)}
            onClick={() => post({ type: "detach", index })}
          />
        </li>
      ))}
    </ul>
  );
}

export function AttachButton(): VNode {
  const picker = useRef<HTMLInputElement>(null);
  function attachPicked({ currentTarget }: { currentTarget: HTMLInputElement }): void {
    for (const file of currentTarget.files ?? []) attach(file);
    currentTarget.value = "";
  }
  return (
    <>
      <IconButton icon="attach" label={l10n.t("Attach an image")} onClick={() => picker.current?.click()} />
      <input ref={picker} type="file" accept={MEDIA_TYPES.join()} multiple hidden onChange={attachPicked} />
    </>
  );
}

export function attachPastedImages(event: ClipboardEvent): void {
  // Office programs copy text together with a picture of it.
  if (event.clipboardData?.getData("text/plain")) return;
  for (const file of event.clipboardData?.files ?? []) attach(file);
}

/** Attaches the files that are dropped anywhere on the page. Returns whether some are being dragged over it. */
export function useDrop(): boolean {
  const [isOver, setOver] = useState(false);
  useLayoutEffect(() => {
    const listeners = new AbortController();
    function handleDrag(event: DragEvent): void {
      const { type, dataTransfer } = event;
      if (!dataTransfer?.types.some((kind) => kind === "Files" || URI_LISTS.includes(kind))) return;
      // Otherwise the editor takes the drag over, and opens the file.
      event.preventDefault();
      event.stopPropagation();
      setOver(type === "dragover" || type === "dragenter");
      if (type === "drop") attachDropped(dataTransfer);
    }
    for (const type of ["dragenter", "dragover", "dragleave", "drop"] as const) {
      document.addEventListener(type, handleDrag, { capture: true, signal: listeners.signal });
    }
    return () => listeners.abort();
  }, []);
  return isOver;
}

function attachDropped(data: DataTransfer): void {
  const listed = URI_LISTS.map((kind) => data.getData(kind)).find(Boolean) ?? "";
  const uris = listed.split(/\r?\n/).filter((uri) => /^(file|vscode-remote):/.test(uri));
  if (data.files.length === 0) post({ type: "attachFiles", uris });
  for (const file of data.files) attach(file);
}

function attach(file: File): void {
  if (!MEDIA_TYPES.includes(file.type)) {
    problem.value = l10n.t("{0} is not a PNG, JPEG, GIF or WebP image. Add other files with @.", file.name);
  } else if (file.size > boot.imageBytes) {
    problem.value = l10n.t(
      "{0} is larger than {1} MB. Crop it or scale it down.",
      file.name,
      boot.imageBytes / 2 ** 20,
    );
  } else {
    const reader = new FileReader();
    reader.addEventListener("load", () => {
      const [, base64 = ""] = (reader.result as string).split(",");
      post({ type: "attachImage", label: file.name, image: { mediaType: file.type, base64 } });
    });
    reader.readAsDataURL(file);
  }
}
