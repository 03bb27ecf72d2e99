import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Suggestion } from "../../src/protocol.ts";
import { Icon } from "../controls.tsx";
import { post, useUpdate } from "../host.ts";

const LIST_ID = "suggestions";
const UNFINISHED_MENTION = /(?<![\w@])@([^\s@"]*)$/;
const UNFINISHED_SHORTCUT = /^\/([^\s/]*)$/;
const ICONS = {
  file: "file",
  folder: "folder",
  selection: "selection",
  problems: "warning",
  command: "play",
  skill: "book",
  prompt: "comment",
};

interface Completion {
  list: VNode | null;
  /** Accessibility attributes to spread on the text box. */
  attributes: { "aria-controls"?: string; "aria-activedescendant"?: string };
  /** Returns whether the list handled the key. */
  handleKey(key: string): boolean;
}

/**
 * Completes the `@` mention or `/` shortcut that ends `beforeCaret`. `replace` is given the text that should stand
 * there instead.
 */
export function useCompletion(beforeCaret: string, replace: (text: string) => void): Completion {
  const shortcut = UNFINISHED_SHORTCUT.exec(beforeCaret);
  const match = shortcut ?? UNFINISHED_MENTION.exec(beforeCaret);
  const sign = shortcut ? "/" : "@";
  const query = match?.[1];
  const [offered, setOffered] = useState<Suggestion[]>([]);
  const [active, setActive] = useState(0);
  useEffect(() => (query === undefined ? setOffered([]) : post({ type: "suggest", sign, query })), [sign, query]);
  useUpdate("suggestions", (update) => {
    if (update.query !== query || update.sign !== sign) return;
    setOffered(update.suggestions);
    setActive(0);
  });
  useEffect(() => {
    document.getElementById(`${LIST_ID}-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [active]);

  // The host's answer may lag behind the typing.
  const suggestions = offered.filter(({ name }) => name.toLowerCase().includes(query?.toLowerCase() ?? ""));
  if (!match || suggestions.length === 0) return { list: null, attributes: {}, handleKey: () => false };

  function pick({ kind, name }: Suggestion): void {
    if (kind === "command") post({ type: "send", text: `/${name}` });
    if (sign === "/") replace(kind === "command" ? "" : `/${name} `);
    else replace(`${beforeCaret.slice(0, match?.index)}@${/^[\p{L}\d_./@-]+$/u.test(name) ? name : `"${name}"`} `);
  }

  function handleKey(key: string): boolean {
    const chosen = suggestions[active];
    // A shortcut whose name is typed in full needs no completing, so Enter sends it.
    if (key === "Enter" && sign === "/" && chosen?.name === query) return false;
    if (key === "ArrowDown") setActive((active + 1) % suggestions.length);
    else if (key === "ArrowUp") setActive((active || suggestions.length) - 1);
    else if (key === "Escape") setOffered([]);
    else if ((key === "Enter" || key === "Tab") && chosen) pick(chosen);
    else return false;
    return true;
  }

  const list = (
    <ul
      id={LIST_ID}
      class="suggestions"
      role="listbox"
      aria-label={sign === "/" ? l10n.t("Commands, skills and prompts") : l10n.t("Mentions")}
    >
      {suggestions.map((suggestion, index) => (
        <li
          key={suggestion.kind + suggestion.name}
          id={`${LIST_ID}-${index}`}
          class="line"
          role="option"
          aria-selected={index === active}
          title={suggestion.detail ?? suggestion.name}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => pick(suggestion)}
        >
          <Icon name={ICONS[suggestion.kind]} />
          <span class="ellipsis">
            {suggestion.name}
            {suggestion.detail && <span class="detail">{suggestion.detail}</span>}
          </span>
        </li>
      ))}
    </ul>
  );
  return { list, attributes: { "aria-controls": LIST_ID, "aria-activedescendant": `${LIST_ID}-${active}` }, handleKey };
}
