// One way to a real server: the agent's own first request, and then all that `tokenfold check` tries.
import { checkModel, type CheckFinding, limitCheckOutput } from "../../src/agent/check/check.ts";
import type { Model } from "../../src/agent/model/model.ts";
import type { Settings } from "../../src/agent/settings.ts";
import type { Message } from "../../src/context/index.ts";
import { type Charge, sumInputTokens } from "../../src/conversation/measures.ts";
import { readEnvironmentKey } from "../../src/models/providers.ts";
import { createModelLoader } from "../../src/wiring/models.ts";
import { sessionOnSample } from "../models/session.ts";
import { startMeter } from "./meter.ts";

/** LiteLLM takes this field only for some upstreams, which a client can learn only by being refused. */
const NEGOTIATED = /does not support parameters: \['prompt_cache_key'\]/;

/** A very small model calls no tool unasked, but it copies a call that it is shown. The server parses that as any other. */
function primed(model: Model): Model {
  const calls = ["apple", "pear"].map((fruit) => ({
    type: "call" as const,
    id: fruit,
    name: "get_code",
    arguments: JSON.stringify({ fruit }),
  }));
  const example: Message[] = [
    { role: "user", text: "Get the codes." },
    { role: "assistant", parts: calls, origin: { provider: "", model: "" }, predatesRewrite: false },
    ...calls.map(({ id, name }): Message => ({
      role: "tool",
      callId: id,
      tool: name,
      text: "Get the codes.",
      failed: false,
    })),
  ];
  return {
    ...model,
    complete(request, options) {
      const isTask = request.tools.length > 0 && request.messages.length === 1;
      const messages = isTask ? [...request.messages, ...example.slice(1), ...example, example[0]] : request.messages;
      return model.complete({ ...request, messages }, options);
    },
  };
}

export async function tryRoute(
  settings: Settings,
  home: string,
  isTiny: boolean,
): Promise<{ findings: CheckFinding[]; problems: string[] }> {
  const meter = startMeter();
  const { session, events, close } = sessionOnSample(
    home,
    () => ({ ...settings, model: { ...settings.model, ...(isTiny && { maxOutput: 2 }) }, maxSteps: 1 }),
    meter.fetch,
  );
  const stop = await session.send({ text: "Say hello." });
  await close();

  const connect = createModelLoader(
    { settings: () => settings, findKey: (model) => readEnvironmentKey(model, process.env), fetch: meter.fetch },
    home,
  );
  // The window decides how far the check pads its requests.
  const model = await connect({
    ...limitCheckOutput(settings.model),
    ...(isTiny && { contextWindow: 768, maxOutput: 64 }),
  });
  const { findings, charges } = await checkModel(isTiny ? primed(model) : model, new AbortController().signal);

  const booked = [...charges, ...events.flatMap((event): Charge[] => ("charge" in event ? [event.charge] : []))];
  const input = booked.reduce((sum, { usage }) => sum + sumInputTokens(usage), 0);
  const output = booked.reduce((sum, { usage }) => sum + usage.output, 0);
  const { totals } = meter;
  const problems = [
    ...(stop.reason === "error" ? [`the agent's request failed: ${stop.text}`] : []),
    ...totals.refusals.filter((refusal) => !NEGOTIATED.test(refusal)).map((refusal) => `refused: ${refusal}`),
    ...findings.flatMap(({ subject, status, detail }) => (status === "fails" ? `${subject}: ${detail}` : [])),
    ...(input === totals.input && output === totals.output
      ? []
      : [`booked ${input} + ${output} tokens, the server ${totals.input} + ${totals.output}`]),
  ];
  return { findings, problems };
}
