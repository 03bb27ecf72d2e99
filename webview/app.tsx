import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import type { PanelTab } from "../src/protocol.ts";
import { ChatTab } from "./chat/chat.tsx";
import { approvals, comparisonApprovals, problem, run, status } from "./chat/state.ts";
import { Icon, IconButton, isComposing, LinkButton } from "./controls.tsx";
import { Dashboard } from "./dashboard/dashboard.tsx";
import { findings } from "./dashboard/data.ts";
import { HistoryTab } from "./history.tsx";
import { post, useUpdate } from "./host.ts";
import { currentTab, showTab } from "./navigation.ts";
import { useObservable } from "./observable.ts";

const TABS: PanelTab[] = ["chat", "tokens", "history"];

export function App(): VNode {
  const tab = useObservable(currentTab);
  useUpdate("showTab", (update) => showTab(update.tab));
  return (
    <>
      <TabBar current={tab} />
      <ReadOnlyBanner />
      <Problem />
      <div role="tabpanel" aria-labelledby={`tab-${tab}`}>
        {/* The chat stays laid out behind the other tabs, so that it keeps its scroll position. */}
        <div class="page chat" inert={tab !== "chat"} onKeyDown={stopOnEscape}>
          <ChatTab />
        </div>
        {tab === "tokens" && (
          <div class="page scrolling">
            <Dashboard />
          </div>
        )}
        {tab === "history" && <HistoryTab />}
      </div>
    </>
  );
}

/** Escape stops the run, unless it was pressed to close something, such as a menu or an input method. */
function stopOnEscape(event: KeyboardEvent): void {
  const isHandled = event.defaultPrevented || isComposing(event);
  if (event.key === "Escape" && !isHandled && run.value) post({ type: "stop" });
}

function TabBar({ current }: { current: PanelTab }): VNode {
  const labels = { chat: l10n.t("Chat"), tokens: l10n.t("Tokens"), history: l10n.t("History") };
  const isRunning = useObservable(run) !== undefined;
  const isWaiting = useObservable(approvals).length > 0;
  const isComparisonWaiting = useObservable(comparisonApprovals).length > 0;
  const hasAdvice = useObservable(findings).length > 0;
  const badges = {
    chat: isWaiting ? l10n.t("Waiting for your approval") : "",
    tokens: isComparisonWaiting
      ? l10n.t("Waiting for your approval")
      : hasAdvice
        ? l10n.t("There is advice on this conversation")
        : "",
    history: "",
  };

  function moveByArrow({ key }: KeyboardEvent): void {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const next = step && TABS.at((TABS.indexOf(current) + step) % TABS.length);
    if (!next) return;
    showTab(next);
    document.getElementById(`tab-${next}`)?.focus();
  }

  return (
    <header class="tab-bar">
      <div role="tablist" aria-label="Tokenfold" onKeyDown={moveByArrow}>
        {TABS.map((tab) => (
          <button
            key={tab}
            type="button"
            role="tab"
            id={`tab-${tab}`}
            aria-selected={tab === current}
            aria-description={badges[tab] || undefined}
            tabIndex={tab === current ? 0 : -1}
            onClick={() => showTab(tab)}
          >
            {labels[tab]}
            {tab !== current && badges[tab] && (
              <span
                class={tab === "chat" || isComparisonWaiting ? "dot urgent" : "dot"}
                title={badges[tab]}
                aria-hidden="true"
              />
            )}
          </button>
        ))}
      </div>
      {current !== "chat" && isRunning && (
        <IconButton icon="debug-stop" label={l10n.t("Stop")} onClick={() => post({ type: "stop" })} />
      )}
    </header>
  );
}

function ReadOnlyBanner(): VNode | null {
  const readOnly = useObservable(status)?.readOnly;
  if (!readOnly) return null;
  return (
    <div class="banner">
      <IconButton
        icon="arrow-left"
        label={l10n.t("Back to the current conversation")}
        onClick={() => post({ type: "leaveReadOnly" })}
      />
      <p>
        {readOnly.title} <span class="muted">{l10n.t("(read-only)")}</span>{" "}
        {readOnly.canResume && <LinkButton onClick={() => post({ type: "reopen" })}>{l10n.t("Try again")}</LinkButton>}
      </p>
    </div>
  );
}

function Problem(): VNode | null {
  const text = useObservable(problem);
  if (text === undefined) return null;
  return (
    <div class="banner problem" role="alert">
      <Icon name="error" />
      <p>{text}</p>
      <IconButton icon="close" label={l10n.t("Dismiss")} onClick={() => (problem.value = undefined)} />
    </div>
  );
}
