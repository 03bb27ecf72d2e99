import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { onUpdate, post } from "../host.ts";
import { Observable } from "../observable.ts";
import { stripRange, parseLinkAddress, normalizePlace, findPlaces } from "./places.ts";

interface Candidate {
  range: Range;
  place: string;
}

const MAX_LINKS = 300;
const LONGEST_PATH = 300;
const BATCH_MS = 50;

/** The names that the host has found a file for. */
const files = new Observable(new Set<string>());
const pendingLookups = new Set<string>();

onUpdate((update) => {
  if (update.type === "rows" && update.reset) files.value = new Set();
  if (update.type === "files" && update.names.length > 0) files.value = new Set([...files.value, ...update.names]);
});

/** Text that stays as it is, except that the paths in it are links. */
export function Linked({ text }: { text: string }): VNode {
  const element = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    element.current?.replaceChildren(text);
    return element.current ? linkPaths(element.current) : undefined;
  }, [text]);
  return <span ref={element} />;
}

/** Makes a link of each path in the element once it is known to be a file. Returns the function that ends the wait. */
export function linkPaths(root: HTMLElement): () => void {
  let waiting = findCandidates(root);
  function linkKnown(): void {
    for (const { range, place } of waiting) if (files.value.has(stripRange(place))) link(range, place);
    waiting = waiting.filter(({ place }) => !files.value.has(stripRange(place)));
  }
  linkKnown();
  for (const { place } of waiting) queueFileLookup(stripRange(place));
  return files.subscribe(linkKnown);
}

function findCandidates(root: HTMLElement): Candidate[] {
  const found: Candidate[] = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node.parentElement?.closest("a[href], .code-block")) continue;
    for (const candidate of scanNode(node)) {
      if (candidate.place.length <= LONGEST_PATH && found.push(candidate) === MAX_LINKS) return found;
    }
  }
  return found;
}

function* scanNode(node: Node): Generator<Candidate> {
  const { parentElement: parent, textContent } = node;
  const text = textContent ?? "";
  // The sanitizer removes the `href` of a Markdown link to a file, but its title still holds the address.
  const address = parent?.closest("a")?.title;
  if (address) return yield { range: makeRange(node, 0, text.length), place: parseLinkAddress(address) };
  if (parent?.matches("code")) {
    // In backticks any name counts. With spaces, it may also be a command that names files.
    yield { range: makeRange(parent, 0, parent.childNodes.length), place: normalizePlace(text) };
    if (!/\s/.test(text)) return;
  }
  for (const { start, end, place } of findPlaces(text)) yield { range: makeRange(node, start, end), place };
}

function makeRange(node: Node, start: number, end: number): Range {
  const range = new Range();
  range.setStart(node, start);
  range.setEnd(node, end);
  return range;
}

function queueFileLookup(name: string): void {
  if (pendingLookups.size === 0) {
    setTimeout(() => {
      post({ type: "findFiles", names: [...pendingLookups] });
      pendingLookups.clear();
    }, BATCH_MS);
  }
  pendingLookups.add(name);
}

/** Wraps the range in a link. If a whole code span and a word in it both name files, the whole span wins. */
function link(range: Range, place: string): void {
  if (range.collapsed) return;
  const anchor = document.createElement("a");
  Object.assign(anchor, { className: "file-link", role: "link", tabIndex: 0, title: l10n.t("Open {0}", place) });
  const open = (): void => post({ type: "openFile", path: place });
  anchor.addEventListener("click", open);
  anchor.addEventListener("keydown", ({ key }) => key === "Enter" && open());
  range.surroundContents(anchor);
  anchor.replaceChildren(anchor.textContent);
}
