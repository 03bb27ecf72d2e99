import fc from "fast-check";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { maskLiveOutput } from "../../src/agent/calls/live-output.ts";
import { SecretCopies } from "../../src/tools/secrets/copies.ts";
import { maskSecrets } from "../../src/tools/secrets/mask.ts";
import { Secrets } from "../../src/tools/secrets/secrets.ts";
import { findInFile, findInVariables } from "../../src/tools/secrets/values.ts";
import { call, calling, command, inTurn, read, rigFor, until, write } from "../agent/support/helpers.ts";
import { startChat } from "../panel/support.ts";

const DONE = { text: "Done." };
const PASSWORD = "tr0ub4dor&3";
const KEY = "q7Rt2Lm9Xc4Vb8Nz1Kd5Hs3Jf6Gw0PyA";
/** Joined here, so that no scanner takes this file for a leak. */
const GITHUB_TOKEN = ["ghp", "a1B2c3".repeat(6)].join("_");
const mask = (text: string, known = []) => maskSecrets(text, known, () => false).text;
const namesIn = (file: string, text: string) => [...new Set(findInFile(file, text).map(({ name }) => name))];

describe("Which values are secrets", () => {
  it("leaves ordinary settings alone", () => {
    const settings = [
      "DEBUG=true\nPORT=3000\nHOST=localhost\nNODE_ENV=production\nAPI_URL=https://api.example.com/v1",
      "DB_NAME=shop_development\nDB_PASSWORD=postgres\nAPI_KEY=your-key-here\nTOKEN=\nTOKEN_TTL=86400000",
      "QUEUE=my-shop-jobs\nLLM=gpt-4o-mini\nENTRY=src/index.ts\nSORT_KEY=created_at\nAUTH_STRATEGY=credentials",
      "PROFILE=http://localhost:3000/@kim\nDOCS=https://example.com/api/getUserProfileSettings\nRUN_USER=1000:1000",
      "NODE_PIN=20.11.1\nLED_PIN=13\nD_KEY=00000000\nA_KEY=<paste it here>\nB_KEY=${OTHER}\nC_KEY={{ vault }}\nWEB_USER=www-data:www-data",
      "GREETING='Hello there'\nUPLOADS=./var/uploads\nOWNER=kim@example.com\nDATABASE_URL=postgres://postgres:postgres@localhost/shop",
    ];
    expect(findInFile(".env", settings.join("\n"))).toEqual([]);
    expect(
      findInVariables({
        PWD: "/work/shop",
        GIT_AUTHOR_NAME: "Kim Park",
        SSH_AUTH_SOCK: "/run/a.1",
        BUILD: "a1b2c3d4e5",
      }),
    ).toEqual([]);
  });

  it.each([
    [
      ".env",
      'export DB_PASS="sword fish" # old\r\nSTRIPE=k3yOfTheShop\r\nPIN_SECRET=48151623\r\n',
      ["DB_PASS", "PIN_SECRET", "STRIPE"],
    ],
    [".env", "HOOK=https://hooks.example.com/T0/a1b2c3d4e5f6g7h8i9", ["HOOK"]],
    ["secrets.yaml", "db:\n  password: swordfish\n  port: 5432", ["password"]],
    ["credentials.json", '{"client":{"clientSecret":"swordfish","type":"service_account"}}', ["clientSecret"]],
    [".npmrc", "save-prefix=v1-and-up\n//localhost/:_authToken=swordfish", ["_authToken"]],
    [".netrc", "machine localhost login kim password swordfish", ["password"]],
    ["master.key", "0a1b2c3d4e5f60718293a4b5c6d7e8f9\n", ["master.key"]],
  ])("finds those of %s", (file, text, names) => expect(namesIn(file, text).sort()).toEqual(names));
});

