import * as l10n from "@vscode/l10n";
import { joinText, listCalls } from "../../conversation/content.ts";
import { listCurrentBranch } from "../../conversation/conversation.ts";
import { type Event, FORMAT_VERSION } from "../../conversation/events.ts";
import { migrateEvents, type StoredEvent } from "../../conversation/store/migrate.ts";
import { isEvent, isUnknownEvent, readFormatVersion } from "../../conversation/store/schema.ts";
import type { RecordedMessage } from "../recorded.ts";
import type { CountSkipped, ImportFormat } from "./format.ts";
import { TranscriptBuilder } from "./transcript.ts";

/** Tokenfold's own logs, with every result in full, to see what another preset would have sent. */
export const tokenfold: ImportFormat = {
  recognises: (record) => readFormatVersion(record) !== undefined,
  createReader(skip) {
    const events: StoredEvent[] = [];
    return {
      add(record: unknown) {
        const version = readFormatVersion(record);
        if (isEvent(record)) events.push(record);
        else if (isUnknownEvent(record) || (version ?? 0) > FORMAT_VERSION) {
          throw new Error(l10n.t("This log was written by a newer version of Tokenfold. Update Tokenfold to open it."));
        } else if (version === undefined) skip("malformed");
      },
      finish: () => ({ messages: convertEvents(migrateEvents(events), skip), sidechains: [] }),
    };
  },
};

function convertEvents(events: Event[], skip: CountSkipped): RecordedMessage[] {
  const transcript = new TranscriptBuilder(skip);
  const branch = new Set(listCurrentBranch(events));
  for (const event of events) {
    const { at } = event;
    if (!branch.has(event)) skip("rewound");
    else if (event.type === "user" || event.type === "note") {
      transcript.addText(event.type, event.text, at);
    } else if (event.type === "attachment") transcript.addText("note", event.text, at);
    else if (event.type === "file") transcript.addText("note", event.update?.diff ?? event.text, at);
    else if (event.type === "result") {
      const { callId, text, source, failure } = event;
      transcript.addResult({ callId, text, source, failed: failure && true, at });
    } else if (event.type === "reply") {
      const { model, usage, estimated } = event.charge;
      const reply = transcript.addReply({
        text: joinText(event.parts),
        usage: estimated ? undefined : usage,
        model,
        at,
      });
      for (const { id, name, arguments: args } of listCalls(event.parts))
        transcript.addCall(reply, { id, name, arguments: args });
    } else skip(event.type);
  }
  return transcript.finish();
}
