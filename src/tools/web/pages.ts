import { unescape } from "node:querystring";
import { type ToolContext, ToolError } from "../../agent/calls/tool.ts";
import type { Rights } from "../../agent/settings.ts";
import { describeError } from "../../errors.ts";
import { Mutex } from "../../waiting.ts";
import { type Definition, isWebAddress, type Shaper } from "../../context/index.ts";
import { withLineFeeds } from "../../text.ts";
import { refusal } from "../refusal.ts";
import { matchesHostRule } from "../sandbox/proxy.ts";
import { download, type WebFetch } from "./download.ts";

const CACHED_PAGES = 20;

export interface WebPage {
  name: string;
  text: string;
  outline(): Promise<Definition[]>;
  /** Maps an anchor, such as `os.getcwd` or just `getcwd`, to its heading. Any other name is returned unchanged. */
  resolve(name: string): string;
}

type Asker = Pick<ToolContext, "ask" | "signal">;

/** Takes apart `https://host/page#Heading,Heading`. Undefined for what is no URL. */
export function parseWebTarget(text: string): { path: string; names?: string } | undefined {
  if (!isWebAddress(text)) return undefined;
  const [, path = "", names] = /^([^#]*)(?:#(.*))?$/s.exec(text) ?? [];
  return { path, names: names || undefined };
}

/** Reads web pages for one conversation, asking once for each host. */
export class WebPages {
  readonly #fetch: WebFetch;
  readonly #shaper: Shaper;
  readonly #rights: () => Rights;
  readonly #allowedHosts = new Set<string>();
  readonly #recent = new Map<string, WebPage>();
  /** Calls that run side by side must not ask twice for one host. */
  readonly #asking = new Mutex();

  constructor(fetch: WebFetch, shaper: Shaper, rights: () => Rights) {
    this.#fetch = fetch;
    this.#shaper = shaper;
    this.#rights = rights;
  }

  /** Opens a page. A part is read from the last download, so that its line numbers agree with the outline. */
  async open(address: string, asker: Asker, isPart: boolean): Promise<WebPage> {
    if (!URL.canParse(address)) throw new ToolError(`${address} is not a valid URL.`, "bad-arguments");
    const page = (isPart && this.#recent.get(address)) || (await this.#load(address, asker));
    this.#recent.delete(address);
    this.#recent.set(address, page);
    const [oldest = ""] = this.#recent.keys();
    if (this.#recent.size > CACHED_PAGES) this.#recent.delete(oldest);
    return page;
  }

  async #load(name: string, { ask, signal }: Asker): Promise<WebPage> {
    const admit = (url: URL): Promise<void> => this.#asking.run(() => this.#admit(url, ask));
    const { url, text: body, isHtml } = await download(new URL(name), { fetch: this.#fetch, admit, signal });
    const converting = isHtml ? this.#shaper.convertPage(body, url.href) : undefined;
    const page = await converting?.catch((error: unknown) => {
      throw new ToolError(`${name} could not be read: ${describeError(error)}.`);
    });
    const anchors = page?.anchors ?? new Map<string, string>();
    const text = withLineFeeds(page?.markdown ?? body);
    if (text.trim() === "") throw new ToolError(`${name} has no text. It may need JavaScript, which is not run.`);
    let outline: Promise<Definition[]> | undefined;
    return {
      name,
      text,
      outline: () => (outline ??= this.#shaper.outline(name, text)),
      resolve: (part) =>
        anchors.get(unescape(part)) || [...anchors].find(([id]) => id.endsWith(`.${part}`))?.[1] || part,
    };
  }

  async #admit(url: URL, ask: Asker["ask"]): Promise<void> {
    const { approvals, sandbox, webHosts } = this.#rights();
    const port = Number(url.port || (url.protocol === "https:" ? 443 : 80));
    // Where any command runs unasked and unconfined, the model could use curl anyway, so asking protects nothing.
    if (approvals === "all" && !sandbox) return;
    if (this.#allowedHosts.has(url.host) || webHosts.some((rule) => matchesHostRule(rule, url.hostname, port))) return;
    const verdict = await ask({ kind: "web", host: url.host, url: url.href });
    if (!verdict.allow) throw refusal(`reading from ${url.host}`, verdict.reason);
    this.#allowedHosts.add(url.host);
  }
}
