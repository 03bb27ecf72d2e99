import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { sumBy, type WindowBlock } from "../../src/protocol.ts";
import { formatTokens, nameState } from "../format.ts";

type State = WindowBlock["state"];

/** Thinner blocks than this share of the request are drawn together. */
const MIN_SHARE = 1 / 300;
const STATES: State[] = ["whole", "trimmed", "folded", "pinned", "excluded"];

interface Segment {
  tokens: number;
  /** Its largest block. */
  block: WindowBlock;
}

interface WindowMapProps {
  blocks: WindowBlock[];
  prefixTokens: number;
  chosen?: number;
  onChoose(this: void, id: number): void;
}

/**
 * Draws the next request as one bar of blocks, with a legend. The bar works only with a mouse, so keyboards and screen
 * readers use the list of messages in blocks.tsx.
 */
export function WindowMap({ blocks, prefixTokens, chosen, onChoose }: WindowMapProps): VNode {
  const sum = (some: WindowBlock[]): number => sumBy(some, (block) => block.tokens);
  const shares = [
    { name: l10n.t("prompt, tools"), look: "prefix" as const, tokens: prefixTokens },
    ...STATES.map((look) => ({
      name: nameState(look),
      look,
      tokens: sum(blocks.filter(({ state }) => state === look)),
    })),
  ];
  return (
    <>
      <div class="dash-map" role="img" aria-label={l10n.t("Map of the next request")}>
        <span class="dash-fill prefix" style={{ flexGrow: prefixTokens }} title={l10n.t("prompt, tools")} />
        {buildSegments(blocks, (prefixTokens + sum(blocks)) * MIN_SHARE).map(({ tokens, block }) => (
          <span
            key={block.id}
            class={`dash-fill ${block.state}${block.id === chosen ? " chosen" : ""}`}
            style={{ flexGrow: tokens }}
            title={`${block.label} · ${nameState(block.state)} · ${formatTokens(block.tokens)}`}
            onClick={() => onChoose(block.id)}
          />
        ))}
      </div>
      <ul class="dash-key">
        {shares
          .filter(({ tokens }) => tokens > 0)
          .map(({ name, look, tokens }) => (
            <li key={look}>
              <span class={`dash-swatch dash-fill ${look}`} />
              <span>
                {name} {describeState(look) && <span class="muted">· {describeState(look)}</span>}
              </span>
              {formatTokens(tokens)}
            </li>
          ))}
      </ul>
    </>
  );
}

function describeState(look: State | "prefix"): string {
  return {
    prefix: "",
    whole: "",
    trimmed: l10n.t("noise was cut on arrival"),
    folded: l10n.t("now a short stub or a summary"),
    pinned: l10n.t("always sent whole"),
    excluded: l10n.t("taken out by you"),
  }[look];
}

function buildSegments(blocks: WindowBlock[], minTokens: number): Segment[] {
  const segments: Segment[] = [];
  for (const block of blocks) {
    const open = segments.at(-1);
    if (open && open.tokens < minTokens) {
      open.tokens += block.tokens;
      if (block.tokens > open.block.tokens) open.block = block;
    } else {
      segments.push({ tokens: block.tokens, block });
    }
  }
  return segments;
}
