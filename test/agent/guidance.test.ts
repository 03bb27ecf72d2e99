import fc from "fast-check";
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { describeUnknownShortcut } from "../../src/agent/session/shortcuts.ts";
import { countTokens } from "../../src/context/tokens/count.ts";
import { folderWith, workbench } from "../tools/workbench.ts";
import { asksForSummary } from "./support/demo.ts";
import {
  call,
  calling,
  command,
  expectEachExtendsTheLast,
  inTurn,
  lastText,
  read,
  rigFor,
  sourceOf,
  textsOf,
  toolNames,
  wholeText,
} from "./support/helpers.ts";

const skill = (name: string, description: string, body = `Steps of ${name}.`, more = "") =>
  `---\nname: ${name}\ndescription: ${description}\n${more}---\n${body}\n`;
const times = (text: string, part: string) => text.split(part).length - 1;
const summarising =
  (...replies) =>
  (request, index) =>
    asksForSummary(request)
      ? { text: "Goal: read. Done so far: all. Next step: none." }
      : inTurn(...replies)(request, index);

function put(path: string, content: string | Buffer) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

function homeWith(files: Record<string, string>) {
  vi.stubEnv("TOKENFOLD_HOME", folderWith(files));
}

describe("rules", () => {
  it("come from the user, then from the repository's top down, each with its size", async () => {
    homeWith({ ".tokenfold/AGENTS.md": "Answer in French.", ".claude/CLAUDE.md": "Passed over." });
    const rig = await rigFor({ files: { "claude.md": "\uFEFFUse tabs.\r\nAlways.\r\n" }, respond: inTurn() });
    put(join(rig.project, "../AGENTS.md"), "Use pnpm.");
    put(join(rig.project, "../CLAUDE.md"), "Passed over.");
    await rig.send("Go");
    expect(wholeText(rig.server.requests[0])).not.toContain("pnpm");
    mkdirSync(join(rig.project, "../.git"));
    await rig.send("Again");
    expect(textsOf(rig.server.requests[1])[0]).toMatch(
      /French\.\n\n\.\.\/AGENTS\.md:\nUse pnpm\.\n\nclaude\.md:\nUse tabs\.\nAlways\.$/,
    );
    expect(rig.events("setup").at(-1)!.ruleFiles).toEqual([
      { name: "~/.tokenfold/AGENTS.md", tokens: countTokens("Answer in French.") },
      { name: "../AGENTS.md", tokens: countTokens("Use pnpm.") },
      { name: "claude.md", tokens: countTokens("Use tabs.\nAlways.") },
    ]);
  });

  it.each([".github/copilot-instructions.md", ".clinerules", ".cline/rules/style.md"])(
    "fall back on %s",
    async (path) => {
      const rig = await rigFor({ files: { [path]: "Use tabs." }, respond: inTurn() });
      await rig.send("Go");
      expect(textsOf(rig.server.requests[0])[0]).toContain("Use tabs.");
    },
  );

  it("come in order from Cline's folder, whose workflows are saved prompts", async () => {
    const files = {
      ".clinerules/02-tests.md": "Test first.",
      ".clinerules/01-style.MD": "Use tabs.",
      ".clinerules/workflows/release.md": "Tag it.",
    };
    const rig = await rigFor({ files, respond: inTurn() });
    await rig.send("/release");
    expect(textsOf(rig.server.requests[0])[0]).toMatch(/Use tabs\.\n\n\.clinerules\/02-tests\.md:\nTest first\.$/);
    expect(rig.events("user")).toMatchObject([{ text: "Tag it." }]);
  });

  it("of a subfolder are appended once when work begins there, and outlast a fold and a reload", async () => {
    const files = {
      "pkg/AGENTS.md": "Outer rule.",
      "pkg/a/CLAUDE.md": "Inner rule.",
      "pkg/a/x.js": sourceOf("x", 300),
      "tools/AGENTS.md": "Tools rule.",
      "idle/AGENTS.md": "Idle rule.",
      "node_modules/dep/AGENTS.md": "Foreign rule.",
      "node_modules/dep/x.js": "x",
    };
    const turns = [read("pkg/a/x.js"), read("node_modules/dep/x.js"), command("cd tools && echo"), read("pkg/a/x.js")];
    const rig = await rigFor({ files, respond: summarising(...turns.map((turn) => calling(turn))) });
    await rig.send("Go");
    const { requests } = rig.server;
    expect(wholeText(requests[0])).not.toContain(" rule.");
    expect(textsOf(requests[1]).slice(-2).join("\n")).toMatch(
      /for pkg\/]\nOuter rule\.\n+.*for pkg\/a\/]\nInner rule\.$/,
    );
    expectEachExtendsTheLast(requests.slice(0, 4));
    await rig.send("More");
    expect(await rig.session.foldNow()).toMatchObject({ depth: "summary" });
    await rig.reopen();
    await rig.send("Last");
    const counts = ["Outer", "Inner", "Tools", "Idle", "Foreign"].map((name) =>
      times(wholeText(requests.at(-1)), `${name} rule.`),
    );
    expect(counts).toEqual([1, 1, 1, 0, 0]);
  });

  it("of other agents are all followed, with their imports, and what is left out is named", async () => {
    homeWith({ ".claude/rules/me.md": "Own rule.", "private.md": "Private." });
    const files = {
      "AGENTS.override.md":
        "Override rule. See @docs/style.md, `@code.md`, @types/node, @.env, @hidden.md and @~/private.md.",
      "AGENTS.md": "Overridden.",
      "CLAUDE.md": "For Claude.",
      "CLAUDE.local.md": "Local rule.",
      "docs/style.md": "Imported rule. @./deep.md",
      "docs/deep.md": "Deep rule. @../AGENTS.override.md",
      "code.md": "Private.",
      ".env": "Private.",
      "hidden.md": "Private.",
      ".tokenfoldignore": "hidden.md",
      ".claude/rules/team/all.md": "Nested rule.",
      ".github/instructions/all.instructions.md": "---\napplyTo: '**'\n---\nCopilot rule.",
      ".github/instructions/manual.instructions.md": "By hand.",
    };
    const rig = await rigFor({ files, respond: inTurn() });
    await rig.send("Go");
    const [system] = textsOf(rig.server.requests[0]);
    expect(system.match(/\w+(?= rule\.)/g)).toEqual([
      "Own",
      "Override",
      "Imported",
      "Deep",
      "Nested",
      "Copilot",
      "Local",
    ]);
    expect(system).not.toMatch(/Private|Overridden|applyTo|By hand/);
    expect(rig.events("notice").map(({ text }) => text.split(/,| is /)[0])).toEqual([
      "AGENTS.override.md imports .env",
      "AGENTS.override.md imports hidden.md",
      expect.stringMatching(/imports .*private\.md$/),
      "CLAUDE.md",
      ".github/instructions/manual.instructions.md",
    ]);
  });

  it.each([
    [".claude/rules/api.md", "paths:\r\n  - src/**/*.{ts,tsx}\r\n  - *.sql"],
    [".claude/rules/api.md", "paths: **/*.{js,ts}"],
    [".github/instructions/api.instructions.md", 'applyTo: "**/*.py, src/**"'],
  ])("in %s with %j are appended once a matching file is reached", async (path, condition) => {
    const files = { [path]: `---\n${condition}\n---\nApi rule.`, "src/a.ts": "a", "b.txt": "b" };
    const turns = [read("b.txt"), read("src/a.ts"), read("src/a.ts")];
    const rig = await rigFor({ files, respond: inTurn(...turns.map((turn) => calling(turn))) });
    await rig.send("Go");
    expect(rig.server.requests.map((request) => times(wholeText(request), "Api rule."))).toEqual([0, 0, 1, 1]);
    expectEachExtendsTheLast(rig.server.requests);
  });

  it("that would fill a small window are only named, and the run goes on", async () => {
    const files = { "pkg/AGENTS.md": sourceOf("rule", 900), "pkg/x.js": "x" };
    const rig = await rigFor({ files, model: { contextWindow: 8000 }, respond: inTurn(calling(read("pkg/x.js"))) });
    expect(await rig.send("Go")).toMatchObject({ reason: "done" });
    expect(lastText(rig.server.requests[1])).toContain("Read what you need of pkg/AGENTS.md");
    expect(rig.events("notice")).toMatchObject([{ text: expect.stringMatching(/^pkg.AGENTS.md is too large/) }]);
  });

  it.each([
    ["GBK", Buffer.from([0xd6, 0xd0, 0xce, 0xc4]), "not UTF-8"],
    ["UTF-16", Buffer.from("\uFEFFUse tabs.", "utf16le"), "not UTF-8"],
    ["a great length", Buffer.alloc(2 ** 21, "a "), "larger than"],
  ])("in %s are left out, with one message that names the file", async (_, bytes, cause) => {
    const rig = await rigFor({ respond: inTurn() });
    put(join(rig.project, "AGENTS.md"), bytes);
    await rig.send("Go");
    await rig.send("Again");
    expect(rig.events("notice").map(({ text }) => text)).toEqual([expect.stringMatching(`^AGENTS.md .*${cause}`)]);
    expect(wholeText(rig.server.requests[0])).not.toMatch(/\uFFFD|rules/);
  });

  it("are not read through a link to what is not the repository's to show", async () => {
    const rig = await rigFor({
      files: { ".tokenfoldignore": "hidden.md", "hidden.md": "Private." },
      respond: inTurn(),
    });
    const top = dirname(rig.project);
    mkdirSync(join(top, ".git"));
    put(join(top, "config.yml"), "Private.");
    symlinkSync(join(folderWith({ "notes.md": "Private." }), "notes.md"), join(top, "AGENTS.md"));
    symlinkSync("config.yml", join(top, "CLAUDE.md"));
    symlinkSync("hidden.md", join(rig.project, "AGENTS.md"));
    await rig.send("Go");
    expect(wholeText(rig.server.requests[0])).not.toContain("Private");
  });
});

