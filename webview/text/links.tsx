import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { onUpdate, post } from "../host.ts";
import { Store } from "../store.ts";

/** Only ASCII, since Chinese words follow a path without a space. In backticks, any name counts. */
const WORD = /[\w@./\\-]+(?::\d+(?:-\d+)?)?/g;
const LINES = /:\d+(?:[-:]\d+)?$/;
const MOST_LINKS = 300;
const LONGEST_PATH = 300;
const BATCH_MS = 50;

/** The names that the host has found a file for. */
const files = new Store(new Set<string>());
const unasked = new Set<string>();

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
  let waiting = placesIn(root);
  function linkKnown(): void {
    for (const { range, place } of waiting) if (files.value.has(pathOf(place))) link(range, place);
    waiting = waiting.filter(({ place }) => !files.value.has(pathOf(place)));
  }
  linkKnown();
  for (const { place } of waiting) ask(pathOf(place));
  return files.subscribe(linkKnown);
}

function placesIn(root: HTMLElement): { range: Range; place: string }[] {
  const found: { range: Range; place: string }[] = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node.parentElement?.closest("a[href], .code-block")) continue;
    for (const { start, end, place } of wordsOf(node)) {
      if (place.length > LONGEST_PATH || !/\.[a-z]\w*$|\w\/\w/i.test(pathOf(place))) continue;
      const range = new Range();
      range.setStart(node, start);
      range.setEnd(node, end);
      if (found.push({ range, place }) === MOST_LINKS) return found;
    }
  }
  return found;
}

function wordsOf({ parentElement, textContent }: Node): { start: number; end: number; place: string }[] {
  const text = textContent ?? "";
  // A Markdown link to a file has lost its address, which its title still holds.
  const address = parentElement?.closest("a")?.title.replace(/#L(\d+)(?:(-)L?(\d+))?$/, ":$1$2$3");
  const whole = address ?? (parentElement?.matches("code") && !/\s/.test(text) ? text : undefined);
  if (whole) return [{ start: 0, end: text.length, place: whole.replace(/(:\d+):\d+$/, "$1") }];
  return [...text.matchAll(WORD)].map(({ 0: word, index }) => {
    const place = word.replace(/\.{1,3}$/, "");
    return { start: index, end: index + place.length, place: place.replace(/^@/, "") };
  });
}

function pathOf(place: string): string {
  return place.replace(LINES, "");
}

function ask(name: string): void {
  if (unasked.size === 0) {
    setTimeout(() => {
      post({ type: "findFiles", names: [...unasked] });
      unasked.clear();
    }, BATCH_MS);
  }
  unasked.add(name);
}

function link(range: Range, place: string): void {
  const anchor = document.createElement("a");
  Object.assign(anchor, { className: "file-link", role: "link", tabIndex: 0, title: l10n.t("Open {0}", place) });
  const open = (): void => post({ type: "openFile", path: place });
  anchor.addEventListener("click", open);
  anchor.addEventListener("keydown", ({ key }) => key === "Enter" && open());
  range.surroundContents(anchor);
}
