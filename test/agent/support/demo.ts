import { cpSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SUMMARY_INSTRUCTION } from "../../../src/context/fold/summary.ts";
import { writeScriptedReply, writeScriptedSummary } from "../../../src/models/demo/model.ts";
import type { Reply } from "../../support/servers/server.ts";

/** A fresh copy of the sample project, in `parent` or a new temporary folder. */
export function copySample(parent = mkdtempSync(join(tmpdir(), "tokenfold-"))): string {
  const folder = join(parent, "sample");
  cpSync("media/sample", folder, { recursive: true });
  return folder;
}

export function asksForSummary(request: unknown): boolean {
  return JSON.stringify(request).includes(SUMMARY_INSTRUCTION.slice(0, 60));
}

/** A `respond` that plays the demo's script once, for a test server of any protocol. */
export function demoResponder(): (request: any) => Reply {
  let done = 0;
  return (request) => {
    if (asksForSummary(request)) return { text: writeScriptedSummary(done) };
    const names = JSON.stringify(request.tools ?? []).match(/(?<="name":")\w+/g) ?? undefined;
    const {
      text,
      calls,
      done: next,
    } = writeScriptedReply(
      done,
      names?.map((name) => name.replace("search_files", "search")),
    );
    done = next;
    return { text, calls };
  };
}
