import DOMPurify from "dompurify";
import { Marked, Renderer, type Token } from "marked";
import cjkFriendly from "marked-cjk-friendly";
import { highlightCode } from "./highlight.ts";

const TAGS = "p br hr h1 h2 h3 h4 h5 h6 blockquote ul ol li pre code em strong del a table thead tbody tr th td span";

/** Markup that could load, run or imitate something is shown as the text that was written. */
const asText = ({ raw }: { raw: string }): string => raw.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

const marked = new Marked(cjkFriendly(), {
  breaks: true,
  renderer: {
    html: (token) => (token.block ? `<p>${asText(token)}</p>` : asText(token)),
    image: asText,
    code({ text, lang = "" }) {
      const [language = ""] = /^[\w+#-]*/.exec(lang) ?? [];
      return `<pre title="${language}"><code>${highlightCode(text, language) ?? asText({ raw: text })}</code></pre>`;
    },
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
    // The tooltip shows where a link really leads.
    link(token) {
      return Renderer.prototype.link.call(this, { ...token, title: token.href });
    },
  },
});

/** Splits Markdown into blocks, so that only the last one is redrawn while a reply streams. */
export function splitBlocks(markdown: string): Token[] {
  return marked.lexer(markdown).filter((token) => token.type !== "space");
}

export function sanitizeBlock(block: Token): DocumentFragment {
  const fragment = DOMPurify.sanitize(marked.parser([block]), {
    ALLOWED_TAGS: TAGS.split(" "),
    ALLOWED_ATTR: ["href", "title", "start", "align", "class"],
    ADD_URI_SAFE_ATTR: ["start", "align"],
    ALLOWED_URI_REGEXP: /^https?:\/\//i,
    ALLOW_ARIA_ATTR: false,
    ALLOW_DATA_ATTR: false,
    RETURN_DOM_FRAGMENT: true,
  });
  return fragment ?? new DocumentFragment();
}