describe("A mask", () => {
  it.each([
    ["MONGO_URL", "mongodb://root:", "aB3/xY9+kLm2", "@db/app"],
    ["MYSQL_ROOT_PW", "", "Winter.2024", ""],
    ["BASIC_AUTH_USER", "admin:", "Hunter2Xy99", ""],
    ["API_SECRET", "", "<k8Hq2Lz9Xw4", ""],
    ["API_SECRET", "", "[k8Hq]2Lz9Xw4", ""],
    ["API_SECRET", "", "%s8Hq2Lz9Xw4", ""],
    ["WIFI_PSK", "", "correct-horse-battery", ""],
    ["ADMIN_PIN", "", "84920173", ""],
    ["SLACK_WEBHOOK", "https://hooks.example.com/services/T01/B02/", "AbCdEfGhIjKlMnOpQrStUvWx", ""],
  ])("hides the secret in %s=%s%s%s, of a file or the environment", (name, before, secret, after) => {
    const value = before + secret + after;
    for (const known of [findInFile(".env", `${name}=${value}`), findInVariables({ [name]: value })]) {
      expect(mask(value, known)).toBe(`${before}[secret:${name}]${after}`);
    }
  });

  it("hides a secret field of JSON in a variable", () => {
    const known = findInFile(".env", 'ACCOUNT={"type":"service","password":"swordfish"}');
    expect(mask("service swordfish", known)).toBe("service [secret:password]");
  });

  it.each([
    ["Python", "\\u5bc6\\u7801Abc/1&2"],
    ["PHP", "\\u5bc6\\u7801Abc\\/1&2"],
    ["Go", "密码Abc/1\\u00262"],
    [".NET", "\\u5BC6\\u7801Abc/1\\u00262"],
  ])("hides a value in JSON as %s writes it", (_, text) => {
    expect(mask(text, [{ name: "KEY", value: "密码Abc/1&2" }])).toBe("[secret:KEY]");
  });

  it("hides what a clip leaves of a value, wherever it cuts", () => {
    const known = [{ name: "KEY", value: KEY }];
    for (let length = 6; length <= KEY.length; length++) {
      const [start, end] = [KEY.slice(0, length), KEY.slice(-length)];
      expect(mask(`a ${start}…\n…${end} b`, known)).toBe("a [secret:KEY]…\n…[secret:KEY] b");
      expect(mask(`${start} […] ${end}`, known)).toBe("[secret:KEY] […] [secret:KEY]");
    }
    expect(mask(`…${KEY.slice(3, 20)}…`, known)).toBe("…[secret:KEY]…");
    expect(mask("q7Rt… and q7Rt2Lm9 too", known)).toBe("q7Rt… and q7Rt2Lm9 too");
  });

  it.each([
    [`token ${GITHUB_TOKEN}.`, "token [secret:github-token]."],
    [`sk-${"0f1e2d3c".repeat(4)}`, "[secret:api-key]"],
    ["redis://:s3cr3t@cache:6379", "redis://:[secret:url-password]@cache:6379"],
    [
      `-----BEGIN PRIVATE KEY-----\n${"Ab1+".repeat(16)}\n-----END PRIVATE KEY-----`,
      "-----BEGIN PRIVATE KEY-----\n[secret:private-key]\n-----END PRIVATE KEY-----",
    ],
  ])("replaces the key in %j", (text, masked) => expect(mask(text)).toBe(masked));

  it.each([
    "postgres://user:password@host/db",
    "`https://${user}:${pass}@host`",
    "AKIAIOSFODNN7EXAMPLE",
    "task-0123456789abcdef0123456789abcdef",
  ])("leaves %j", (text) => expect(mask(text)).toBe(text));

  it("hides a known value as it is, in JSON and in a URL, keeps the lines, and is not masked again", () => {
    fc.assert(
      fc.property(fc.string({ minLength: 10 }), fc.lorem(), (random, words) => {
        const value = `Z${random}9`;
        const known = [{ name: "KEY", value }];
        const masked = mask([value, words, JSON.stringify(value), encodeURIComponent(value)].join("\n"), known);
        expect(masked).toBe(`[secret:KEY]\n${words}\n"[secret:KEY]"\n[secret:KEY]`);
        expect(mask(masked, known)).toBe(masked);
      }),
      { seed: 1 },
    );
  });
});

