import * as vscode from "vscode";
import type { Conversation } from "../../conversation/conversation.ts";
import type { EventId } from "../../conversation/measures.ts";
import type { Chat } from "../chat.ts";
import { originalText, requestText, shortText } from "./request-text.ts";

const SCHEME = "tokenfold-sent";
const TEXTS = { request: requestText, original: originalText, short: shortText };

/** A text as the log's first `length` events give it, so that an open document never goes stale. */
interface Address {
  text: keyof typeof TEXTS;
  conversation: string;
  length: number;
  id: EventId;
}

export function registerDocuments(chat: Chat): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    async provideTextDocumentContent(uri) {
      const { text, conversation, length, id } = JSON.parse(uri.query) as Address;
      const shown = chat.conversation;
      const { events } = shown?.header.id === conversation ? shown : await chat.services.store.read(conversation);
      return TEXTS[text](events.slice(0, length), id);
    },
  });
}

/** Opens the request that `reply` answered, or without one the next request. */
export async function openRequest({ header, events }: Conversation, reply?: EventId): Promise<void> {
  const event = reply === undefined ? undefined : events[reply];
  const length = event?.type === "reply" ? event.request : events.length;
  const calls = events.slice(0, reply).filter(({ type }) => type === "reply" || type === "spend").length;
  const name = event ? vscode.l10n.t("Request {0}", calls + 1) : vscode.l10n.t("Next request");
  await vscode.window.showTextDocument(uriOf(name, { text: "request", conversation: header.id, length, id: length }));
}

export async function openOriginal({ header }: Conversation, id: EventId): Promise<void> {
  const address: Address = { text: "original", conversation: header.id, length: id + 1, id };
  await vscode.window.showTextDocument(uriOf(vscode.l10n.t("Message {0}", id), address));
}

export async function openTrim({ header, events }: Conversation, id: EventId): Promise<void> {
  const address = { conversation: header.id, length: events.length, id };
  await vscode.commands.executeCommand(
    "vscode.diff",
    uriOf(vscode.l10n.t("Original"), { ...address, text: "original" }),
    uriOf(vscode.l10n.t("As sent"), { ...address, text: "short" }),
    vscode.l10n.t("Message {0}: original ↔ as sent", id),
  );
}

function uriOf(name: string, address: Address): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${name}.txt`, query: JSON.stringify(address) });
}
