import { hash } from "node:crypto";
import { basename } from "node:path";
import type { Files } from "../files/files.ts";
import { ToolError } from "../agent/calls/tool.ts";
import { unlessAborted } from "../waiting.ts";
import { LIMITS } from "../limits.ts";
import { diskFiles } from "../files/disk.ts";
import type { AcpPeer } from "./updates.ts";

/**
 * The disk, overlaid with what the user has typed in the client and not saved. Only such files are written through the
 * client, because clients change line endings and encodings, and a command needs the edit on disk.
 */
export function openClientFiles({ client, capabilities, sessionId }: AcpPeer): Files {
  if (!capabilities.fs?.readTextFile) return diskFiles;
  /** Texts that the disk has held. A client reloads files late, so such a text is stale, not an unsaved edit. */
  const seenOnDisk = new Set<string>();

  async function readUnsaved(path: string, onDisk: string | undefined): Promise<string | undefined> {
    // Text that is not UTF-8 always differs from the client's, which knows the encoding.
    if (onDisk === undefined || onDisk.includes("\uFFFD")) return undefined;
    seenOnDisk.add(fingerprint(path, onDisk));
    const request = client.request("fs/read_text_file", { sessionId, path });
    // Clients refuse files outside their project, such as a dependency's source.
    const response = await unlessAborted(request, AbortSignal.timeout(LIMITS.acpLookupSeconds * 1000)).catch(
      () => undefined,
    );
    if (!response || seenOnDisk.has(fingerprint(path, response.content))) return undefined;
    return response.content.replace(/^\uFEFF/, "");
  }

  return {
    ...diskFiles,
    async read(path) {
      const onDisk = await diskFiles.read(path);
      return (await readUnsaved(path, onDisk)) ?? onDisk;
    },
    async replace(path, before, after) {
      const unsaved = await readUnsaved(path, await diskFiles.read(path));
      if (unsaved === undefined) {
        if (after !== undefined) seenOnDisk.add(fingerprint(path, after));
        return diskFiles.replace(path, before, after);
      }
      if (unsaved !== before) return false;
      if (after === undefined || !capabilities.fs?.writeTextFile) {
        throw new ToolError(`${basename(path)} has unsaved changes in the editor. Ask the user to save it.`);
      }
      await client.request("fs/write_text_file", { sessionId, path, content: after });
      return true;
    },
  };
}

/** Hashes a file's text, ignoring what clients normalise: the byte order mark and the line endings. */
function fingerprint(path: string, text: string): string {
  const plain = text
    .replace(/^\uFEFF/, "")
    .replace(/\r\n?/g, "\n")
    .replace(/\n$/, "");
  return hash("sha256", `${path}\0${plain}`, "base64");
}
