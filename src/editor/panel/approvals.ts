import type { Approval, Verdict } from "../../agent/calls/approval.ts";
import type { Ask, Services } from "../services.ts";

interface Pending {
  approval: Approval;
  settle(verdict: Verdict): void;
  /** Aborts once the question is answered, wherever that happened. */
  answered: AbortSignal;
}

/** The questions that wait for the user. An edit is also put in the diff view, and the first answer wins. */
export class Approvals {
  readonly pending = new Map<number, Pending>();
  readonly #services: Pick<Services, "reviewEdit">;
  readonly #onChange: () => void;
  #nextId = 0;

  constructor(services: Pick<Services, "reviewEdit">, onChange: () => void) {
    this.#services = services;
    this.#onChange = onChange;
  }

  readonly ask: Ask = (approval, signal) =>
    new Promise((resolve) => {
      if (signal.aborted) return resolve({ allow: false });
      const id = this.#nextId++;
      const answered = new AbortController();
      const settle = (verdict: Verdict): void => {
        this.pending.delete(id);
        resolve(verdict);
        answered.abort();
        this.#onChange();
      };
      signal.addEventListener("abort", () => settle({ allow: false }), { signal: answered.signal });
      this.pending.set(id, { approval, settle, answered: answered.signal });
      this.#onChange();
      // If the diff view cannot open, the panel still holds the question, and opening it from there says why.
      this.review(id).catch(() => undefined);
    });

  answer(id: number, verdict: Verdict): void {
    this.pending.get(id)?.settle(verdict);
  }

  async review(id: number): Promise<void> {
    const pending = this.pending.get(id);
    if (pending?.approval.kind !== "edit") return;
    try {
      this.answer(id, await this.#services.reviewEdit(pending.approval, pending.answered));
    } catch (error) {
      if (!pending.answered.aborted) throw error;
    }
  }
}
