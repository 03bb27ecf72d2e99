import { expect, onTestFinished, vi } from "vitest";
import { contentText } from "../../support/servers/chat.ts";
import type { Failure, Reply } from "../../support/servers/server.ts";
import { type RigOptions, startRig } from "./rig.ts";

/** A rig that ends with the test, and fails it if the server refused a request for anything but its size. */
export async function rigFor(options: RigOptions) {
  const rig = await startRig(options);
  onTestFinished(async () => {
    await rig.close();
    expect(rig.server.refusals.filter((refusal) => !refusal.includes("maximum context length"))).toEqual([]);
  });
  return rig;
}

/** For tests of messages and notes, to which the opening brief would add. */
export const NO_BRIEF = { policy: { strategies: { economy: false } } };

export const call = (name: string, args: unknown) => ({ name, args });
export const calling = (...calls: ReturnType<typeof call>[]): Reply => ({ calls });
export const read = (path: string) => call("read_file", { path });
export const write = (path: string, content: string) => call("write_file", { path, content });
export const command = (line: string) => call("run_command", { command: line });
export const node = (code: string) => command(`node -e "${code}"`);

/** Plays the replies in turn, then says that it is done. */
export const inTurn =
  (...replies: (Reply | Failure)[]) =>
  (_request: unknown, index: number) =>
    replies[index] ?? { text: "Done." };

export const textsOf = (request: any): string[] => request.messages.map(({ content }: any) => contentText(content));
export const wholeText = (request: any): string => textsOf(request).join("\n");
export const lastText = (request: any): string => textsOf(request).at(-1)!;
export const toolNames = (request: any): string[] => request.tools.map((tool: any) => (tool.function ?? tool).name);

export const until = (condition: () => unknown) =>
  vi.waitUntil(condition, { timeout: 100_000, interval: 20 }) as Promise<unknown>;

/** Source text of about ten tokens a line, in which no two lines are alike. */
export function sourceOf(name: string, lines: number): string {
  return Array.from({ length: lines }, (_, line) => `const ${name}${line} = compute(${line * 7919});\n`).join("");
}

export function expectEachExtendsTheLast(requests: any[]) {
  for (const [index, earlier] of requests.slice(0, -1).entries()) {
    const later = requests[index + 1];
    expect(later.tools).toEqual(earlier.tools);
    expect(later.messages.slice(0, earlier.messages.length)).toEqual(earlier.messages);
  }
}
