import * as l10n from "@vscode/l10n";
import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { isMessage, View } from "../context/index.ts";
import { joinBilledText } from "../conversation/content.ts";
import type { MessageEvent } from "../conversation/events.ts";
import { DashboardFeed } from "../dashboard/feed.ts";
import { labelMessage } from "../dashboard/labels.ts";
import { clip, shortenToLine } from "../text.ts";
import { LIMITS } from "../limits.ts";
import type { DashboardUpdate, PageBootData, ReportMessage, SavedReport } from "../protocol.ts";
import type { StoredLog } from "../usage/atif.ts";
import { chooseConversation, defineCommand, readStoredLog, writeOutput } from "./stored.ts";
import { formatLocalTime, printStatus } from "./terminal.ts";

const TITLE_CHARS = 100;

export const writeReport = defineCommand(
  "report [ID] [--out FILE.html]",
  { out: { type: "string" } },
  async ({ flags, words, store, assets }) => {
    const id = await chooseConversation(store, words);
    const page = await renderPage(buildReport(await readStoredLog(store, id)), assets);
    // A page is of no use on a terminal.
    const file = flags.out ?? (process.stdout.isTTY ? `tokenfold-${id.slice(0, 8)}.html` : undefined);
    await writeOutput(file, page);
    if (file) printStatus(l10n.t("Wrote {0}. It holds the conversation's text, so read it before you share it.", file));
  },
);

function buildReport({ header, events }: StoredLog): SavedReport {
  const view = new View(events);
  const updates: DashboardUpdate[] = [];
  new DashboardFeed(events, view, (update) => updates.push(update)).update({
    details: true,
    readOnly: true,
    id: header.id,
  });
  const title = events.findLast((event) => event.type === "title") ?? events.find((event) => event.type === "user");
  const stop = events.findLast((event) => event.type === "stop");
  return {
    title: shortenToLine(title?.text ?? header.id, TITLE_CHARS),
    facts: [view.setup?.model.id ?? [], formatLocalTime(header.createdAt), stop?.text ?? []].flat(),
    updates,
    messages: events.filter(isMessage).map(describeMessage),
  };
}

function describeMessage(event: MessageEvent): ReportMessage {
  const trim = "trim" in event ? event.trim : undefined;
  const text = event.type === "reply" ? joinBilledText(event.parts) : (trim ?? event).text;
  return {
    id: event.id,
    label: labelMessage(event),
    text: clip(text, LIMITS.panelChars),
    tokens: (trim ?? event).tokens,
  };
}

/**
 * Text from the log occurs only inside JSON. The content security policy allows only our script, our style, and the
 * empty style element that the webview UI toolkit adds.
 */
async function renderPage(report: SavedReport, assets: string): Promise<string> {
  const [script = "", style = ""] = await Promise.all(
    ["js", "css"].map((ending) => readFile(join(assets, `report.${ending}`), "utf8")),
  );
  const allow = (text: string): string => `'sha256-${hash("sha256", text, "base64")}'`;
  const embed = (id: string, data: object): string =>
    `<script id="${id}" type="application/json">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>`;
  const boot: PageBootData = { language: "en", bundle: {}, imageBytes: 0, isReport: true };
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${allow(script)}; style-src ${allow(style)} ${allow("")}; font-src data:; base-uri 'none'; form-action 'none'">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Tokenfold</title>
    <style>${style}</style>
  </head>
  <body>
    <div id="app"></div>
    ${embed("boot", boot)}
    ${embed("report", report)}
    <script>${script}</script>
  </body>
</html>
`;
}
