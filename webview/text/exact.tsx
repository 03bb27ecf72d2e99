import type { VNode } from "preact";

/** Characters that show as nothing or as a space, or that reorder the text around them. */
const HIDDEN = /((?![\t\n ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}])/u;

/** Shows text that the user must approve, with each invisible character spelled out, as in U+200B. */
export function Exact({ text }: { text: string }): VNode {
  const pieces = text.split(HIDDEN);
  return (
    <>{pieces.map((piece, index) => (index % 2 === 0 ? piece : <mark key={index}>{formatCodePoint(piece)}</mark>))}</>
  );
}

/** The hunks of a unified diff. */
export function DiffView({ text }: { text: string }): VNode {
  const lines = text.replace(/\n$/, "").split("\n");
  return (
    <pre class="output diff">
      {lines.map((line, index) => (
        <div key={index} class={{ "+": "added", "-": "removed", "@": "muted" }[line.charAt(0)]}>
          <Exact text={line.replace(/\r$/, "")} />
        </div>
      ))}
    </pre>
  );
}

function formatCodePoint(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}
