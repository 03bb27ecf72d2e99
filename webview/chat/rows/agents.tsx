import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import type { AgentLine } from "../../../src/protocol.ts";
import { Icon } from "../../controls.tsx";
import { formatCurrency, formatTokens } from "../../format.ts";
import { post } from "../../host.ts";

export function Agents({ agents }: { agents: AgentLine[] }): VNode {
  return (
    <>
      {agents.map(({ id, task, status, cause, question, calls, tokens, cost }) => {
        const { icon, word } = describeStatus(status);
        const facts = [
          word,
          calls !== undefined && (calls === 1 ? l10n.t("1 call") : l10n.t("{0} calls", calls)),
          tokens !== undefined && l10n.t("{0} tokens", formatTokens(tokens)),
          ...Object.entries(cost).map(([currency, amount]) => formatCurrency(amount, currency)),
        ];
        return (
          <button
            key={id}
            type="button"
            class="agent"
            title={l10n.t("Open this sub-agent's transcript")}
            onClick={() => post({ type: "openAgent", id, task })}
          >
            <Icon name={icon} spin={status === "running"} />
            <span class="ellipsis">{task}</span>
            <span class="muted">{facts.filter(Boolean).join(" · ")}</span>
            {cause && (
              <span class="question" title={cause}>
                {cause}
              </span>
            )}
            {question && <span class="question">{l10n.t("It asks: {0}", question)}</span>}
          </button>
        );
      })}
    </>
  );
}

/** A sub-agent that has stopped is "ended" until its call's result says whether it is done, partly done or failed. */
function describeStatus(status: string): { icon: string; word: string } {
  if (status === "running") return { icon: "loading", word: l10n.t("running") };
  if (status === "ended") return { icon: "circle-large-outline", word: l10n.t("ended") };
  if (status === "done") return { icon: "pass", word: l10n.t("done") };
  if (status === "partial") return { icon: "warning", word: l10n.t("partly done") };
  return { icon: "error", word: l10n.t("failed") };
}
