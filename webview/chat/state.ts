// The page's copy of what the host owns. Only the host's updates change it.
import type { ApprovalCard, ChatStatus, ChatUpdate, Row, RowDetail } from "../../src/protocol.ts";
import { onUpdate, remember } from "../host.ts";
import { mirror, Observable } from "../observable.ts";

export const status = new Observable<ChatStatus | undefined>(undefined);
/** The list has a hole for each row that was never in sight. `epoch` counts the times it was replaced. */
export const transcript = new Observable<{ epoch: number; rows: (Row | undefined)[] }>({ epoch: 0, rows: [] });
export const details = new Observable<Record<number, RowDetail>>({});
export const run = mirror("run", (update) => update.run, undefined);
export const stream = new Observable({ text: "", reasoning: "" });
export const approvals = new Observable<ApprovalCard[]>([]);
/** The approvals that the runs of a comparison ask for. The Compare section shows these. */
export const comparisonApprovals = new Observable<ApprovalCard[]>([]);
export const checklist = mirror("checklist", (update) => update.items, []);
export const runReview = mirror("runReview", (update) => update.review, undefined);
export const attachments = mirror("attachments", (update) => update.chips, []);
export const activeFile = mirror("activeFile", (update) => update.chip, undefined);
export const prompts = mirror("prompts", (update) => update.prompts, []);
export const switchCost = mirror("switchCost", (update) => update.cost, undefined);
export const background = mirror("background", (update) => update.commands, []);
export const problem = new Observable<string | undefined>(undefined);
/** Text to put back in the message box. It waits here, because the composer may not be mounted yet. */
export const unsent = new Observable<string | undefined>(undefined);

onUpdate((update) => {
  if (update.type === "status") applyStatus(update.status);
  else if (update.type === "rows") applyRows(update);
  else if (update.type === "detail") details.value = { ...details.value, [update.detail.id]: update.detail };
  else if (update.type === "approvals") applyApprovals(update.approvals);
  else if (update.type === "problem") problem.value = update.text;
  else if (update.type === "unsent") unsent.value = [unsent.value, update.text].filter(Boolean).join("\n");
  else if (update.type === "stream") {
    const { channel, from, text } = update;
    stream.value = { ...stream.value, [channel]: stream.value[channel].slice(0, from) + text };
  }
});

function applyApprovals(cards: ApprovalCard[]): void {
  approvals.value = cards.filter((card) => card.run === undefined);
  comparisonApprovals.value = cards.filter((card) => card.run !== undefined);
}

function applyStatus(next: ChatStatus): void {
  const shown = status.value?.conversation;
  if (shown !== undefined && shown !== next.conversation) problem.value = undefined;
  // An editor tab opens this conversation again after a reload.
  if (shown !== next.conversation && !next.readOnly) remember("conversation", next.conversation);
  status.value = next;
}

function applyRows({ reset, count, rows: changed }: Extract<ChatUpdate, { type: "rows" }>): void {
  const rows = reset ? [] : transcript.value.rows;
  rows.length = count;
  for (const [index, row] of changed) rows[index] = row;
  if (reset) details.value = {};
  transcript.value = { epoch: transcript.value.epoch + Number(reset), rows };
}
