import { type Approval, listOfferedScopes, type Verdict } from "../../agent/calls/approval.ts";
import type { ApprovalCard } from "../../protocol.ts";
import { makeReviewCard } from "../review/card.ts";
import { Review } from "../../changes/review.ts";
import type { AskApproval, Services } from "../services.ts";

interface PendingApproval {
  /** The id of the conversation that asks. */
  owner?: string;
  approval: Approval;
  /** Only an edit has a review. */
  review?: Review;
  settle(verdict: Verdict): void;
}

/** The questions that one page shows: those of its conversation, and those of comparisons, which every page shows. */
export interface ShownApprovals {
  readonly pending: Map<number, PendingApproval>;
  /** Changes whenever `cards()` would. */
  readonly version: string;
  cards(): ApprovalCard[];
  /** Asks on every page. */
  ask: AskApproval;
  answer(id: number, verdict: Verdict): void;
  /** Answers the oldest question, which is the one that the page shows. */
  answerOldest(verdict: Verdict): void;
}

/** The questions that wait for the user. An edit counts as answered once all of its hunks are decided. */
export class Approvals {
  readonly pending = new Map<number, PendingApproval>();
  readonly #services: Pick<Services, "reviews">;
  readonly #onChange: () => void;
  readonly #isShown: (conversation: string) => boolean;
  #nextId = 0;

  constructor(services: Pick<Services, "reviews">, onChange: () => void, isShown: (conversation: string) => boolean) {
    this.#services = services;
    this.#onChange = onChange;
    this.#isShown = isShown;
  }

  filterForPage(conversation: () => string | undefined): ShownApprovals {
    const list = (): [number, PendingApproval][] =>
      [...this.pending].filter(([, { owner }]) => owner === undefined || owner === conversation());
    return {
      get pending() {
        return new Map(list());
      },
      get version() {
        return list()
          .map(([id, { review }]) => `${id}.${review?.version}`)
          .join();
      },
      cards: () => list().map(([id, pending]) => makeCard(id, pending)),
      ask: this.createAsk(undefined),
      answer: (id, verdict) => this.#answer(id, verdict),
      answerOldest: (verdict) => this.#answer(list()[0]?.[0] ?? -1, verdict),
    };
  }

  createAsk(owner: string | undefined): AskApproval {
    return (approval, signal) =>
      new Promise((resolve) => {
        if (signal.aborted) return resolve({ allow: false });
        const id = this.#nextId++;
        const { reviews } = this.#services;
        const review = approval.kind === "edit" ? new Review(approval.files) : undefined;
        const withdraw = (): void => settle({ allow: false });
        const settle = (verdict: Verdict): void => {
          this.pending.delete(id);
          signal.removeEventListener("abort", withdraw);
          resolve(verdict);
          if (review) void reviews.close(review);
          this.#onChange();
        };
        signal.addEventListener("abort", withdraw);
        this.pending.set(id, { owner, approval, review, settle });
        this.#onChange();
        review?.onDidChange(() =>
          review.has("open") ? this.#onChange() : this.#answer(id, { allow: false, reason: review.reason }),
        );
        // The diff of several files, or of a conversation out of sight, would take the focus from the user's work.
        // If a diff cannot open, the panel still holds the question, and opening it from there says why.
        const isInSight = owner === undefined || this.#isShown(owner);
        if (review?.files.length === 1 && isInSight) reviews.show(review).catch(() => undefined);
      });
  }

  /** For an edit, the verdict is on the hunks that are still open. */
  #answer(id: number, verdict: Verdict): void {
    const pending = this.pending.get(id);
    pending?.settle(pending.review ? combineVerdict(pending.review, verdict) : verdict);
  }
}

function makeCard(id: number, { approval, review }: PendingApproval): ApprovalCard {
  if (approval.kind !== "edit") return { id, scopes: listOfferedScopes(approval), ...approval };
  const { files: _, ...question } = approval;
  return { id, scopes: listOfferedScopes(approval), ...question, review: makeReviewCard(review as Review) };
}

function combineVerdict(review: Review, openHunksVerdict: Verdict): Verdict {
  const keepsAny = review.has("kept") || (openHunksVerdict.allow && review.has("open"));
  const dropsAny = review.has("dropped") || (!openHunksVerdict.allow && review.has("open"));
  if (!keepsAny) return openHunksVerdict;
  const verdict = openHunksVerdict.allow ? openHunksVerdict : ({ allow: true } as const);
  if (!dropsAny) return verdict;
  const kept = review.files.map((file) => {
    const text = openHunksVerdict.allow ? file.outcome() : file.settled();
    return text === file.change.before ? undefined : text;
  });
  return { ...verdict, kept };
}
