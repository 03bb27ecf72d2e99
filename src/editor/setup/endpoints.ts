// How the editor reaches models: with its own network settings, its secret storage, and the models that it offers itself.
import { PROVIDER_FACTS } from "../../agent/model/providers.ts";
import type { ModelSettings } from "../../agent/settings.ts";
import type { ListedModel } from "../../models/facts/listing.ts";
import { type ProviderAddress, resolveBaseUrl, hasEndpoint } from "../../models/providers.ts";
import type { ModelOptions } from "../../wiring/models.ts";
import { connectEditorModel, listEditorModels } from "../language-model.ts";
import type { ApiKeys } from "./keys.ts";
import http from "node:http";
import https from "node:https";
import { Readable } from "node:stream";
import * as vscode from "vscode";

export type OfferedModel = ListedModel & { name?: string };

const STATUSES_WITHOUT_BODY = new Set([204, 205, 304]);

/**
 * Sends requests to model endpoints. VS Code applies its proxy settings and the system's certificates to `http` as it does
 * to `fetch`, but its `fetch` gives up after 300 silent seconds whatever the caller asks, and a local model may need more.
 */
const editorFetch = Object.assign(send, { findProxy });

export function describeHost(address: ProviderAddress): string {
  return hasEndpoint(address) ? resolveBaseUrl(address).host : PROVIDER_FACTS[address.provider].label;
}

export async function listOfferedModels(settings: ModelSettings, key: string | undefined): Promise<OfferedModel[]> {
  if (settings.provider === "vscode-lm") return listEditorModels();
  const { listModels } = await import("../../models/connect.ts");
  return listModels(settings, { key, fetch: editorFetch, inEditor: true });
}

export function createModelAccess(keys: ApiKeys): Omit<ModelOptions, "settings"> {
  return {
    fetch: editorFetch,
    findKey: (model) => keys.get(model),
    findSecret: (model, name) => keys.get(model, name),
    editorModel: connectEditorModel,
  };
}

function send(url: string, { method, headers, body, signal }: RequestInit): Promise<Response> {
  const options = { method, headers: Object.fromEntries(new Headers(headers)), signal: signal ?? undefined };
  return new Promise((resolve, reject) => {
    const request = (url.startsWith("https:") ? https : http).request(url, options, (response) => {
      const { statusCode = 0 } = response;
      const status = statusCode >= 200 && statusCode < 600 ? statusCode : 502;
      const fields = Object.entries(response.headers).map(([name, value]) => [name, String(value)]);
      const stream = STATUSES_WITHOUT_BODY.has(status) ? null : (Readable.toWeb(response) as ReadableStream);
      resolve(new Response(stream, { status, headers: Object.fromEntries(fields) as Record<string, string> }));
    });
    request.on("error", reject).end(body);
  });
}

/** For error messages only: VS Code itself routes the request. */
function findProxy({ host, hostname }: URL): string | undefined {
  const settings = vscode.workspace.getConfiguration("http");
  const isNamed = (entry: string): boolean =>
    entry === "*" || [host, hostname].some((name) => `.${name}`.endsWith(entry.trim().replace(/^\.?/, ".")));
  const isDirect = ["localhost", "127.0.0.1", ...settings.get<string[]>("noProxy", [])].some(isNamed);
  return isDirect || settings.get("proxySupport") === "off" ? undefined : settings.get<string>("proxy") || undefined;
}
