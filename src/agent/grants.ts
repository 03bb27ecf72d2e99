// What the user has allowed "always". It is kept in their store, a file for each scope, and never in a repository.
import { hash } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { writeWhole } from "../conversation/store/private-files.ts";
import { findPathWithin, resolveSymlinks } from "../files/real-path.ts";
import { GRANTS_ENDING } from "../files/special-files.ts";
import { parseJson } from "../json.ts";
import { type Approval, GRANT_SCOPES, type GrantScope, listOfferedScopes, type Verdict } from "./calls/approval.ts";
import type { Rights } from "./settings.ts";

const entrySchema = z.object({ kind: z.enum(["command", "mcp", "web", "edits", "sandbox"]), rule: z.string() });
const fileSchema = z.array(entrySchema);

/** `rule` is as in the matching setting, such as `pytest *` or `server/tool`. It is empty for edits and the sandbox. */
export type Grant = z.infer<typeof entrySchema> & { scope: GrantScope };

/** Grants stay in memory if the store is inside the project, where a repository could ship its own grant files. */
const inMemory = new Map<string, string>();

/** The grants that hold in one conversation. They are read at each use, so other windows see a change at once. */
export class Grants {
  readonly #paths: Record<GrantScope, string | undefined>;
  readonly #isStored: boolean;

  /** Without a conversation, there are only the grants of the project and those that hold everywhere. */
  constructor(storeDir: string, project: string, conversation?: string) {
    const [store, folder] = [resolveSymlinks(storeDir), resolveSymlinks(project)];
    const name = hash("sha256", folder).slice(0, 32);
    this.#paths = {
      // The store deletes this file with the conversation's log.
      conversation: conversation && join(storeDir, "conversations", conversation + GRANTS_ENDING),
      project: join(storeDir, "grants", name + GRANTS_ENDING),
      everywhere: join(storeDir, "grants", `everywhere${GRANTS_ENDING}`),
    };
    this.#isStored =
      findPathWithin(folder, store) === undefined || findPathWithin(folder, resolveSymlinks(homedir())) !== undefined;
  }

  list(): Grant[] {
    return GRANT_SCOPES.flatMap((scope) => this.#read(scope));
  }

  add(grant: Grant): void {
    this.#write(grant.scope, [...this.#readOthers(grant), grant]);
  }

  revoke(grant: Grant): void {
    this.#write(grant.scope, this.#readOthers(grant));
  }

  /** Stores the grants that follow from an "always" answer. Any other answer changes nothing. */
  learn(approval: Approval, verdict: Verdict): void {
    if (!verdict.allow || !verdict.always || !listOfferedScopes(approval).includes(verdict.always)) return;
    const scope = verdict.always;
    if (approval.kind === "edit") this.add({ scope, kind: "edits", rule: "" });
    if (approval.kind === "mcp") this.add({ scope, kind: "mcp", rule: `${approval.server}/${approval.tool}` });
    if (approval.kind === "web") this.add({ scope, kind: "web", rule: approval.host });
    if (approval.kind !== "command") return;
    const rules = (verdict.rules ?? approval.rules).map((rule) => rule.trim());
    for (const rule of rules) if (rule !== "") this.add({ scope, kind: "command", rule });
  }

  /** The rights of the user's settings, with the grants added. */
  extend(rights: Rights): Rights {
    const grants = this.list();
    const listRules = (kind: Grant["kind"]): string[] =>
      grants.flatMap((each) => (each.kind === kind ? each.rule : []));
    return {
      ...rights,
      approvals: rights.approvals === "ask" && listRules("edits").length > 0 ? "edits" : rights.approvals,
      sandbox: listRules("sandbox").length > 0 || rights.sandbox,
      allowCommands: [...rights.allowCommands, ...listRules("command")],
      allowMcpTools: [...rights.allowMcpTools, ...listRules("mcp")],
      webHosts: [...rights.webHosts, ...listRules("web")],
    };
  }

  #readOthers({ scope, kind, rule }: Grant): Grant[] {
    return this.#read(scope).filter((other) => other.kind !== kind || other.rule !== rule);
  }

  /** A damaged file grants nothing, so the user is asked again. */
  #read(scope: GrantScope): Grant[] {
    const path = this.#paths[scope];
    if (path === undefined) return [];
    const text = !this.#isStored ? inMemory.get(path) : existsSync(path) ? readFileSync(path, "utf8") : undefined;
    if (text === undefined) return [];
    const entries = fileSchema.safeParse(parseJson(text.trim())).data ?? [];
    return entries.map((entry) => ({ ...entry, scope }));
  }

  #write(scope: GrantScope, grants: Grant[]): void {
    const path = this.#paths[scope];
    if (path === undefined) throw new RangeError("There is no conversation to keep this grant for.");
    const text = JSON.stringify(grants, ["kind", "rule"], 2);
    if (!this.#isStored) inMemory.set(path, text);
    else if (grants.length === 0) rmSync(path, { force: true });
    else writeWhole(path, text);
  }
}
