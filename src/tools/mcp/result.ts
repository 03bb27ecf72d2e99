import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/sdk/types.js";

/** A result as text. What is no text is named, not sent. */
export function textOfResult({ content, structuredContent }: CallToolResult): string {
  const parts = content.map(textOfBlock);
  // A server that sends both is meant to say the same twice.
  if (structuredContent && !content.some(({ type }) => type === "text")) parts.push(JSON.stringify(structuredContent));
  return parts.join("\n") || "(no output)";
}

function textOfBlock(block: ContentBlock): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "image":
    case "audio":
      return binary(block.mimeType, block.data);
    case "resource_link":
      return `[link: ${block.name} ${block.uri}]`;
    case "resource": {
      const { resource } = block;
      return `${resource.uri}\n${"text" in resource ? resource.text : binary(resource.mimeType, resource.blob)}`;
    }
  }
}

function binary(mediaType: string | undefined, base64: string): string {
  return `[${mediaType ?? "binary data"}, ${Buffer.byteLength(base64, "base64")} bytes, not shown]`;
}
