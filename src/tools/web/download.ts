import * as l10n from "@vscode/l10n";
import { ToolError } from "../../agent/calls/tool.ts";
import { describeError } from "../../errors.ts";
import { LIMITS, MB } from "../../limits.ts";

export type WebFetch = (url: string, init: RequestInit) => Promise<Response>;

export interface Download {
  /** Where the redirects ended. */
  url: URL;
  text: string;
  isHtml: boolean;
}

const HEADERS = {
  accept: "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.1",
  "accept-encoding": "identity",
  "user-agent": "Tokenfold",
};
const TEXT_TYPE = /^$|^text\/|json|xml|javascript|yaml|toml/;
/** Browsers look this far for a page's own statement of its encoding. */
const SNIFFED_BYTES = 1024;

/** Gets a URL's text without cookies or keys. `admit` throws for an address that may not be reached, and sees each redirect. */
export async function download(
  start: URL,
  { fetch, admit, signal }: { fetch: WebFetch; admit: (url: URL) => Promise<void>; signal: AbortSignal },
): Promise<Download> {
  let url = start;
  for (let redirects = 0; redirects <= LIMITS.webRedirects; redirects++) {
    if (!/^https?:$/.test(url.protocol) || url.username || url.password) {
      throw new ToolError(`${start.href} was not read: only http and https addresses without a password are.`);
    }
    await admit(url);
    // The clock starts here, since the user may take any time to answer.
    const timeout = AbortSignal.timeout(LIMITS.webSeconds * 1000);
    try {
      const init = { headers: HEADERS, redirect: "manual", signal: AbortSignal.any([signal, timeout]) } as const;
      const response = await fetch(url.href, init);
      const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
      if (!location) return { url, ...(await readBody(response)) };
      await response.body?.cancel();
      url = new URL(location, url);
    } catch (error) {
      if (signal.aborted) throw error;
      const cause = timeout.aborted
        ? `no answer within ${LIMITS.webSeconds} seconds`
        : describeError((error as Error).cause ?? error);
      const forUser = { text: l10n.t("{0} could not be read: {1}", url.host, cause) };
      throw new ToolError(`${url.href} could not be read: ${cause}.`, timeout.aborted ? "timeout" : "error", forUser);
    }
  }
  throw new ToolError(`${start.href} could not be read: more than ${LIMITS.webRedirects} redirects.`);
}

async function readBody(response: Response): Promise<Omit<Download, "url">> {
  const type = response.headers.get("content-type")?.toLowerCase() ?? "";
  if (!response.ok || !TEXT_TYPE.test(type)) {
    await response.body?.cancel();
    throw new Error(response.ok ? `it is ${type.slice(0, 80)}, not text` : `HTTP ${response.status}`);
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > LIMITS.webBytes) throw new Error(`it is larger than ${LIMITS.webBytes / MB} MB`);
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  const start = bytes.toString("latin1", 0, SNIFFED_BYTES);
  const isHtml = type.includes("html") || (type === "" && /<html|<!doctype html/i.test(start));
  const charset = /charset=["']?([\w-]+)/i.exec(isHtml ? `${type} ${start}` : type)?.[1];
  return { text: decode(bytes, charset), isHtml };
}

function decode(bytes: Uint8Array, charset: string | undefined): string {
  try {
    return new TextDecoder(charset).decode(bytes);
  } catch {
    // A page may name an encoding that does not exist.
    return new TextDecoder().decode(bytes);
  }
}
