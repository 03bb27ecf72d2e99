import "../styles/rights.css";
import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ListedRight, RightsView } from "../../src/protocol.ts";
import { closeOnEscape, Icon, IconButton, LinkButton } from "../controls.tsx";
import { post } from "../host.ts";
import { Exact } from "../text/exact.tsx";

/** Under the message box: the switch for edits, the state of the sandbox, and the list of what runs unasked. */
export function RightsBar({ rights }: { rights: RightsView }): VNode {
  const [isOpen, setOpen] = useState(false);
  const { approvals, areEditsAllowedElsewhere, allowed } = rights;
  const hint = areEditsAllowedElsewhere
    ? l10n.t("Edits are allowed beyond this conversation. Revoke that in the list of rights.")
    : l10n.t("Apply edits without asking, in this conversation");
  return (
    <div class="rights" onKeyDown={closeOnEscape(isOpen, () => setOpen(false))}>
      <div class="rights-bar">
        <button
          type="button"
          role="switch"
          title={hint}
          aria-checked={approvals !== "ask"}
          onClick={() =>
            areEditsAllowedElsewhere ? setOpen(true) : post({ type: "acceptEdits", isOn: approvals === "ask" })
          }
        >
          <span class="switch" aria-hidden="true" />
          {l10n.t("Accept edits")}
        </button>
        <button
          type="button"
          title={l10n.t("Show what runs without asking")}
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          <Icon name={rights.sandboxProblem ? "warning" : "shield"} />
          {[
            describeSandbox(rights),
            approvals === "all" ? l10n.t("never asks") : l10n.t("{0} allowed", allowed.length),
          ].join(" · ")}
          <Icon name={isOpen ? "chevron-up" : "chevron-down"} />
        </button>
      </div>
      {isOpen && <RightsList rights={rights} />}
    </div>
  );
}

function RightsList({ rights }: { rights: RightsView }): VNode {
  const { approvals, sandboxProblem, allowed, deniedCommands } = rights;
  return (
    <section class="rights-list" aria-label={l10n.t("Rights")}>
      <p class="muted">{describeCommands(rights)}</p>
      {sandboxProblem && <p class="plain">{sandboxProblem}</p>}
      <ul>
        {allowed.map((right) => {
          const name = nameRight(right, approvals);
          return (
            <li key={`${right.scope} ${right.kind} ${right.rule}`} class="line">
              <span class={right.rule === "" ? "grow" : "grow rule"}>
                <Exact text={name} />
              </span>
              <span class="muted">{nameScope(right.scope)}</span>
              <IconButton
                icon="close"
                label={l10n.t("Revoke {0}", name)}
                onClick={() => post({ type: "revoke", right })}
              />
            </li>
          );
        })}
      </ul>
      {deniedCommands.length > 0 && <p class="muted">{l10n.t("Never: {0}", deniedCommands.join(", "))}</p>}
      <LinkButton onClick={() => post({ type: "openApprovals" })}>{l10n.t("Open settings")}</LinkButton>
    </section>
  );
}

export function nameScope(scope: ListedRight["scope"]): string {
  return {
    conversation: l10n.t("This conversation"),
    project: l10n.t("This project"),
    everywhere: l10n.t("Everywhere"),
    settings: l10n.t("Your settings"),
  }[scope];
}

function nameRight({ kind, rule, scope }: ListedRight, approvals: RightsView["approvals"]): string {
  if (kind === "edits")
    return scope === "settings" && approvals === "all" ? l10n.t("All edits and commands") : l10n.t("Edits");
  if (kind === "sandbox") return l10n.t("Commands in the sandbox");
  return kind === "command" ? rule : kind === "mcp" ? `MCP ${rule}` : l10n.t("Pages from {0}", rule);
}

function describeSandbox({ sandbox, sandboxProblem }: RightsView): string {
  if (sandboxProblem) return l10n.t("Sandbox unavailable");
  return sandbox ? l10n.t("Sandbox on") : l10n.t("Sandbox off");
}

function describeCommands({ sandbox, sandboxProblem }: RightsView): string {
  return sandbox && !sandboxProblem
    ? l10n.t("Commands run unasked in the sandbox.")
    : l10n.t("Commands that only read the workspace run unasked.");
}
