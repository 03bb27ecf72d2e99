import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Conversation } from "../../conversation/conversation.ts";
import type { EventId } from "../../conversation/measures.ts";
import type { Chat } from "../chat.ts";
import { formatOriginal, formatRequest, formatShortForm } from "./request-text.ts";

const SCHEME = "tokenfold-sent";
const TEXTS = { request: formatRequest, original: formatOriginal, short: formatShortForm };

/** Identifies a document. Its text is built from the log's first `length` events, so it never goes stale. */
interface DocumentAddress {
  text: keyof typeof TEXTS;
  conversation: string;
  length: number;
  id: EventId;
}

/** Keeps the texts that are not in any log for as long as their documents are open. */
const unloggedTexts = new Map<string, string>();

export function registerDocuments(chat: Chat): vscode.Disposable {
  const closing = vscode.workspace.onDidCloseTextDocument(({ uri }) => unloggedTexts.delete(uri.fragment));
  const provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    async provideTextDocumentContent(uri) {
      if (uri.fragment) return unloggedTexts.get(uri.fragment);
      const { text, conversation, length, id } = JSON.parse(uri.query) as DocumentAddress;
      const shown = chat.conversation;
      const { events } = shown?.header.id === conversation ? shown : await chat.services.store.read(conversation);
      return TEXTS[text](events.slice(0, length), id);
    },
  });
  return vscode.Disposable.from(closing, provider);
}

export async function openText(name: string, text: string): Promise<void> {
  const fragment = randomUUID();
  unloggedTexts.set(fragment, text);
  await vscode.window.showTextDocument(vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, fragment }));
}

/** Opens the request that `reply` answered. */
export async function openRequest({ header, events }: Conversation, reply: EventId): Promise<void> {
  const event = events[reply];
  if (event?.type !== "reply") return;
  const calls = events.slice(0, reply).filter(({ type }) => type === "reply" || type === "spend").length;
  const address: DocumentAddress = {
    text: "request",
    conversation: header.id,
    length: event.request,
    id: event.request,
  };
  await vscode.window.showTextDocument(buildUri(vscode.l10n.t("Request {0}", calls + 1), address));
}

export async function openOriginal({ header }: Conversation, id: EventId): Promise<void> {
  const address: DocumentAddress = { text: "original", conversation: header.id, length: id + 1, id };
  await vscode.window.showTextDocument(buildUri(vscode.l10n.t("Message {0}", id), address));
}

export async function openTrim({ header, events }: Conversation, id: EventId): Promise<void> {
  const address = { conversation: header.id, length: events.length, id };
  await vscode.commands.executeCommand(
    "vscode.diff",
    buildUri(vscode.l10n.t("Original"), { ...address, text: "original" }),
    buildUri(vscode.l10n.t("As sent"), { ...address, text: "short" }),
    vscode.l10n.t("Message {0}: original ↔ as sent", id),
  );
}

function buildUri(name: string, address: DocumentAddress): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${name}.txt`, query: JSON.stringify(address) });
}
