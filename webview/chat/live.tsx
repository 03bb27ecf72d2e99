import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Activity, RunProgress, BackgroundCommand } from "../../src/protocol.ts";
import { Icon, IconButton, LinkButton } from "../controls.tsx";
import { formatDuration } from "../format.ts";
import { post } from "../host.ts";
import { showTab } from "../navigation.ts";
import { useObservable } from "../observable.ts";
import { Markdown } from "../text/markdown.tsx";
import { Agents } from "./rows/agents.tsx";
import { Reasoning } from "./rows/messages.tsx";
import { CallName } from "./rows/tools.tsx";
import { approvals, run, status, stream, background } from "./state.ts";
import { Toggle } from "./rows/parts.tsx";

/** Only the first few calls without a result are shown. Calls run in order, so these are the ones at work. */
const SHOWN_CALLS = 5;

/** Shows what follows the last row during a run: the streaming reply, running tool calls and queued messages. */
export function LiveRows(): VNode | null {
  const current = useObservable(run);
  const { text, reasoning } = useObservable(stream);
  const awaitsApproval = useObservable(approvals).some(({ agent }) => agent === undefined);
  if (!current) return null;
  // The approval card already names the call, and more lines here would push the model's explanation out of sight.
  const calls = awaitsApproval ? [] : current.calls;
  return (
    <div class="row">
      {(text || reasoning) && (
        <div class="message reply">
          {reasoning && (
            <Reasoning name="live" label={text ? l10n.t("Reasoning") : l10n.t("Reasoning…")}>
              {reasoning}
            </Reasoning>
          )}
          <Markdown text={text} />
        </div>
      )}
      {calls.slice(0, SHOWN_CALLS).map((call) => (
        <div key={call.id} class="compact">
          <div class="line working">
            <Icon name={call.started ? "loading" : "ellipsis"} spin={call.started} />
            <CallName call={call} />
          </div>
          {call.output && <LiveOutput text={call.output} />}
        </div>
      ))}
      {calls.length > SHOWN_CALLS && <div class="line muted">{l10n.t("{0} more", calls.length - SHOWN_CALLS)}</div>}
      <Agents agents={current.agents} />
      {current.queued.map(({ text: message, followsRun }, index) => (
        <div key={index} class="message user queued">
          <div class="line muted">
            <span class="grow">
              {followsRun ? l10n.t("Queued until this run ends") : l10n.t("Queued for the next turn")}
            </span>
            <IconButton
              icon="discard"
              label={l10n.t("Take back")}
              onClick={() => post({ type: "withdraw", text: message })}
            />
          </div>
          <p class="plain">{message}</p>
        </div>
      ))}
    </div>
  );
}

function LiveOutput({ text }: { text: string }): VNode {
  return (
    <div class="output live">
      <pre>{text}</pre>
    </div>
  );
}

/** One line on the window's other conversations, which leads to their list. */
export function OtherConversations({ others }: { others: Activity[] }): VNode | null {
  if (others.length === 0) return null;
  const count = (activity: Activity): number => others.filter((each) => each === activity).length;
  const parts = [
    count("waiting") > 0 && l10n.t("{0} waiting for you", count("waiting")),
    count("running") > 0 && l10n.t("{0} running", count("running")),
    count("ended") > 0 && l10n.t("{0} ended", count("ended")),
  ];
  return (
    <div class="line run-status muted">
      <Icon name={count("waiting") > 0 ? "bell-dot" : "comment-discussion"} />
      <LinkButton onClick={() => showTab("history")}>
        {l10n.t("Elsewhere: {0}", parts.filter(Boolean).join(" · "))}
      </LinkButton>
    </div>
  );
}

export function WorktreeLine({ folder }: { folder: string }): VNode {
  const isRunning = useObservable(run) !== undefined;
  return (
    <div class="line run-status muted" title={folder}>
      <Icon name="git-branch" />
      <span class="grow ellipsis">{l10n.t("In a worktree")}</span>
      <LinkButton disabled={isRunning} onClick={() => post({ type: "mergeWorktree" })}>
        {l10n.t("Merge and review")}
      </LinkButton>
    </div>
  );
}

export function RunStatusLine(): VNode | null {
  const current = useObservable(run);
  const awaitsApproval = useObservable(approvals).length > 0;
  const hasComposer = !useObservable(status)?.readOnly;
  // An approval card already shows that the run is waiting, and it needs the space.
  return current && !(awaitsApproval && hasComposer) ? <Progress run={current} /> : null;
}

function Progress({ run }: { run: RunProgress }): VNode {
  const awaitsApproval = useObservable(approvals).length > 0;
  const hasComposer = !useObservable(status)?.readOnly;
  const now = useClock();
  const wait = run.wait && run.wait.until > now ? run.wait : undefined;

  const silence = wait || awaitsApproval ? undefined : run.silence;

  function describeActivity(): string {
    if (awaitsApproval) return l10n.t("Waiting for your approval");
    if (wait) return wait.reason === "retry" ? l10n.t("Retrying in") : l10n.t("Rate limit: going on in");
    if (silence?.keptAlive) return l10n.t("{0} keeps the line open, but has not answered for", silence.host);
    if (silence) return l10n.t("No answer from {0} for", silence.host);
    if (run.hook) return l10n.t("Running a hook: {0}", run.hook);
    return run.summarising ? l10n.t("Writing a summary…") : l10n.t("Working…");
  }

  return (
    <div class="line run-status muted">
      <Icon name={awaitsApproval ? "bell" : wait ? "watch" : "loading"} spin={!awaitsApproval && !wait} />
      <span class={run.hook ? "grow ellipsis" : "grow"} title={run.hook}>
        <span role="status">{describeActivity()}</span> {wait && !awaitsApproval && formatDuration(wait.until - now)}
        {silence && (
          <>
            {formatDuration(now - silence.since)} · {l10n.t("giving up in {0}", formatDuration(silence.until - now))} ·{" "}
            <LinkButton onClick={() => post({ type: "mend", fix: "timeout" })}>{l10n.t("Set the timeout")}</LinkButton>
          </>
        )}
        {wait?.attempt && !awaitsApproval && ` · ${l10n.t("attempt {0} of {1}", wait.attempt.number, wait.attempt.of)}`}
      </span>
      <span title={l10n.t("Time since the run began")}>{formatDuration(now - run.startedAt)}</span>
      {!hasComposer && <IconButton icon="debug-stop" label={l10n.t("Stop")} onClick={() => post({ type: "stop" })} />}
    </div>
  );
}

/** Returns the time, and redraws the component every second. */
function useClock(): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}

export function BackgroundCommandList(): VNode | null {
  const commands = useObservable(background);
  if (commands.length === 0) return null;
  return (
    <div class="background scrolling">
      {commands.map((command) => (
        <Command key={command.name} {...command} />
      ))}
    </div>
  );
}

function Command({ name, output }: BackgroundCommand): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <div class="line run-status muted">
        <Toggle icon="terminal" isOpen={isOpen} onToggle={() => setOpen(!isOpen)} title={name}>
          <span class="ellipsis">{l10n.t("In the background: {0}", name)}</span>
        </Toggle>
        <IconButton
          icon="debug-stop"
          label={l10n.t("End {0}", name)}
          onClick={() => post({ type: "stopBackground", name })}
        />
      </div>
      {isOpen && <LiveOutput text={output || l10n.t("It has printed nothing yet.")} />}
    </>
  );
}
