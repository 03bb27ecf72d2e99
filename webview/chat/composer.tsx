import "../styles/composer.css";
import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type ApprovalCard, type ChatCommand, formatAmounts, type ChatStatus } from "../../src/protocol.ts";
import { Icon, IconButton, isComposing } from "../controls.tsx";
import { formatTokens } from "../format.ts";
import { boot, post, recall, remember } from "../host.ts";
import { useFocusWithPage } from "../navigation.ts";
import { useObservable } from "../observable.ts";
import { isBareYes } from "./approval/yes.ts";
import { AttachButton, Attachments, attachPastedImages, useDrop } from "./attachments.tsx";
import { useCompletion } from "./completion.tsx";
import { useEarlierPrompts } from "./earlier-prompts.ts";
import { listHunks } from "./review.tsx";
import { RightsBar } from "./rights.tsx";
import { approvals, attachments, problem, run, switchCost, unsent } from "./state.ts";

export function Composer({ status }: { status: ChatStatus }): VNode {
  const { mode, destination } = status;
  const isRunning = useObservable(run) !== undefined;
  const unsentText = useObservable(unsent);
  const box = useRef<HTMLTextAreaElement>(null);
  const [draft, setDraft] = useState(() => ({ text: recall("draft", ""), caret: 0 }));
  const completion = useCompletion(draft.text.slice(0, draft.caret), (start) =>
    write(start + draft.text.slice(draft.caret), start.length),
  );
  const isEmpty = draft.text.trim() === "";
  const recallPrompt = useEarlierPrompts(write);
  const isDropping = useDrop();
  const question = useQuestionBeingAnswered(isEmpty);
  const { type: sendType } = chooseCommand(draft.text, question);

  function readBox(): void {
    const { value: text = "", selectionStart: caret = 0 } = box.current ?? {};
    setDraft({ text, caret });
    remember("draft", text);
  }

  function write(text: string, caret = text.length): void {
    if (!box.current) return;
    box.current.value = text;
    box.current.setSelectionRange(caret, caret);
    box.current.focus();
    readBox();
  }

  function send(): void {
    const text = box.current?.value ?? "";
    const hasOnlyAttachments = text.trim() === "" && attachments.value.length > 0;
    problem.value = hasOnlyAttachments ? l10n.t("Add a few words on what to do with it.") : undefined;
    if (text.trim() === "") return;
    post(chooseCommand(text, question));
    write("");
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (isComposing(event) || event.shiftKey) return;
    if (completion.handleKey(event.key)) return event.preventDefault();
    if (box.current && recallPrompt(event.key, box.current)) return event.preventDefault();
    if (event.key !== "Enter") return;
    event.preventDefault();
    send();
  }

  useLayoutEffect(() => {
    if (unsentText === undefined) return;
    unsent.value = undefined;
    write(isEmpty ? unsentText : `${unsentText}\n${draft.text}`);
  });
  useFocusWithPage(".composer textarea");

  return (
    <div class="composer">
      {completion.list}
      <div class={isDropping ? "input-box dropping" : "input-box"}>
        <Attachments />
        <textarea
          ref={box}
          aria-label={l10n.t("Message")}
          placeholder={choosePlaceholder(isRunning, sendType === "send" ? undefined : question)}
          value={draft.text}
          aria-autocomplete="list"
          {...completion.attributes}
          onInput={readBox}
          onClick={readBox}
          onKeyUp={(event) => event.currentTarget.selectionStart !== draft.caret && readBox()}
          onKeyDown={onKeyDown}
          onPaste={attachPastedImages}
        />
        <div class="line">
          <ModeSwitch mode={mode} />
          <button
            type="button"
            class="model"
            title={l10n.t("Choose a model")}
            aria-label={l10n.t("Model: {0}", nameModel(destination))}
            onClick={() => post({ type: "pickModel" })}
          >
            <span class="ellipsis">{nameModel(destination)}</span>
            <Icon name="chevron-down" />
          </button>
          {destination?.effort && (
            <button
              type="button"
              class="model effort"
              title={l10n.t("Reasoning effort: {0}", destination.effort)}
              aria-label={l10n.t("Reasoning effort: {0}", destination.effort)}
              onClick={() => post({ type: "pickEffort" })}
            >
              <Icon name="lightbulb" />
              <span>{destination.effort}</span>
            </button>
          )}
          <span class="grow" />
          <AttachButton />
          {isRunning && <IconButton icon="debug-stop" label={l10n.t("Stop")} onClick={() => post({ type: "stop" })} />}
          <IconButton icon="send" label={l10n.t("Send")} disabled={isEmpty} onClick={send} />
        </div>
      </div>
      {sendType === "answer" && <p class="hint muted">{l10n.t("Sending allows the request once.")}</p>}
      {sendType === "answerInWords" && question && !isEmpty && <p class="hint muted">{describeSending(question)}</p>}
      <SwitchHint />
      {!destination?.scripted && <RightsBar rights={status.rights} />}
      {destination && (
        <p class="destination muted">
          {describeDestination(destination)}
          {destination.subAgents &&
            ` · ${l10n.t("sub-agents: {0} ({1})", destination.subAgents.host, destination.subAgents.model)}`}
        </p>
      )}
    </div>
  );
}

