import type { Fetch } from "../../src/models/endpoint/endpoint.ts";
import { createEnvironmentFetch } from "../../src/models/endpoint/environment-fetch.ts";

/** Reads a stream's usage without the adapters, so that the ledger is checked against something else. */
function usageIn(stream: string): { input: number; output: number } {
  const last = (...names: string[]) =>
    names.reduce(
      (sum, name) => sum + Number([...stream.matchAll(new RegExp(`"${name}": ?(\\d+)`, "g"))].at(-1)?.[1] ?? 0),
      0,
    );
  return {
    input:
      last("prompt_tokens", "promptTokenCount", "prompt_eval_count") ||
      last("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
    output:
      last("completion_tokens", "candidatesTokenCount", "thoughtsTokenCount", "eval_count") || last("output_tokens"),
  };
}

/** Counts what passes between the agent and the endpoint. `adjust` may change each request on its way. */
export function startMeter(adjust: (body: any) => unknown = (body) => body) {
  const send = createEnvironmentFetch(process.env);
  const totals = { input: 0, output: 0, refusals: [] as string[] };
  const fetch: Fetch = async (url, init) => {
    if (typeof init.body !== "string" || url.endsWith("/api/show")) return send(url, init);
    const response = await send(url, { ...init, body: JSON.stringify(adjust(JSON.parse(init.body))) });
    const text = await response.text();
    if (!response.ok && response.status !== 429) totals.refusals.push(text);
    if (process.env.LIVE_TRACE) console.error(`${url} ${response.status}\n${text}`);
    const usage = usageIn(text);
    totals.input += usage.input;
    totals.output += usage.output;
    return new Response(text, response);
  };
  return { fetch, totals };
}
