import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { calling, command, inTurn, lastText, read, rigFor, wholeText, write } from "./support/helpers.ts";

async function startRepository(...replies: Parameters<typeof inTurn>) {
  const files = { "a.js": "one\n", "secrets.yaml": "key: old\n", ".tokenfoldignore": "private.txt\n" };
  const rig = await rigFor({ files, respond: inTurn(...replies) });
  const git = (line: string) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.org", ...line.split(" ")], {
      cwd: rig.project,
      stdio: "pipe",
    });
  for (const line of ["init -b main", "add .", "commit -m start"]) git(line);
  const put = (name: string, text: string) => writeFileSync(join(rig.project, name), text);
  const diff = () => rig.events("attachment").at(-1)!.text;
  return { rig, git, put, diff };
}

describe("/review", () => {
  it("sends the uncommitted changes and new files, without secret or ignored ones", async () => {
    const { rig, put, diff } = await startRepository();
    put("a.js", "two\n");
    put("新 file.js", "fresh\n");
    put("secrets.yaml", "key: hidden\n");
    put("private.txt", "hidden\n");
    await rig.send("/review mind the errors");
    expect(diff()).toMatch(/-one\n\+two[^]*\+\+\+ b\/新 file\.js\n@@ -0,0 \+1,1 @@\n\+fresh/);
    expect(wholeText(rig.server.requests[0])).toMatch(/Left out[^\n]*secrets\.yaml, private\.txt\nmind the errors$/);
    expect(wholeText(rig.server.requests[0])).not.toContain("hidden");
  });

  it("changes nothing, until the next message", async () => {
    const writing = calling(write("b.js", "x"), command("touch c.js"));
    const { rig, put } = await startRepository(writing, { text: "a.js:1 is wrong." }, writing);
    put("a.js", "two\n");
    await rig.send("/review");
    const refusal = { failure: "denied", text: expect.stringContaining("a review is read-only") };
    expect(rig.events("result")).toMatchObject([refusal, refusal]);
    await rig.send("Fix it");
    expect(join(rig.project, "b.js")).toExist();
  });

  it.each([
    ["feature", "main"],
    ["feature", "feature"],
    ["main", "feature"],
    ["main", "main...feature"],
  ])("on %s, with %s, is of the feature's commits", async (checkedOut, named) => {
    const { rig, git, put, diff } = await startRepository();
    git("switch -c feature");
    put("a.js", "feature\n");
    git("commit -am feature");
    git(`switch ${checkedOut}`);
    await rig.send(`/review ${named}`);
    expect(diff()).toContain("-one\n+feature");
  });

  it.each([
    ["/review", "no changes to review"],
    ["/review mian", "no branch or commit mian"],
  ])("%s is refused before anything is spent", async (text, cause) => {
    const { rig } = await startRepository();
    await expect(rig.send(text)).rejects.toThrow(cause);
    expect(rig.server.requests).toEqual([]);
  });

  /** Sends a task, and `/review` as soon as the task's first request has left. */
  function reviewDuringRun(rig, afterwards = () => {}) {
    const unsubscribe = rig.session.conversation.subscribe(({ type }) => {
      if (type !== "request") return;
      unsubscribe();
      void rig.session.send({ text: "/review" });
      afterwards();
    });
    return rig.send("Work");
  }

  it("waits for the end of the run that it is sent in, and sees all of its work", async () => {
    const { rig, diff } = await startRepository(calling(write("b.js", "b")), calling(write("c.js", "c")));
    await reviewDuringRun(rig);
    expect(diff()).toMatch(/b\.js[^]*c\.js/);
    expect(rig.server.requests).toHaveLength(4);
    expect(lastText(rig.server.requests[3])).toContain("Review the uncommitted changes");
  });

  it("is not sent where the run that it waited for changed nothing", async () => {
    const { rig } = await startRepository(calling(read("a.js")));
    expect(await reviewDuringRun(rig)).toMatchObject({ reason: "done" });
    expect(rig.events("notice").at(-1).text).toMatch(/^\/review was not sent\. There are no changes/);
    expect(rig.events("user").map(({ text }) => text)).toEqual(["Work"]);
    expect(rig.server.requests).toHaveLength(2);
  });

  it("is not sent where that run is stopped, so that Resume goes on with the work", async () => {
    const { rig, put } = await startRepository(calling(read("a.js")));
    put("a.js", "two\n");
    await reviewDuringRun(rig, () => void rig.session.stop());
    expect(rig.events("notice").at(-1).text).toBe("/review was not sent. The run did not finish.");
    expect(rig.events("user").map(({ text }) => text)).toEqual(["Work"]);
  });
});