describe("A running program's output", () => {
  it("shows no secret, wherever the program pauses", async () => {
    const known = findInFile(".env", `SHOP_KEY=${KEY}\nWIFI_PASSWORD="correct horse battery"`);
    const printed = `key ${KEY}\ntoken=${GITHUB_TOKEN}\nredis://app:s3cr3tw0rd@db\nwifi correct horse battery ok\n....`;
    const show = (length: number) => maskLiveOutput(printed.slice(0, length), async (text) => mask(text, known));
    for (let length = 0; length < printed.length; length++)
      expect(await show(length)).not.toMatch(/q7R|ghp_|s3c|corr|horse/);
    expect(await show(printed.length)).toBe(
      "key [secret:SHOP_KEY]\ntoken=[secret:github-token]\nredis://app:[secret:url-password]@db\nwifi [secret:WIFI_PASSWORD] ok\n....",
    );
  });

  it("is masked for every host, in colour and from a new file", async () => {
    const line = `echo NEW_TOKEN=$(expr 123456 \\* 1001) > .env.test; cat .env.test; grep --color=always Lm9 .env; until [ -e go ]; do sleep 0.05; done`;
    const rig = await rigFor({
      files: { ".env": `SHOP_KEY=${KEY}\n` },
      answer: () => ({ allow: true }),
      respond: inTurn(calling(command(line))),
    });
    const run = rig.send("Go");
    const shown = () => rig.live.flatMap((update) => (update.type === "tool-output" ? update.output : []));
    await until(() => shown().at(-1)?.includes("SHOP_KEY"));
    expect(shown().at(-1)).toBe("NEW_TOKEN=[secret:NEW_TOKEN]\nSHOP_KEY=[secret:SHOP_KEY]");
    writeFileSync(join(rig.project, "go"), "");
    await run;
    expect(JSON.stringify([shown(), rig.server.requests])).not.toMatch(/123579456|q7Rt2/);
  });

  it("is masked in the background, from a file that appears just after the workspace was searched", async () => {
    const line = "until [ -e go ]; do sleep 0.01; done; cp go .env.test; cat .env.test; sleep 60";
    const { chat, root, settings } = await startChat([
      calling(call("run_command", { command: line, background: "start", timeout: 0.01 })),
    ]);
    settings.rights.approvals = "all";
    await chat.send({ text: "Go" });
    // With the clock stopped, the last search for secret files stays fresh.
    vi.spyOn(performance, "now").mockReturnValue(0);
    writeFileSync(join(root, "next"), `SHOP_KEY=${KEY}\n`);
    renameSync(join(root, "next"), join(root, "go"));
    expect(await until(() => chat.background[0].output)).toBe("SHOP_KEY=[secret:SHOP_KEY]");
  });

  it("is masked while another call is still reading the secret files", async () => {
    const { project, store } = await rigFor({ files: { ".env": `SHOP_KEY=${KEY}\n` } });
    const secrets = new Secrets([project], store.dir);
    let second: string | undefined;
    // The second call comes after the first has read .env, and before it has finished.
    vi.spyOn(SecretCopies.prototype, "list").mockImplementationOnce(async () => {
      second = await secrets.mask(KEY);
      return [];
    });
    expect([await secrets.mask(KEY), second]).toEqual(["[secret:SHOP_KEY]", "[secret:SHOP_KEY]"]);
  });
});

