import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { marked } from "marked";
import { expect, it } from "vitest";

const PAGES = [".", "docs"].flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name)),
);

/** Reads a page's links, and the anchors that GitHub gives its headings. */
function readPage(path: string) {
  const links: string[] = [];
  const anchors: string[] = [];
  void marked.walkTokens(marked.lexer(readFileSync(path, "utf8")), (token) => {
    if (token.type === "link" || token.type === "image") links.push(token.href);
    if (token.type !== "heading") return;
    const words = token.text.toLowerCase().replaceAll(/[^\p{L}\p{N}_ -]/gu, "");
    anchors.push(words.replaceAll(" ", "-"));
  });
  return { links: links.filter((link) => !/^\w+:/.test(link)), anchors };
}

it.each(PAGES)("%s links only to files and headings that exist", (page) => {
  const broken = readPage(page).links.filter((link) => {
    const [file, anchor] = decodeURI(link).split("#");
    const target = file ? join(dirname(page), file) : page;
    return !existsSync(target) || (anchor !== undefined && !readPage(target).anchors.includes(anchor));
  });
  expect(broken).toEqual([]);
});
