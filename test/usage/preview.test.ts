import fc from "fast-check";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import type { UserInput } from "../../src/agent/session/input.ts";
import { SUMMARY_INSTRUCTION, View } from "../../src/context/index.ts";
import { listBlocks, describeNextRequest } from "../../src/dashboard/next-request.ts";
import { PRICES } from "../agent/support/caching.ts";
import { calling, lastText, read, rigFor, sourceOf, wholeText } from "../agent/support/helpers.ts";
import type { Reply } from "../support/servers/server.ts";

const FILES = Object.fromEntries(
  [80, 150, 220, 300, 380, 120].map((lines, file) => [`f${file}.ts`, sourceOf(`f${file}x`, lines)]),
);
/** As large as the preview takes a summary to be. One of another size may make a further fold needed, or spare one. */
const SUMMARY = "The agent has read some files here. ".repeat(63);
const ACTIONS = [
  "pause",
  "pin",
  "exclude",
  "undo fold",
  "pin file",
  "change file",
  "rules",
  "preset",
  "plan",
  "no folding",
] as const;

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const ATTACHMENTS: Partial<UserInput>[] = [
  { mentions: [{ kind: "path", path: "f4.ts", inText: true }] },
  { mentions: [{ kind: "path", path: "f3.ts", range: { first: 20, last: 280 } }] },
  {
    mentions: [
      { kind: "text", label: "Problems", text: sourceOf("problem", 200) },
      { kind: "path", path: "gone.ts" },
    ],
  },
  { images: [{ mediaType: "image/png", base64: PNG }] },
];

afterEach(() => void vi.restoreAllMocks());

async function start(contextWindow: number) {
  let replies: Reply[] = [];
  let skipped = 0;
  const realNow = Date.now;
  vi.spyOn(Date, "now").mockImplementation(() => realNow() + skipped);
  const rig = await rigFor({
    files: { ...FILES, "notes.md": "The first note.\n" },
    model: { contextWindow, prices: PRICES },
    respond: (request) =>
      lastText(request).includes(SUMMARY_INSTRUCTION) ? { text: SUMMARY } : (replies.shift() ?? { text: "Done." }),
  });
  async function act(action: (typeof ACTIONS)[number], pick: number) {
    const { session } = rig;
    const results = rig.events("result");
    const [result, fold] = [results[pick % results.length], rig.events("fold").at(-1)];
    if (action === "pause") skipped += 25 * 3600_000;
    if (action === "pin" && result?.tokens < 3000) session.pipeline.mark(action, result.id);
    if (action === "exclude" && result) session.pipeline.mark(action, result.id);
    if (action === "undo fold" && fold) session.pipeline.mark("restore", fold.id);
    if (action === "pin file") await session.pinFile("notes.md");
    if (action === "change file") writeFileSync(join(rig.project, "notes.md"), `Note ${pick}.\n`);
    if (action === "rules") writeFileSync(join(rig.project, "AGENTS.md"), `Rule ${pick}.\n`);
    if (action === "preset") rig.settings.preset = (["off", "balanced", "lean"] as const)[pick % 3];
    if (action === "plan") session.setMode(session.mode === "plan" ? "act" : "plan");
    if (action === "no folding") session.conversation.append({ type: "folding", mode: pick % 2 ? "off" : "auto" });
  }
  function run(text: string | UserInput, files: number[]) {
    replies = files.map((file) => calling(read(`f${file}.ts`)));
    return rig.session.send(typeof text === "string" ? { text } : text);
  }
  const outlook = async (draft?: UserInput) => {
    const { session } = rig;
    return { events: session.conversation.events, view: session.pipeline.view, preview: await session.preview(draft) };
  };
  return { rig, act, run, outlook };
}

