import { describe, expect, it } from "vitest";
import { asksForSummary } from "./support/demo.ts";
import { call, calling, inTurn, lastText, read, rigFor, sourceOf, wholeText } from "./support/helpers.ts";

describe("a question to the user", () => {
  const asking = calling(call("ask", { question: "Which database?", choices: ["SQLite", "Postgres"] }));

  it("holds the run until it is answered, in plan mode and where nothing else is asked", async () => {
    const rig = await rigFor({ respond: inTurn(asking), answer: () => ({ allow: true, answer: "Postgres" }) });
    rig.session.setMode("plan");
    await rig.send("Add storage");
    expect(rig.asked).toEqual([{ kind: "question", question: "Which database?", choices: ["SQLite", "Postgres"] }]);
    expect(lastText(rig.server.requests[1])).toBe("The user answered: Postgres");
  });

  it("tells the model to choose where nobody answers", async () => {
    const rig = await rigFor({ respond: inTurn(asking) });
    expect(await rig.send("Add storage")).toMatchObject({ reason: "done" });
    expect(lastText(rig.server.requests[1])).toContain("Choose yourself, and say in your reply what you chose.");
  });
});

describe("the checklist", () => {
  it.each([
    ["step-limit", 2, 1],
    ["done", 9, 0],
  ])("is told again after a fold, unless its run was done (%s)", async (reason, maxSteps, times) => {
    const replies = [
      calling(call("checklist", { steps: ["[x] Read a", "- [ ] Fix b", "Test"] }), read("a")),
      calling(read("b")),
    ];
    const rig = await rigFor({
      files: { a: sourceOf("a", 150), b: sourceOf("b", 150) },
      maxSteps,
      respond: (request) =>
        asksForSummary(request) ? { text: "Goal: fix b." } : (replies.shift() ?? { text: "Done." }),
    });
    expect(await rig.send("Fix it")).toMatchObject({ reason });
    expect(rig.events("result")[0].text).toMatch(/^1 of 3 done\..*do not tick the last step/);
    expect(wholeText(rig.server.requests.at(-1))).not.toContain("[Your checklist]");

    await rig.session.foldNow();
    await rig.send("Go on");
    await rig.send("And on");
    const told = wholeText(rig.server.requests.at(-1)).split("[Your checklist]\n[x] Read a\n[ ] Fix b\n[ ] Test");
    expect(told).toHaveLength(times + 1);
  });
});
