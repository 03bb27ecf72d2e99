import type { EventId } from "../conversation/measures.ts";

/** Writes the marker that replaces text left out of a request. It names the id that `recall` takes. */
export function writeCutMarker(what: string, id: EventId): string {
  return `[…${what}; recall ${id}]`;
}

/** The markers in a text, so that a write which would put one into a file can be refused. Models retype `…` as dots. */
export function findMarkers(text: string): string[] {
  return text.match(/\[(?:…|\.{3})[^\n]{0,400}?; recall \d+\]/g) ?? [];
}
