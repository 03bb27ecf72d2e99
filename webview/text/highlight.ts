import hljs from "highlight.js/lib/common";
import cmake from "highlight.js/lib/languages/cmake";
import dart from "highlight.js/lib/languages/dart";
import dockerfile from "highlight.js/lib/languages/dockerfile";
import dos from "highlight.js/lib/languages/dos";
import elixir from "highlight.js/lib/languages/elixir";
import groovy from "highlight.js/lib/languages/groovy";
import powershell from "highlight.js/lib/languages/powershell";
import protobuf from "highlight.js/lib/languages/protobuf";
import scala from "highlight.js/lib/languages/scala";
import { onUpdate, post } from "../host.ts";

const MORE_LANGUAGES = { cmake, dart, dockerfile, dos, elixir, groovy, powershell, protobuf, scala };
for (const [name, language] of Object.entries(MORE_LANGUAGES)) hljs.registerLanguage(name, language);
hljs.registerAliases(["vue", "svelte", "astro"], { languageName: "xml" });

/** Longer code is left plain, because a streaming block is highlighted again many times a second. */
const MAX_HIGHLIGHTED_CHARS = 12_000;

/** Returns the code as highlighted HTML, or undefined where the language is unknown or the code too long. */
export function highlightCode(code: string, language: string): string | undefined {
  if (code.length > MAX_HIGHLIGHTED_CHARS || !hljs.getLanguage(language)) return undefined;
  return hljs.highlight(code, { language, ignoreIllegals: true }).value;
}

/** Keeps the `--token-*` properties at the colours of the editor's theme. */
export function followTheme(): void {
  const { body } = document;
  const load = (): void => post({ type: "loadTokenColours", theme: body.dataset.vscodeThemeId ?? "" });
  new MutationObserver(load).observe(body, { attributeFilter: ["data-vscode-theme-id"] });
  onUpdate((update) => {
    if (update.type !== "tokenColours") return;
    body.removeAttribute("style");
    for (const [kind, colour] of Object.entries(update.colours)) body.style.setProperty(`--token-${kind}`, colour);
  });
  load();
}
