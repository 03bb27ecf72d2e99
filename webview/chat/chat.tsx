import "../styles/chat.css";
import type { VNode } from "preact";
import { TimelineStrip } from "../dashboard/dashboard.tsx";
import { useObservable } from "../observable.ts";
import { ApprovalPrompt } from "./approval/prompt.tsx";
import { BackgroundCommandList, OtherConversations, RunStatusLine, WorktreeLine } from "./live.tsx";
import { Checklist } from "./checklist.tsx";
import { Composer } from "./composer.tsx";
import { RunReviewCard } from "./review.tsx";
import { run, status, transcript } from "./state.ts";
import { Transcript } from "./transcript.tsx";
import { Welcome } from "./welcome.tsx";

export function ChatTab(): VNode | null {
  const current = useObservable(status);
  const { epoch, rows } = useObservable(transcript);
  const isRunning = useObservable(run) !== undefined;
  if (!current) return null;
  return (
    <>
      <TimelineStrip />
      {rows.length === 0 && !isRunning ? <Welcome status={current} /> : <Transcript key={epoch} />}
      <div class="dock column">
        <OtherConversations others={current.others} />
        {current.worktree && !current.readOnly && <WorktreeLine folder={current.worktree} />}
        <Checklist />
        <ApprovalPrompt />
        {!current.readOnly && <RunReviewCard />}
        {!current.readOnly && <BackgroundCommandList />}
        <RunStatusLine />
        {!current.readOnly && <Composer status={current} />}
      </div>
    </>
  );
}
