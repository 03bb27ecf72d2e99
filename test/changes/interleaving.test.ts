import fc from "fast-check";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { listUndoableRestores } from "../../src/changes/spans.ts";
import { RunReview } from "../../src/changes/run-review.ts";
import { listCurrentBranch } from "../../src/conversation/conversation.ts";
import { call, calling, command, rigFor, wholeText, write } from "../agent/support/helpers.ts";
import { contentsOf, put, StandInEditor, ticked, undoRun } from "./support.ts";

const NAMES = ["a", "b", "c"];
const place = { file: fc.constantFrom("a", "a", ...NAMES), line: fc.nat(8) };
const byUser = fc.record({
  do: fc.constantFrom("type", "type and save", "alter", "alter and save", "delete", "save", "write elsewhere"),
  ...place,
});
const byAgent = fc.record({
  do: fc.constantFrom("insert", "alter", "delete", "insert in each file", "append by command", "remove by command"),
  ...place,
  /** What the user does while the edit waits for them, or the command runs. */
  meanwhile: fc.option(byUser, { nil: undefined, freq: 2 }),
});
const anyStep = fc.oneof(
  { weight: 3, arbitrary: byUser },
  {
    weight: 4,
    arbitrary: fc.record({
      do: fc.constantFrom("send", "send", "resend"),
      pick: fc.nat(),
      work: fc.array(byAgent, { minLength: 1, maxLength: 3 }),
      /** The file that another conversation adds a line to at the same time. */
      alongside: fc.option(place.file, { nil: undefined, freq: 2 }),
    }),
  },
  {
    weight: 3,
    arbitrary: fc.record({
      do: fc.constantFrom("undo a hunk", "undo a hunk and redo", "undo the run", "apply"),
      pick: fc.nat(),
      hunk: fc.nat(),
      typed: fc.option(byUser, { nil: undefined, freq: 2 }),
    }),
  },
  {
    weight: 4,
    arbitrary: fc.record({
      do: fc.constantFrom("restore", "restore", "restore all and undo", "undo", "reload"),
      pick: fc.nat(),
      rewinds: fc.boolean(),
    }),
  },
);
type Step = typeof anyStep extends fc.Arbitrary<infer T> ? T : never;
type UserStep = typeof byUser extends fc.Arbitrary<infer T> ? T : never;
type AgentStep = typeof byAgent extends fc.Arbitrary<infer T> ? T : never;

const wordsIn = (text = "") => text.match(/\w+/g) ?? [];

