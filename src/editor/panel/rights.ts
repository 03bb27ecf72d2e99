import { Grants } from "../../agent/grants.ts";
import type { Rights } from "../../agent/settings.ts";
import type { ListedRight, RightsView } from "../../protocol.ts";
import type { Services } from "../services.ts";

const ACCEPT_EDITS = { kind: "edits", rule: "", scope: "conversation" } as const;
const RULE_SETTINGS = { command: "allowCommands", mcp: "allowMcpTools", web: "webHosts" } as const;

/** The rights of the conversation that a page shows, or of the one that its next message will start. */
export class PanelRights {
  readonly #services: Services;
  readonly #findHeader: () => { id: string; project: string } | undefined;
  /** The user chose to accept edits before a conversation existed. `carryOver` grants that to the next one. */
  #acceptsEditsNext = false;
  readonly #onChange: () => void;
  /** The sandbox is tested each time that it is turned on. */
  #sandboxCheck?: { problem?: string };

  constructor(services: Services, findHeader: () => { id: string; project: string } | undefined, onChange: () => void) {
    this.#onChange = onChange;
    this.#services = services;
    this.#findHeader = findHeader;
  }

  describe(): RightsView {
    const rights = this.#services.rights();
    const grants = this.#openGrants();
    const pending = this.#acceptsEditsNext && !this.#findHeader() ? [ACCEPT_EDITS] : [];
    const allowed = [...pending, ...(grants?.list() ?? []), ...listRightsFromSettings(rights)];
    const edits = allowed.filter(({ kind }) => kind === "edits");
    const sandbox = grants?.extend(rights).sandbox ?? rights.sandbox ?? false;
    return {
      approvals: rights.approvals === "ask" && edits.length > 0 ? "edits" : rights.approvals,
      areEditsAllowedElsewhere: edits.some(({ scope }) => scope !== "conversation"),
      sandbox,
      sandboxProblem: this.#findSandboxProblem(sandbox),
      allowed,
      deniedCommands: rights.denyCommands,
    };
  }

  acceptEdits(isOn: boolean): void {
    if (!this.#findHeader()) this.#acceptsEditsNext = isOn;
    else if (isOn) this.#openGrants()?.add(ACCEPT_EDITS);
    else this.#openGrants()?.revoke(ACCEPT_EDITS);
    this.#onChange();
  }

  /** Call it before a new conversation is shown. */
  carryOver({ id, project }: { id: string; project: string }): void {
    if (this.#acceptsEditsNext && !this.#findHeader())
      new Grants(this.#services.store.dir, project, id).add(ACCEPT_EDITS);
    this.#acceptsEditsNext = false;
  }

  async revoke({ kind, rule, scope }: ListedRight): Promise<void> {
    const services = this.#services;
    if (kind === "edits" && scope === "conversation") this.acceptEdits(false);
    else if (scope !== "settings") this.#openGrants()?.revoke({ kind, rule, scope });
    else if (kind === "edits") await services.writeRight("approvals", "ask");
    else if (kind !== "sandbox") {
      const others = services.rights()[RULE_SETTINGS[kind]]?.filter((other) => other !== rule);
      await services.writeRight(RULE_SETTINGS[kind], others ?? []);
    }
    this.#onChange();
  }

  #findSandboxProblem(isOn: boolean): string | undefined {
    if (!isOn) this.#sandboxCheck = undefined;
    else if (!this.#sandboxCheck) {
      this.#sandboxCheck = {};
      void this.#services.findSandboxProblem().then((problem) => {
        this.#sandboxCheck &&= { problem };
        this.#onChange();
      });
    }
    return this.#sandboxCheck?.problem;
  }

  #openGrants(): Grants | undefined {
    const { id, project = this.#services.roots()[0] } = this.#findHeader() ?? {};
    return project === undefined ? undefined : new Grants(this.#services.store.dir, project, id);
  }
}

function listRightsFromSettings(rights: Rights): ListedRight[] {
  const kinds = Object.keys(RULE_SETTINGS) as (keyof typeof RULE_SETTINGS)[];
  const rules = kinds.flatMap((kind) => (rights[RULE_SETTINGS[kind]] ?? []).map((rule) => ({ kind, rule })));
  const edits = rights.approvals === "ask" ? [] : [{ kind: "edits", rule: "" } as const];
  return [...edits, ...rules].map((right) => ({ ...right, scope: "settings" }));
}
