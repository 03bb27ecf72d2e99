import * as l10n from "@vscode/l10n";
import type { Approval, CommandQuestion } from "../../agent/calls/approval.ts";
import { type ToolContext, ToolError } from "../../agent/calls/tool.ts";
import type { Rights } from "../../agent/settings.ts";
import { clip } from "../../text.ts";
import { findLoss } from "../../shell/losses.ts";
import { findDialect, parseScript } from "../../shell/parse.ts";
import { onlyReads } from "../../shell/readers.ts";
import type { Workspace } from "../files/workspace.ts";
import { refusal } from "../refusal.ts";
import type { CommandInFolder } from "./background.ts";
import { type LineVerdict, judgeLine, type ApprovalReason, type ParsedLine } from "./rules/allow.ts";
import { type Denial, findDenial } from "./rules/deny.ts";
import { OperandJudge } from "./rules/operands.ts";
import type { Shell } from "./shell.ts";

const PART_WIDTH = 120;

export interface RightsSource {
  rights: () => Rights;
}

export interface CommandRequest {
  named: CommandInFolder;
  /** The absolute path of where it will run. */
  folder: string;
  shell: Shell;
}

/**
 * What lets a command start without approval, unless a deny rule applies: the approvals setting `all`, running in the
 * sandbox, or `rules` (it matches an allow rule or only reads). With `none`, the user is always asked.
 */
export type PermissionBasis = "all" | "sandbox" | "rules" | "none";

/** Gives further content for a command's approval card. It is called only if the user is asked. */
export type CardExtras = () => Promise<Pick<CommandQuestion, "notes" | "sandbox">>;

/** Why a command needs approval, worded for the model and for the user. */
interface ReasonToAsk {
  forModel: string;
  forUser: string;
}

/** Decides whether one command line may run, and asks the user where the rights leave that open. */
export class CommandPermission {
  readonly #request: CommandRequest;
  readonly #workspace: Workspace;
  readonly #rightsSource: RightsSource;
  readonly #parsed: ParsedLine;
  readonly #possibleDenial?: ReasonToAsk;

  /** Throws where a deny rule surely covers the command. */
  constructor(request: CommandRequest, workspace: Workspace, source: RightsSource) {
    const line = request.named.command;
    const dialect = findDialect(request.shell.name);
    this.#request = request;
    this.#workspace = workspace;
    this.#rightsSource = source;
    this.#parsed = { line, dialect, script: parseScript(line, dialect, { SCRATCH: workspace.scratch, "?": "0" }) };
    const denial = findDenial(line, source.rights().denyCommands, dialect);
    this.#possibleDenial = denial && describeDenial(denial);
  }

  get line(): string {
    return this.#parsed.line;
  }

  /** Whether the command's words show that it changes no file, so that it needs no checkpoint. */
  get changesNothing(): boolean {
    return onlyReads(this.#parsed.script, this.#parsed.dialect);
  }

  /** Whether it provably only reads, and only what the file tools may read. */
  async isHarmless(): Promise<boolean> {
    const allowance = await this.#judge([]);
    return !this.#possibleDenial && allowance.isAllowed && allowance.onlyReads;
  }

  /** Asks the user unless `basis` covers the command. Throws if the user refuses. */
  async require(
    basis: PermissionBasis,
    context: ToolContext,
    extras?: CardExtras,
  ): Promise<{ choseSandbox?: boolean }> {
    const allowance = this.#possibleDenial ? undefined : await this.#applyBasis(basis);
    if (allowance?.isAllowed) return {};
    const concern = this.#possibleDenial ?? (allowance?.obstacle && describeObstacle(allowance.obstacle));
    const rules = allowance?.rules ?? [];
    const card = await extras?.();
    const notes = [...(card?.notes ?? []), ...(concern ? [concern.forUser] : [])];
    const approval: Approval = {
      kind: "command",
      ...this.#request.named,
      rules,
      ...card,
      ...(notes.length > 0 && { notes }),
    };
    const verdict = await context.ask(approval);
    if (!verdict.allow) throw refusal(`this command${concern ? `, where ${concern.forModel}` : ""}`, verdict.reason);
    return { choseSandbox: verdict.sandbox === true && card?.sandbox === "offered" };
  }

  async #applyBasis(basis: PermissionBasis): Promise<LineVerdict> {
    if (basis === "none") return { isAllowed: false, rules: [] };
    if (basis === "rules") return this.#judge(this.#rightsSource.rights().allowCommands);
    const { line, dialect } = this.#parsed;
    const loss = basis === "sandbox" ? findLoss(line, dialect) : undefined;
    const operands = new OperandJudge(this.#workspace, dialect, this.#request.folder, basis);
    const obstacle: ApprovalReason | undefined =
      loss === undefined ? await operands.findGitLeak(line) : { kind: "loss", name: loss };
    return obstacle ? { isAllowed: false, rules: [], obstacle } : { isAllowed: true, onlyReads: false };
  }

  #judge(rules: string[]): Promise<LineVerdict> {
    const operands = new OperandJudge(this.#workspace, this.#parsed.dialect, this.#request.folder, "rules");
    return judgeLine(this.#parsed, rules, operands);
  }
}

/** Explains a possible denial. Throws for a certain one. */
function describeDenial({ rule, certainty, part: whole }: Denial): ReasonToAsk {
  const part = clip(whole, PART_WIDTH);
  if (certainty === "certain") {
    const text = l10n.t("“{0}” falls under your deny rule “{1}”.", part, rule);
    const message = `Refused: \`${part}\` falls under the user's deny rule "${rule}". Do not work around it.`;
    throw new ToolError(message, "denied", { text });
  }
  return {
    forModel: `\`${part}\` may fall under the deny rule "${rule}"`,
    forUser: l10n.t("“{0}” may fall under your deny rule “{1}”.", part, rule),
  };
}

function describeObstacle({ kind, name: whole }: ApprovalReason): ReasonToAsk {
  const name = clip(whole, PART_WIDTH);
  if (kind === "loss") {
    return {
      forModel: `\`${name}\` may destroy work that no checkpoint holds`,
      forUser: l10n.t("“{0}” may destroy work that no checkpoint holds.", name),
    };
  }
  if (kind === "program") {
    return {
      forModel: `it would run a program of the repository's (${name})`,
      forUser: l10n.t("It would run a program that this repository supplies ({0}).", name),
    };
  }
  return {
    forModel: `it may reach ${name} (secret, ignored or outside the workspace), which you can leave out`,
    forUser: l10n.t("It may reach {0}, which is secret, ignored or outside the workspace.", name),
  };
}
