import "../styles/text.css";
import * as l10n from "@vscode/l10n";
import type { Token } from "marked";
import { render, type VNode } from "preact";
import { memo } from "preact/compat";
import { useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { IconButton } from "../controls.tsx";
import { post } from "../host.ts";
import { blocksOf, sanitized } from "./sanitize.ts";

const COPIED_MS = 1500;

export function Markdown({ text }: { text: string }): VNode {
  // Thousands of nested quotes overflow the parser's stack.
  const [error] = useErrorBoundary();
  return error ? <p class="plain">{text}</p> : <Blocks text={text} />;
}

const Blocks = memo(({ text }: { text: string }) => (
  <div class="markdown">
    {blocksOf(text).map((block, index) => (
      <Block key={index} block={block} />
    ))}
  </div>
));

const Block = memo(
  ({ block }: { block: Token }) => {
    const element = useRef<HTMLDivElement>(null);
    useLayoutEffect(() => {
      const fragment = sanitized(block);
      for (const pre of fragment.querySelectorAll("pre")) {
        const frame = document.createElement("div");
        frame.className = "code-block";
        render(<CopyButton text={pre.textContent.replace(/\n$/, "")} />, frame);
        pre.replaceWith(frame);
        frame.append(pre);
      }
      element.current?.replaceChildren(fragment);
    }, [block]);
    return <div ref={element} />;
  },
  (before, after) => before.block.raw === after.block.raw,
);

function CopyButton({ text }: { text: string }): VNode {
  const [isCopied, setCopied] = useState(false);
  function copy(): void {
    post({ type: "copy", text });
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  }
  return <IconButton icon={isCopied ? "check" : "copy"} label={l10n.t("Copy code")} onClick={copy} />;
}