/** Every word is written once, so it tells who wrote it and when. A scripted model drives the real loop and tools. */
it("loses no text of the user's or another run's without a choice, however they take turns with the agent", async () => {
  let editor = new StandInEditor();
  let work: AgentStep[] = [];
  let meanwhile: UserStep | undefined;
  let count = 0;
  /** The user's words that neither they nor the agent's own calls have removed. */
  const precious = new Set<string>();
  /** The words of the agent's edits, by the message that they answered. */
  const edited = new Map<string, number>();
  const seen = { restored: 0, merged: 0, unticked: 0, undone: 0, reviewed: 0, applied: 0, alongside: 0 };

  const rig = await rigFor({
    checkpoints: true,
    editor: () => editor,
    rights: { approvals: "ask" },
    respond(request) {
      const [, path, new_string] = /Add to (\w) (other\d+)/.exec(wholeText(request)) ?? [];
      if (!path) return work.length > 0 ? calling(callFor(work.shift()!)) : { text: "Done." };
      const edits = [{ path, new_string, ...(editor.seen(at(path)) !== undefined && { after: "$" }) }];
      return request.messages.at(-1).role === "tool" ? { text: "Done." } : calling(call("edit_file", { edits }));
    },
    answer({ kind }) {
      if (kind === "edit") interrupt();
      return { allow: true };
    },
  });
  const at = (name: string) => join(rig.project, name);
  const events = () => rig.session.conversation.events;
  const messages = () => listCurrentBranch(events()).filter(({ type }) => type === "user");
  const inSight = () => NAMES.map((name) => editor.seen(at(name)));
  const allWords = () => new Set([...inSight(), ...Object.values(contentsOf(rig.project))].flatMap(wordsIn));
  const forgetRemoved = () => {
    const left = allWords();
    for (const word of precious) if (!left.has(word)) precious.delete(word);
  };

  function changed(text: string, how: string, line: number, word: string) {
    const lines = text.split("\n");
    const index = line % lines.length;
    if (how.startsWith("alter")) return lines.with(index, `${lines[index]} ${word}`).join("\n");
    return (how === "delete" ? lines.toSpliced(index, 1) : lines.toSpliced(index, 0, word)).join("\n");
  }

  function act({ do: how, file, line }: UserStep) {
    const word = `user${count++}`;
    const before = wordsIn(editor.seen(at(file)));
    if (how === "write elsewhere")
      put(rig.project, file, changed(contentsOf(rig.project)[file] ?? "", how, line, word));
    else if (how !== "save") editor.type(at(file), (text) => changed(text, how, line, word));
    if (how.endsWith("save")) editor.save(at(file));
    if (how !== "save" && how !== "delete") precious.add(word);
    if (how !== "delete") return;
    for (const each of before) if (!wordsIn(editor.seen(at(file))).includes(each)) precious.delete(each);
  }

  function interrupt(isDuringCommand = false) {
    // What another program writes while a command runs cannot be told from the command's own work.
    if (meanwhile && !(isDuringCommand && meanwhile.do === "write elsewhere")) act(meanwhile);
    meanwhile = undefined;
  }

  function callFor(step: AgentStep) {
    const word = `agent${count++}`;
    const text = editor.seen(at(step.file));
    meanwhile = step.meanwhile;
    if (step.do === "append by command") return command(`printf '\\n${word}' >> ${step.file}; echo done`);
    if (step.do === "remove by command") return command(`rm -f ${step.file}; echo done`);
    edited.set(word, messages().at(-1)!.id);
    if (step.do === "insert in each file") {
      const edits = NAMES.map((path, index) => {
        edited.set(`${word}_${index}`, messages().at(-1)!.id);
        return { path, new_string: `${word}_${index}`, ...(editor.seen(at(path)) !== undefined && { after: "$" }) };
      });
      return call("edit_file", { edits });
    }
    if (!text?.trim()) return write(step.file, word);
    const after = changed(text, step.do, step.line, word);
    for (const each of wordsIn(text)) if (!wordsIn(after).includes(each)) precious.delete(each);
    return call("edit_file", { path: step.file, old_string: text, new_string: after });
  }

  async function runAlongside(file: string) {
    const word = `other${count++}`;
    const other = rig.openOther();
    await other.send({ text: `Add to ${file} ${word}` }).finally(() => other.dispose());
    precious.add(word);
    seen.alongside++;
  }

  /** As a comparison's Apply or a worktree's merge does, twice. The user may have gone on since the copy was made. */
  async function apply(path: string, line: number, typed?: UserStep) {
    const word = `copy${count++}`;
    const base = contentsOf(rig.project)[path];
    const sides = {
      before: base === undefined ? base : Buffer.from(base),
      after: Buffer.from(changed(base ?? "", "insert", line, word)),
    };
    if (typed) act(typed);
    const bringIn = () => rig.session.changes!.bringIn("Copy", [{ path, absolutePath: at(path), ...sides }]);
    const isApplied = await bringIn().then(
      () => true,
      (error) => expect(error.message).toMatch(/^Nothing was applied/),
    );
    if (isApplied !== true) return;
    expect(await bringIn()).toEqual([]);
    expect(wordsIn(editor.seen(at(path))).filter((each) => each === word)).toEqual([word]);
    seen.applied++;
  }

  async function review(step: Extract<Step, { hunk: number }>) {
    const stop = rig.events("stop").at(-1);
    const opened =
      stop &&
      (await new RunReview(
        () => {},
        () => {},
      ).begin(rig.session, stop.id));
    if (!opened) return;
    if (step.typed) act(step.typed);
    if (step.do === "undo the run") return undoRun(rig.session.changes!, stop.id);
    const file = step.pick % opened.files.length;
    const part = { file, hunk: step.hunk % opened.files[file].hunks.length };
    const refused = (error: Error) => expect(error.message).toMatch(/^(Left as it is|Restored only)/);
    await opened.choose(part, "dropped").catch(refused);
    if (step.do.endsWith("redo")) await opened.choose(part, "open").catch(refused);
    seen.reviewed++;
  }

  async function take(step: Step) {
    if ("file" in step) return act(step);
    if ("hunk" in step) return step.do === "apply" ? apply(NAMES[step.pick % 3], step.hunk, step.typed) : review(step);
    const message = messages()[step.pick % messages().length]?.id;
    if ("work" in step) {
      work = [...step.work];
      const unsubscribe = rig.session.subscribe(({ type }) => type === "tool-output" && interrupt(true));
      const isResent = step.do === "resend" && message !== undefined;
      await Promise.all([
        isResent ? rig.session.resend(message, { text: "Again" }) : rig.send("Go"),
        step.alongside && runAlongside(step.alongside),
      ]);
      unsubscribe();
      return forgetRemoved();
    }
    if (step.do === "reload") return events().length > 0 && rig.reopen();
    const restores = rig.session.changes!;
    if (step.do === "undo") {
      const restore = listUndoableRestores(events())[step.pick % 2];
      if (restore) await restores.undo(restore.id, ticked((await restores.planUndo(restore.id)).steps));
      return;
    }
    if (message === undefined) return;

    const { steps } = await restores.plan(message);
    if (step.do === "restore") {
      expect((await restores.restore(message, ticked(steps), step.rewinds)).skipped).toEqual([]);
      seen.restored += ticked(steps).length;
      seen.merged += ticked(steps).filter(({ keepsOthers }) => keepsOthers).length;
      seen.unticked += steps.length - ticked(steps).length;
      // Where nothing was in doubt, the agent's edits since that message are gone from the file.
      for (const { path } of steps.filter((each) => steps.every((other) => other.path !== each.path || !other.doubt))) {
        const left = editor.unsaved.has(at(path)) ? [] : wordsIn(editor.seen(at(path)));
        expect(left.filter((word) => (edited.get(word) ?? -1) >= message)).toEqual([]);
      }
      return;
    }
    // A file that changed under its unsaved text has two versions. Undo then merges them, so it is not exact.
    if (steps.some(({ absolutePath }) => editor.isOutdated(absolutePath))) return;
    const before = [inSight(), messages()];
    const { event } = await restores.restore(message, steps, step.rewinds);
    if (!event) return;
    await rig.reopen();
    const undo = await rig.session.changes!.planUndo(event.id);
    await rig.session.changes!.undo(event.id, ticked(undo.steps));
    expect([inSight(), messages()]).toEqual(before);
    seen.undone += undo.steps.length;
    // To undo this undo is to choose those steps again.
    for (const { absolutePath } of steps.filter(({ doubt }) => doubt)) {
      for (const word of wordsIn(editor.seen(absolutePath))) precious.delete(word);
    }
  }

  const property = fc.asyncProperty(fc.array(anyStep, { minLength: 6, maxLength: 14 }), async (steps) => {
    editor = new StandInEditor();
    await rig.startNew();
    precious.clear();
    edited.clear();
    rmSync(at("c"), { force: true });
    for (const name of ["a", "b"]) put(rig.project, name, [1, 2, 3, 4].map((line) => `${name}${line}\n`).join(""));
    for (const step of steps) {
      await take(step);
      const left = allWords();
      expect([...precious].filter((word) => !left.has(word))).toEqual([]);
    }
  });
  const seed = Number(process.env.FUZZ_SEED ?? 13);
  await fc.assert(property, { seed, numRuns: Number(process.env.FUZZ_RUNS ?? 10) });
  expect(
    Object.keys(seen).filter((kind) => seen[kind] === 0),
    "kinds of step that never came up",
  ).toEqual([]);
}, 3_600_000);