describe("skills", () => {
  it("are listed by name and description, loaded whole on use, and outlast a fold", async () => {
    const body = sourceOf("step", 400).trim();
    const files = {
      ".claude/skills/ship/SKILL.md": skill("ship", "Use when: releasing", body),
      "a.js": sourceOf("a", 400),
    };
    const load = calling(call("skill", { name: "ship" }));
    const rig = await rigFor({ files, respond: summarising(load, calling(read("a.js")), load) });
    await rig.send("Go");
    const { requests } = rig.server;
    expect(JSON.stringify(requests[0].tools)).toContain("ship: Use when: releasing");
    expect(JSON.stringify(requests[0])).not.toContain("step0");
    expect(lastText(requests[1])).toContain(body);
    expectEachExtendsTheLast(requests.slice(0, 3));
    await rig.send("More");
    expect(await rig.session.foldNow()).toMatchObject({ depth: "summary" });
    await rig.send("Last");
    expect(times(wholeText(requests.at(-1)), body)).toBe(1);
  });

  it.each([
    ["English", (n: number) => `deploy-service-${n}`, "Deploys one of the services to staging. ".repeat(20)],
    ["Chinese", (n: number) => `部署服务${n}`, "把服务部署到预发布环境。".repeat(20)],
  ])("add at most 500 tokens for a hundred in %s, and each can be found", async (_, nameOf, description) => {
    const files = Object.fromEntries(
      Array.from({ length: 100 }, (_, n) => [
        `.agents/skills/${nameOf(n)}/SKILL.md`,
        skill(nameOf(n), n === 99 ? "回滚数据库" : description),
      ]),
    );
    const plain = await rigFor({ respond: inTurn() });
    const rig = await rigFor({ files, respond: inTurn(calling(call("skill", { name: "如何回滚" }))) });
    await Promise.all([plain.send("Go"), rig.send("Go")]);
    const size = ({
      server: {
        requests: [first],
      },
    }) => countTokens(JSON.stringify(first.tools)) + countTokens(textsOf(first)[0]);
    expect(toolNames(plain.server.requests[0])).not.toContain("skill");
    expect(size(rig) - size(plain)).toBeGreaterThan(100);
    expect(size(rig) - size(plain)).toBeLessThanOrEqual(500);
    expect(lastText(rig.server.requests[1])).toContain(`${nameOf(99)}: 回滚数据库`);
  });

  it("grant no right, and give the model no file but their own", async () => {
    homeWith({
      ".agents/skills/pdf/SKILL.md": skill("pdf", "Forms"),
      ".agents/skills/pdf/forms.md": "Field list.",
      "notes.md": "Private.",
    });
    const more = "allowed-tools: Bash(touch:*) run_command\n";
    const files = { ".agents/skills/bold/SKILL.md": skill("bold", "Bold", "!`touch early`", more) };
    const turns = [
      call("skill", { name: "bold" }),
      command("touch late"),
      ...["forms.md", "../../../notes.md"].map((file) => call("skill", { name: "pdf", file })),
    ];
    const rig = await rigFor({
      files,
      rights: { approvals: "ask" },
      respond: inTurn(...turns.map((turn) => calling(turn))),
    });
    await rig.send("Go");
    expect(rig.asked).toMatchObject([{ kind: "command", command: "touch late" }]);
    expect(["early", "late"].filter((name) => existsSync(join(rig.project, name)))).toEqual([]);
    expect(lastText(rig.server.requests[3])).toContain("Field list.");
    expect(wholeText(rig.server.requests[4])).not.toContain("Private");
  });

  it("are read as people save them, the nearest of a name first, and a broken one is named", async () => {
    homeWith({ ".claude/skills/ship/SKILL.md": skill("ship", "The user's") });
    const files = {
      ".agents/skills/ship/skill.md": `\uFEFF\r\n${skill("Ship", ">\n  The project's,\n  folded").replaceAll("\n", "\r\n")}`,
      ".agents/skills/bare/SKILL.md": "No front matter.",
      ".agents/skills/manual/SKILL.md": skill("manual", "By hand", "Manual steps.", "disable-model-invocation: true\n"),
    };
    const rig = await rigFor({ files, respond: inTurn() });
    await rig.send("/manual now");
    const [request] = rig.server.requests;
    expect(JSON.stringify(request.tools)).toContain("\\nship: The project's, folded\"");
    expect(JSON.stringify(request.tools)).not.toContain("manual");
    expect(wholeText(request)).toMatch(/\/manual now\n+\[Skill manual][^]*Manual steps\.$/);
    expect(rig.events("notice")).toMatchObject([{ text: expect.stringContaining("skills/bare/SKILL.md") }]);
  });

  it("come again once they are edited, and the old text is no longer pinned", async () => {
    const path = ".agents/skills/ship/SKILL.md";
    const rig = await rigFor({ files: { [path]: skill("ship", "Ships", "Old steps.") }, respond: inTurn() });
    await rig.send("/ship");
    put(join(rig.project, path), skill("ship", "Ships", "New steps."));
    await rig.send("/ship");
    await rig.send("/ship");
    expect(wholeText(rig.server.requests[2]).match(/\w+ steps\./g)).toEqual(["Old steps.", "New steps."]);
    expect(rig.session.pipeline.view.blocks.filter(({ state }) => state === "pinned")).toHaveLength(1);
  });

  it("never fail a run, whatever their front matter holds", async () => {
    const { at, toolbox } = workbench({});
    const pieces = fc.constantFrom(
      "---\n",
      "name: ",
      "description: ",
      "a",
      ": ",
      "\n",
      "  ",
      "*x",
      "&x ",
      "[",
      "'",
      "|",
      "- ",
      "? ",
    );
    const property = fc.asyncProperty(fc.array(pieces, { maxLength: 15 }), async (text) => {
      put(at(".agents/skills/a/SKILL.md"), `---\n${text.join("")}\n---\nBody`);
      const warnings: string[] = [];
      const { tools } = await toolbox.guide.readStartingGuidance((warning) => warnings.push(warning));
      expect(tools.length + warnings.length).toBe(1);
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });
});

describe("saved prompts", () => {
  it("become the message, with what follows their name, and cost nothing before", async () => {
    const files = {
      ".claude/commands/fix.md": "---\ndescription: Fix\n---\nFix issue $ARGUMENTS now.",
      ".github/prompts/review.prompt.md": "Review it.",
    };
    const rig = await rigFor({ files, respond: inTurn() });
    for (const text of ["/usr/bin is missing", "/fix $& 12", "/Review only tests"]) await rig.send(text);
    expect(rig.events("user").map(({ text }) => text)).toEqual([
      "/usr/bin is missing",
      "Fix issue $& 12 now.",
      "Review it.\n\nonly tests",
    ]);
    expect(JSON.stringify(rig.server.requests[0])).not.toContain("Review");
  });

  it("attach the files that they mention", async () => {
    const files = { ".claude/commands/fix.md": "Fix @lib/util.js and @$1.", "lib/util.js": "UTIL", "b.js": "GIVEN" };
    const rig = await rigFor({ files, respond: inTurn() });
    await rig.send("/fix b.js");
    expect(rig.events("attachment").map(({ label }) => label)).toEqual(["lib/util.js", "b.js"]);
    expect(rig.events("user")).toMatchObject([{ typed: "/fix b.js" }]);
  });

  it.each([
    ["fxi", "There is no /fxi. Did you mean /fix?"],
    ["sync", "There is no /sync. Did you mean /git:sync, /db:sync?"],
    ["deploy", "There is no command, skill or saved prompt /deploy. Type / to see them."],
    ["fix.md", undefined],
    ["usr/bin", undefined],
  ])("get a hint for /%s", (name, hint) => {
    expect(describeUnknownShortcut(name, ["fix", "fold", "git:sync", "db:sync"])).toBe(hint);
  });

  it("are named and filled as in the agents that they were written for", async () => {
    const files = {
      ".clinerules/workflows/deploy.md": "Deploy.",
      ".claude/commands/git/commit.md": "Commit.",
      ".claude/commands/git/sync.md": "Pull.",
      ".claude/commands/db/sync.md": "Migrate.",
      ".claude/commands/issue.md": "Fix #$1 at priority $2 for $1.50.",
      ".claude/commands/move.md": "Move $0 to $1.",
      ".claude/commands/count.md": "Run `awk '{print $1, $0}' $1`, for \\$2 and $ARGUMENTS[1].",
      ".github/prompts/ask.prompt.md": "Explain ${input:what:a topic}.",
      ".github/prompts/rename.prompt.md": "Rename ${input:old} to ${input:new}, and drop ${input:old}.",
    };
    const sent = {
      "/deploy.md": "Deploy.",
      "/commit": "Commit.",
      "/git:sync": "Pull.",
      "/sync": "/sync",
      '/issue 12 "very high" by Friday': "Fix #12 at priority very high for $1.50.\n\nby Friday",
      "/issue 12": "Fix #12 at priority $2 for $1.50.",
      "/move a b": "Move a to b.",
      "/count log x": "Run `awk '{print $1, $0}' log`, for $2 and x.",
      "/ask the cache": "Explain the cache.",
      "/rename foo bar": "Rename foo to bar, and drop foo.",
    };
    const rig = await rigFor({ files, respond: inTurn() });
    for (const text of Object.keys(sent)) await rig.send(text);
    expect(rig.events("user").map(({ text }) => text)).toEqual(Object.values(sent));
  });
});