/** Returns the pending question that the typed text answers. Text that was started before it appeared does not. */
function useQuestionBeingAnswered(isEmpty: boolean): ApprovalCard | undefined {
  const [card] = useObservable(approvals);
  const cardWhenTypingBegan = useRef<number>(undefined);
  if (isEmpty) cardWhenTypingBegan.current = card?.id;
  return cardWhenTypingBegan.current === card?.id ? card : undefined;
}

/** Decides whether the text is a new message or an answer to the question. The hint under the box uses this too. */
function chooseCommand(text: string, question?: ApprovalCard): ChatCommand {
  if (question?.kind === "question") return { type: "answerInWords", id: question.id, text };
  if (question && isBareYes(text)) return { type: "answer", id: question.id, verdict: { allow: true } };
  return question && question.kind !== "cap" && question.kind !== "hooks"
    ? { type: "answerInWords", id: question.id, text }
    : { type: "send", text };
}

function describeSending(question: ApprovalCard): string {
  if (question.kind === "question") return l10n.t("Sending answers the question.");
  return question.kind === "edit" && listHunks(question.review).some(({ choice }) => choice === "kept")
    ? l10n.t("Sending keeps what you accepted, rejects the rest and tells the agent this.")
    : l10n.t("Sending rejects the request and tells the agent this.");
}

function choosePlaceholder(isRunning: boolean, question: ApprovalCard | undefined): string {
  if (question?.kind === "question") return l10n.t("Type your answer");
  if (question) return l10n.t("Or say what to do instead");
  return isRunning ? l10n.t("Add to the running task") : l10n.t("Describe a task; @ adds context, / lists commands");
}

function ModeSwitch({ mode }: Pick<ChatStatus, "mode">): VNode {
  const choices = [
    { value: "plan", label: l10n.t("Plan"), hint: l10n.t("Read and propose, changing nothing") },
    { value: "act", label: l10n.t("Act"), hint: l10n.t("Edit files and run commands") },
  ] as const;
  return (
    <div class="mode" role="group" aria-label={l10n.t("Mode")}>
      {choices.map(({ value, label, hint }) => (
        <button
          key={value}
          type="button"
          title={hint}
          aria-pressed={value === mode}
          onClick={() => post({ type: "setMode", mode: value })}
        >
          {label}
        </button>
      ))}
    </div>
  );
}

function SwitchHint(): VNode | null {
  const cost = useObservable(switchCost);
  if (!cost) return null;
  const [uncached, cached] = [cost.uncached, cost.cached].map((amounts) => formatAmounts(amounts, boot.language));
  return (
    <p class="hint muted" role="status">
      {l10n.t("Switching models sends {0} tokens without the cache.", formatTokens(cost.tokens))}{" "}
      {uncached &&
        (cached
          ? l10n.t("That costs about {0}, against {1} from the cache.", uncached, cached)
          : l10n.t("That costs about {0}.", uncached))}
    </p>
  );
}

function nameModel(destination: ChatStatus["destination"]): string {
  if (!destination) return l10n.t("None chosen");
  return destination.scripted ? l10n.t("Scripted demo") : destination.model;
}

function describeDestination({ scripted, host, summary }: NonNullable<ChatStatus["destination"]>): string {
  if (scripted) return l10n.t("No model: nothing leaves this machine");
  if (!summary) return l10n.t("Your code goes to {0}", host);
  return l10n.t("Your code goes to {0}, and for summaries to {1} ({2})", host, summary.host, summary.model);
}
