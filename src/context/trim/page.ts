// Turns an HTML page into Markdown. It runs no script and fetches nothing.
import domino, { type PageNode } from "@mixmark-io/domino";
import { Readability } from "@mozilla/readability";
import { parseHTML } from "linkedom";
import TurndownService from "turndown";
import { LIMITS } from "../../limits.ts";
import type { ConvertedPage } from "./arrival.ts";

/** These selectors are tried before Readability, which tends to drop signatures and short sections of documentation. */
const CONTENT = ["main article", "[role=main]", "main", "article"];
const INVISIBLE =
  "script, style, noscript, template, svg, iframe, canvas, [aria-hidden=true], [hidden]:not([role=tabpanel])";
const BOILERPLATE =
  "nav, [role=navigation], [role=search], footer, button:not([role=tab]), select, .linenos, .linenodiv, a.src";
const HIDING_STYLE = /display:\s*none|visibility:\s*hidden/i;
const HEADINGS = "h1, h2, h3, h4, h5, h6";
/** The sign that links to a heading or a definition. */
const PERMALINK = /^[\s\u200B#¶§🔗\uF0C1]*$/u;

export function convertPage(html: string, url?: string): ConvertedPage {
  const document = domino.createDocument(html, true);
  const { title } = document;
  checkSize(document);
  for (const node of selectAll(document, INVISIBLE)) node.remove();
  for (const node of selectAll(document, "[style]")) {
    if (HIDING_STYLE.test(node.getAttribute("style") ?? "")) node.remove();
  }
  const content = findContent(document) ?? guessContent(document);
  for (const node of selectAll(content, BOILERPLATE)) node.remove();
  for (const link of selectAll(content, "a")) if (PERMALINK.test(link.textContent)) link.remove();
  for (const lineBreak of selectAll(content, "pre br")) lineBreak.replaceWith("\n");
  for (const clause of selectAll(content, ".where")) clause.replaceWith(` ${clause.textContent}`);

  const anchors = mapAnchors(content);
  const body = createConverter(url).turndown(content as never);
  const markdown = title && body && !content.querySelector("h1") ? `# ${title}\n\n${body}` : body;
  return { markdown: markdown.replaceAll(/[ \t]+$/gm, "").replaceAll(/\n{3,}/g, "\n\n"), anchors };
}

/** Refuses a huge or deeply nested page, since Readability and Turndown recurse and take more than linear time. */
function checkSize(document: PageNode): void {
  const depths = new Map<PageNode | null, number>();
  for (const node of selectAll(document, "*")) {
    const depth = (depths.get(node.parentNode) ?? 0) + 1;
    depths.set(node, depth);
    if (depth > LIMITS.webNesting) throw new RangeError(`the page is nested more than ${LIMITS.webNesting} deep`);
    if (depths.size > LIMITS.webElements) throw new RangeError(`the page has over ${LIMITS.webElements} elements`);
  }
}

/** A list of articles is no single article, so each selector counts only where it finds one element. */
function findContent(document: PageNode): PageNode | undefined {
  const candidates = CONTENT.map((selector) => selectAll(document, selector));
  return candidates.find((found) => found.length === 1 && found[0]?.textContent.trim())?.[0];
}

/** Readability needs a newer DOM than the one that Turndown works on. */
function guessContent(document: PageNode): PageNode {
  const { document: copy } = parseHTML(document.outerHTML) as unknown as { document: never };
  const content = new Readability(copy, { keepClasses: true }).parse()?.content;
  return domino.createDocument(content ?? "", true).body;
}

/** An id belongs to the heading that it marks or wraps, else to the one above it. */
function mapAnchors(content: PageNode): ConvertedPage["anchors"] {
  const anchors: ConvertedPage["anchors"] = new Map();
  let heading = "";
  for (const node of selectAll(content, "*")) {
    if (isHeading(node)) heading = flatten(node.textContent);
    const id = node.getAttribute("id");
    const inner = id && node.matches("section, div") ? node.querySelector(HEADINGS) : undefined;
    if (id) anchors.set(id, inner ? flatten(inner.textContent) : heading);
  }
  return anchors;
}

/** Sphinx writes each function of a reference as a term with an id, and a reader wants it as a section. */
function isHeading(node: PageNode): boolean {
  return /^H[1-6]$/.test(node.nodeName) || (node.nodeName === "DT" && Boolean(node.getAttribute("id")));
}

function createConverter(base: string | undefined): TurndownService {
  const converter = new TurndownService({ headingStyle: "atx", bulletListMarker: "-" });
  // Backslashes cost tokens, and break names that the model copies.
  converter.escape = (text) => text;
  const rule = (filter: (node: PageNode) => boolean, write: (inner: string, node: PageNode) => string): unknown =>
    converter.addRule(filter.toString(), { filter, replacement: write } as never);

  rule(isHeading, (_, node) => {
    const level = node.nodeName === "DT" ? (node.parentNode?.closest("dd") ? 6 : 5) : Number(node.nodeName[1]);
    return `\n\n${"#".repeat(level)} ${flatten(node.textContent)}\n\n`;
  });
  rule((node) => node.nodeName === "PRE", writeCode);
  rule(
    (node) => node.nodeName === "A",
    (inner, node) => (node.closest("code") ? inner : writeLink(inner, node.getAttribute("href"), base)),
  );
  rule(
    (node) => node.nodeName === "IMG",
    (_, node) => (node.getAttribute("alt") ? `[image: ${flatten(node.getAttribute("alt") ?? "")}]` : ""),
  );
  rule((node) => node.nodeName === "LI", writeItem);
  rule(
    (node) => /^T(HEAD|BODY|FOOT)$/.test(node.nodeName),
    (rows) => rows,
  );
  rule(
    (node) => /^T[DH]$/.test(node.nodeName) && !node.querySelector("pre"),
    (inner) => `| ${flatten(inner).replaceAll("|", "\\|")} `,
  );
  rule((node) => node.nodeName === "TR" && !node.querySelector("pre"), writeRow);
  return converter;
}

/** Javadoc lays out its sections as a list, where indented headings would be lost to the outline. */
function writeItem(inner: string, item: PageNode): string {
  if (item.querySelector(HEADINGS)) return `\n\n${inner}\n\n`;
  const bullet = item.parentNode?.nodeName === "OL" ? "1. " : "- ";
  return `\n${bullet}${inner.trim().replaceAll("\n", `\n${" ".repeat(bullet.length)}`)}\n`;
}

function writeRow(cells: string, row: PageNode): string {
  const rule = row.querySelector("td") ? "" : `\n${"| - ".repeat(selectAll(row, "th").length)}|`;
  return `\n${cells}|${rule}\n`;
}

function writeCode(_: string, node: PageNode): string {
  const marked = [node.querySelector("code"), node.closest("[class*=language-], [class*=highlight-]")];
  const classes = marked.map((each) => each?.getAttribute("class") ?? "");
  const language = /\b(?:language|highlight)-([\w+#]+)/.exec(classes.join(" "))?.[1] ?? "";
  const code = node.textContent.trimEnd();
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `\n\n${fence}${language === "default" ? "" : language}\n${code}\n${fence}\n\n`;
}

/** Links within the page lose their address, and those within the site keep only its path. */
function writeLink(text: string, href: string | null, base: string | undefined): string {
  if (!href || href.startsWith("#") || text.includes("\n")) return text;
  if (base === undefined) return /^\w+:(?!\/\/)/.test(href) ? text : `[${text}](${href})`;
  const target = URL.canParse(href, base) ? new URL(href, base) : undefined;
  if (!target || !/^https?:$/.test(target.protocol)) return text;
  const { origin } = new URL(base);
  return `[${text}](${target.origin === origin ? target.href.slice(origin.length) : target.href})`;
}

function flatten(text: string): string {
  return text.replaceAll(/\s+/g, " ").trim();
}

function selectAll(root: PageNode, selector: string): PageNode[] {
  return Array.from(root.querySelectorAll(selector));
}
