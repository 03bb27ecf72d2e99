import * as vscode from "vscode";
import type { Settings } from "../../agent/settings.ts";
import { ComparisonArchive } from "../../compare/archive.ts";
import { type Comparison, parseCap } from "../../compare/comparison.ts";
import { describeCost } from "../../compare/report.ts";
import { type ComparisonPlan, prepareComparison } from "../../compare/plan.ts";
import { runComparison } from "../../compare/run.ts";
import { LIMITS } from "../../limits.ts";
import type { CompareForm, CompareQuestion } from "../../protocol.ts";
import { readMainModel, type ReadSetting } from "../../settings/read.ts";
import type { Chat } from "../chat.ts";
import { readSetting } from "../settings.ts";

/** Starts, stops and shows a window's comparisons, one at a time. Like the chat, it outlives any panel. */
export class Comparisons {
  static readonly #byChat = new WeakMap<Chat["conversations"], Comparisons>();
  readonly archive: ComparisonArchive;
  /** The one under way, or the one that was last run or opened. */
  shown?: Comparison;
  /** What waits for the user's answer in Compare's view. */
  question?: CompareQuestion & { answer(isYes: boolean): void };
  readonly #chat: Chat;
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  #run?: { abort: AbortController; ended: Promise<unknown> };

  static of(chat: Chat): Comparisons {
    const comparisons = Comparisons.#byChat.get(chat.conversations) ?? new Comparisons(chat);
    Comparisons.#byChat.set(chat.conversations, comparisons);
    return comparisons;
  }

  private constructor(chat: Chat) {
    this.#chat = chat;
    this.archive = new ComparisonArchive(chat.services.store.dir);
  }

  async start(form: CompareForm): Promise<void> {
    const { services, approvals } = this.#chat;
    if (!(await services.ensureReady())) return;
    const plan = { ...this.#buildPlan(form), earlier: await this.#readEarlierState(form) };
    const hasUnsaved = vscode.workspace.textDocuments.some(({ isDirty }) => isDirty);
    const dependencies = await services.createComparisonDependencies();
    const prepared = await prepareComparison(plan, dependencies);
    const notice = describeCost(prepared, vscode.env.language);
    const question = hasUnsaved ? `${notice} ${vscode.l10n.t("Unsaved changes are not copied.")}` : notice;
    if (this.#run || !(await this.confirm(question, vscode.l10n.t("Start")))) return;
    if (this.#run) return;
    const abort = new AbortController();
    const onProgress = (comparison: Comparison): void => this.#show(comparison);
    const ended = runComparison(prepared, plan, dependencies, { signal: abort.signal, ask: approvals.ask, onProgress });
    this.#run = { abort, ended };
    try {
      await ended;
    } finally {
      this.#run = undefined;
      this.#show(this.shown?.trials.length ? this.shown : undefined);
    }
  }

  /** Resolves once what was run is stored, and the copies are gone. */
  async stop(): Promise<void> {
    this.#run?.abort.abort();
    await this.#run?.ended.catch(() => undefined);
  }

  /** Shows a stored comparison, or without an id, the form for a new one. */
  async open(id?: string): Promise<void> {
    this.question?.answer(false);
    if (!this.#run) this.#show(id === undefined ? undefined : await this.archive.read(id));
  }

  async delete(id: string): Promise<void> {
    const question = vscode.l10n.t("Delete this comparison and its diffs? Its conversations stay in the history.");
    if (this.#run || !(await this.confirm(question, vscode.l10n.t("Delete")))) return;
    await this.archive.delete(id);
    this.#show(undefined);
  }

  /** Asks the user in the Compare section. A question that is still open counts as declined. */
  confirm(text: string, button: string): Promise<boolean> {
    this.question?.answer(false);
    return new Promise((resolve) => {
      const answer = (isYes: boolean): void => {
        this.question = undefined;
        this.#changed.fire();
        resolve(isYes);
      };
      this.question = { text, button, answer };
      this.#changed.fire();
    });
  }

  /** The workspace as it was before a finished task. */
  async #readEarlierState({ before }: CompareForm): Promise<ComparisonPlan["earlier"]> {
    if (!before) return undefined;
    const { conversations } = this.#chat;
    const { session } = await conversations.open(before.conversation);
    try {
      return await session.changes?.readEarlierState(before.message);
    } finally {
      await conversations.closeUnused();
    }
  }

  #show(comparison: Comparison | undefined): void {
    this.shown = comparison;
    this.#changed.fire();
  }

  #buildPlan({ task, check, sides, cap, capUnit, repeat }: CompareForm): ComparisonPlan {
    const { services } = this.#chat;
    const amount = parseCap(cap, capUnit);
    const times = Number(repeat);
    if (task.trim() === "") throw new Error(vscode.l10n.t("Describe the task first."));
    if (!(amount > 0 && Number.isFinite(amount)))
      throw new Error(vscode.l10n.t('The cap must be a number above 0, such as 0.5 or 200000, not "{0}".', cap));
    if (!Number.isInteger(times) || times < 1 || times > LIMITS.compareRepeats) {
      throw new Error(vscode.l10n.t("Each side can run from 1 to {0} times.", LIMITS.compareRepeats));
    }
    // The settings are read once, so that choosing another model does not affect a comparison that is under way.
    const atStart = services.settings();
    const planSide = ({ preset, model }: CompareForm["sides"]["A"]): ComparisonPlan["sides"]["A"] => {
      // Preset `off` is the baseline, so it must not inherit the user's strategies and budgets.
      const own = {
        preset,
        policy: preset === "off" ? {} : atStart.policy,
        model: resolveModel(model.trim(), atStart),
      };
      return { settings: () => ({ ...atStart, ...own, rights: services.settings().rights }) };
    };
    const { runCost, runTokens } = atStart.caps;
    return {
      task,
      check: check.trim() || undefined,
      roots: services.roots(),
      repeat: times,
      caps: { runCost, runTokens, ...(capUnit === "money" ? { runCost: amount } : { runTokens: Math.ceil(amount) }) },
      sides: { A: planSide(sides.A), B: planSide(sides.B) },
    };
  }
}

/** Reads the settings of a model at the same endpoint, without inheriting the main model's window and prices. */
function resolveModel(name: string, { model }: Settings): Settings["model"] {
  if (name === "" || name === model.model) return model;
  const own: Partial<Record<string, unknown>> = { model: name, contextWindow: undefined };
  const read = ((setting) => (setting in own ? own[setting] : readSetting(setting))) as ReadSetting;
  return readMainModel(read) ?? model;
}
