import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ApprovalCard, ChatCommand, GrantScope } from "../../../src/protocol.ts";
import { Button, LinkButton } from "../../controls.tsx";
import { post } from "../../host.ts";
import { useObservable } from "../../observable.ts";
import { Markdown } from "../../text/markdown.tsx";
import { useFocusHandOver } from "../focus.ts";
import { nameScope } from "../rights.tsx";
import { approvals } from "../state.ts";
import { ApprovalSubject, describeCard, nameAnswers } from "./subject.tsx";

type Verdict = Extract<ChatCommand, { type: "answer" }>["verdict"];

/** What a click on Always would send. Only a command has rules. */
interface AlwaysChoice {
  always: GrantScope;
  rules?: string[];
}

interface AlwaysProps {
  label: string;
  scopes: GrantScope[];
  choice: AlwaysChoice;
  onChange(this: void, choice: AlwaysChoice): void;
}

/** Shows the oldest pending approval. It is outside the transcript, so that a model's reply cannot imitate it. */
export function ApprovalPrompt({ cards = approvals }: { cards?: typeof approvals }): VNode | null {
  const [first, ...others] = useObservable(cards);
  if (first?.kind === "question") return <QuestionCard key={first.id} card={first} />;
  return first ? <Card key={first.id} card={first} others={others.length} /> : null;
}

function Card({ card, others }: { card: ApprovalCard; others: number }): VNode {
  const answer = (verdict: Verdict): void => post({ type: "answer", id: card.id, verdict });
  const { question, always } = describeCard(card);
  const { yes, no } = nameAnswers(card);
  const [choice, setChoice] = useState<AlwaysChoice>({
    always: card.kind === "edit" || card.kind === "secret" ? "conversation" : "project",
    rules: card.kind === "command" ? card.rules : undefined,
  });
  return (
    <section class="approval" aria-label={question} ref={useFocusHandOver()}>
      <div class="line">
        <strong class="grow" role="status">
          {question}
        </strong>
        {others > 0 && <span class="muted">{l10n.t("{0} more", others)}</span>}
        {card.kind === "edit" && (
          <LinkButton onClick={() => post({ type: "showReview", review: card.review.id })}>
            {l10n.t("Open diff")}
          </LinkButton>
        )}
      </div>
      {card.run && <p class="muted">{l10n.t("In the scratch copy of run {0}", card.run)}</p>}
      {card.agent && (
        <p class="muted ellipsis" title={card.agent}>
          {l10n.t("Sub-agent: {0}", card.agent)}
        </p>
      )}
      <div class="scrolling">
        <ApprovalSubject card={card} />
      </div>
      {always && <AlwaysFields label={always} scopes={card.scopes} choice={choice} onChange={setChoice} />}
      <div class="buttons">
        <Button title="Ctrl+Alt+Y" onClick={() => answer({ allow: true })}>
          {yes}
        </Button>
        {always && (
          <Button appearance="secondary" onClick={() => answer({ allow: true, ...choice })}>
            {l10n.t("Always")}
          </Button>
        )}
        <Button appearance="secondary" title="Ctrl+Alt+U" onClick={() => answer({ allow: false })}>
          {no}
        </Button>
      </div>
      {card.kind === "command" && card.sandbox === "offered" && (
        <LinkButton
          title={l10n.t(
            "Turns on tokenfold.sandbox. Commands then write only to the workspace, cannot read secret files, and reach only localhost.",
          )}
          onClick={() => answer({ allow: true, sandbox: true })}
        >
          {l10n.t("Run commands in a sandbox, without asking")}
        </LinkButton>
      )}
    </section>
  );
}

/** The model's own question. It has a heading of ours and no Allow button, so that it cannot pass for an approval. */
function QuestionCard({ card }: { card: Extract<ApprovalCard, { kind: "question" }> }): VNode {
  const { id, question, choices } = card;
  const answer = (text?: string): void => post({ type: "answer", id, verdict: { allow: true, answer: text } });
  return (
    <section class="approval" aria-label={l10n.t("The agent asks")} ref={useFocusHandOver()}>
      <div class="line">
        <strong class="grow" role="status">
          {l10n.t("The agent asks")}
        </strong>
        <LinkButton onClick={() => answer()}>{l10n.t("Let it choose")}</LinkButton>
      </div>
      <div class="scrolling">
        <Markdown text={question} />
        <div class="choices">
          {choices.map((choice) => (
            <button key={choice} type="button" onClick={({ detail }) => detail > 1 || answer(choice)}>
              {choice}
            </button>
          ))}
        </div>
      </div>
    </section>
  );
}

/** Says what Always would allow, and lets the user edit the rules and choose where they hold. */
function AlwaysFields({ label, scopes, choice, onChange }: AlwaysProps): VNode {
  const { always, rules } = choice;
  return (
    <div class="always">
      <span class="muted">{label}</span>
      {rules?.map((rule, at) => (
        <input
          key={at}
          aria-label={l10n.t("Rule")}
          title={l10n.t("A final * allows any further arguments.")}
          spellcheck={false}
          value={rule}
          onInput={({ currentTarget }) => onChange({ always, rules: rules.with(at, currentTarget.value) })}
        />
      ))}
      {scopes.length > 1 && (
        // The toolkit's list would be cut off by the card's scrolling area.
        <select
          aria-label={l10n.t("Where it holds")}
          value={always}
          onChange={({ currentTarget }) => onChange({ rules, always: currentTarget.value as GrantScope })}
        >
          {scopes.map((scope) => (
            <option key={scope} value={scope}>
              {nameScope(scope)}
            </option>
          ))}
        </select>
      )}
    </div>
  );
}