describe("the preview", () => {
  const turn = fc.record({
    actions: fc.array(fc.tuple(fc.constantFrom(...ACTIONS), fc.nat(99)), { maxLength: 3 }),
    files: fc.array(fc.nat(5), { maxLength: 5 }),
    attached: fc.subarray(ATTACHMENTS, { maxLength: 2 }),
  });

  it("is the request that is then sent, in any state, and itself changes nothing", async () => {
    let folds = 0;
    const scripts = fc.tuple(fc.constantFrom(16_000, 200_000), fc.array(turn, { minLength: 4, maxLength: 8 }));
    const property = fc.asyncProperty(scripts, async ([window, turns]) => {
      const { rig, act, run, outlook } = await start(window);
      const { events } = rig.session.conversation;
      for (const [number, { actions, files, attached }] of turns.entries()) {
        for (const [action, pick] of actions) await act(action, pick);
        const [logged, received] = [events.length, rig.server.requests.length];
        const message: UserInput = Object.assign({ text: `Task ${number}` }, ...attached);
        const foreseen = await outlook(message);
        const { estimate } = describeNextRequest(foreseen);
        expect([events.length, rig.server.requests.length]).toEqual([logged, received]);

        await run(message, files);
        const sent = rig.events("request").find(({ id }) => id >= logged);
        expect(sent ? "sent" : "paused").toBe(foreseen.preview.problem === undefined ? "sent" : "paused");
        if (!sent) continue;
        // Only a summary's own words cannot be known before a model has written them.
        const textsOf = (view: View) => view.blocks.map(({ part, message }) => (part === "summary" ? part : message));
        const real = new View(events.slice(0, sent.id));
        expect(textsOf(foreseen.preview.view)).toEqual(textsOf(real));
        expect(foreseen.preview.view.setup).toMatchObject({ system: real.setup!.system, tools: real.setup!.tools });
        if (!foreseen.preview.folds.some(({ summary }) => summary)) expect(estimate).toBe(sent.measure.estimate);
        folds += foreseen.preview.folds.length;
      }
      vi.restoreAllMocks();
    });
    await fc.assert(property, { seed: 12, numRuns: Number(process.env.FUZZ_RUNS ?? 6), endOnFailure: true });
    expect(folds).toBeGreaterThan(2);
  });

  it("marks what is about to fold, so that a pin can keep it whole", async () => {
    const { rig, act, run, outlook } = await start(200_000);
    await run("Read them", [0, 1, 2, 3, 4]);
    for (let turn = 0; turn < 10 && (await outlook()).preview.folding.size === 0; turn++) {
      rig.session.conversation.append({ type: "folding", mode: "off" });
      await run("Think it over", []);
      rig.session.conversation.append({ type: "folding", mode: "auto" });
      await act("pause", 0);
    }
    const due = describeNextRequest(await outlook()).due!;
    expect(listBlocks(await outlook()).filter(({ isDue }) => isDue).length).toBeGreaterThan(0);
    expect(due.before).toBeGreaterThan(describeNextRequest(await outlook()).estimate);

    const [{ id }] = due.messages;
    rig.session.pipeline.mark("pin", id);
    expect(describeNextRequest(await outlook()).due?.messages.map((message) => message.id) ?? []).not.toContain(id);
    await run("Go on", []);
    expect(wholeText(rig.server.requests.at(-1))).toContain(
      rig.events("result").find((result) => result.id === id)!.text,
    );
  });

  it("holds the prompt and the brief before the first message is written", async () => {
    const { outlook } = await start(200_000);
    const foreseen = await outlook();
    expect(listBlocks(foreseen).map(({ label }) => label)).toEqual(["Overview of the workspace", "Your next message"]);
    expect(describeNextRequest(foreseen).estimate).toBeGreaterThan(1000);
  });

  it("holds a change to a pinned file that is only on disk", async () => {
    const { act, run, outlook } = await start(200_000);
    await act("pin file", 0);
    await run("Hello", []);
    await act("change file", 7);
    expect(listBlocks(await outlook()).slice(-2)).toMatchObject([
      { kind: "coming", label: "Change to notes.md" },
      { kind: "coming", label: "Your next message" },
    ]);
  });
});
