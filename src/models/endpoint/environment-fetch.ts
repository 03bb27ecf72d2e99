import { Agent, type Dispatcher, fetch, ProxyAgent, type RequestInit as UndiciInit } from "undici";
import type { Fetch } from "./endpoint.ts";
import { isLoopback } from "../providers.ts";

/** Without this, undici ends a request after 300 seconds, whatever the user's timeout. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };

/** Creates the command line's fetch, which follows the usual proxy variables except for loopback addresses. */
export function createEnvironmentFetch(env: NodeJS.ProcessEnv): Fetch {
  const readVariable = (name: string): string | undefined => env[name] || env[name.toUpperCase()] || undefined;
  const findProxy = (url: URL): string | undefined =>
    isLoopback(url) || isBypassed(url, readVariable("no_proxy") ?? "")
      ? undefined
      : (readVariable(url.protocol === "https:" ? "https_proxy" : "http_proxy") ?? readVariable("all_proxy"));

  const dispatchers = new Map<string | undefined, Dispatcher>();
  const send = async (url: string, init: RequestInit): Promise<Response> => {
    const proxy = findProxy(new URL(url));
    const dispatcher = dispatchers.get(proxy) ?? createDispatcher(proxy);
    dispatchers.set(proxy, dispatcher);
    return (await fetch(url, { ...(init as UndiciInit), dispatcher })) as Response;
  };
  return Object.assign(send, { findProxy });
}

function createDispatcher(proxy: string | undefined): Dispatcher {
  if (!proxy) return new Agent(NO_TIMEOUTS);
  return new ProxyAgent({ uri: proxy.includes("://") ? proxy : `http://${proxy}`, ...NO_TIMEOUTS });
}

function isBypassed({ host, hostname }: URL, list: string): boolean {
  return list.split(/[\s,]+/).some((entry) => {
    const suffix = entry.toLowerCase().replace(/^\*?\.?/, ".");
    return entry === "*" || (entry !== "" && [host, hostname].some((name) => `.${name}`.endsWith(suffix)));
  });
}