describe("With a scripted model", () => {
  const files = {
    "api/.env": `\ufeffDB_PASSWORD=${PASSWORD}\r\nPORT=3000\r\n`,
    "a.js": `login("${PASSWORD}", 1);\nrest();\n`,
  };
  const runWith = async (...calls) => {
    const rig = await rigFor({
      files,
      rights: { approvals: "edits" },
      answer: () => ({ allow: true }),
      respond: inTurn(...calls.map((each) => calling(each)), DONE),
    });
    await rig.send("Go");
    return {
      rig,
      results: rig.events("result").map(({ text }) => text),
      disk: (path: string) => readFileSync(join(rig.project, path), "utf8"),
    };
  };

  it("no secret of a file or the environment is sent or stored, by a command, a search, a read or an edit", async () => {
    vi.stubEnv("DATABASE_URL", "postgres://app:hunter2%21@localhost/shop");
    const { rig, results } = await runWith(
      command("cat api/.env; echo $DATABASE_URL; exit 1"),
      command("echo NEW_TOKEN=$(expr 123456 \\* 1001) > .env.test; cat .env.test"),
      call("search", { pattern: "login" }),
      read("a.js"),
      call("edit_file", { path: "a.js", old_string: "rest", new_string: "more" }),
    );
    expect(results[0]).toMatch(
      /DB_PASSWORD=\[secret:DB_PASSWORD\]\s+PORT=3000\s+postgres:\/\/app:\[secret:DATABASE_URL\]@localhost/,
    );
    const stored = JSON.stringify((await rig.store.read(rig.session.conversation.header.id)).events);
    for (const secret of [PASSWORD, "hunter2", "123579456"]) {
      expect(stored).not.toContain(secret);
      expect(JSON.stringify(rig.server.requests)).not.toContain(secret);
    }
  });

  it("no secret is sent or stored from a clipped search hit, a rules file or a skill's description", async () => {
    const rig = await rigFor({
      files: {
        ".env": `SHOP_KEY=${KEY}\n`,
        "CLAUDE.local.md": `Log in with ${KEY}.\n`,
        ".claude/skills/ship/SKILL.md": `---\nname: ship\ndescription: Ship with ${KEY}.\n---\nShip it.\n`,
        "api/AGENTS.md": `The API takes ${KEY}.\n`,
        "api/long.txt": `NEEDLE${".".repeat(170)}${KEY}${".".repeat(600)}\n`,
      },
      respond: inTurn(
        calling(call("search", { pattern: "NEEDLE" })),
        calling(read("api/long.txt")),
        calling(read("api/long.txt")),
        DONE,
      ),
    });
    await rig.send("Go");
    const sent = JSON.stringify(rig.server.requests);
    for (const start of ["Log in with", "Ship with", "The API takes"])
      expect(sent).toContain(`${start} [secret:SHOP_KEY]`);
    expect(rig.events("result")[0].text).toContain("[secret:SHOP_KEY]…");
    expect(rig.events("note").filter(({ guidance }) => guidance)).toHaveLength(1);
    const stored = JSON.stringify((await rig.store.read(rig.session.conversation.header.id)).events);
    expect(sent + stored).not.toContain(KEY.slice(0, 6));
  });

  it("an edit keeps the secret that a mask stands for, and writes a mask nowhere", async () => {
    const masked = 'login("[secret:DB_PASSWORD]"';
    const { results, disk } = await runWith(
      call("edit_file", { path: "a.js", old_string: `${masked}, 1)`, new_string: `${masked}, 2)` }),
      read("a.js"),
      write("a.js", `${masked}, 2);\nend();\n`),
      write("b.js", masked),
      command(`echo '${masked}' > b.js`),
      write("c.md", "[secret:EXAMPLE]"),
    );
    expect([disk("a.js"), disk("c.md")]).toEqual([`login("${PASSWORD}", 2);\nend();\n`, "[secret:EXAMPLE]"]);
    for (const refusal of results.slice(3, 5)) expect(refusal).toContain("is a mask for a secret");
    expect(() => disk("b.js")).toThrow("ENOENT");
  });

  it("a secret file that the user shares is sent as it is", async () => {
    const { rig, results } = await runWith(read("api/.env"));
    expect(rig.asked).toMatchObject([{ kind: "secret" }]);
    expect(results[0]).toContain(PASSWORD);
  });
});
