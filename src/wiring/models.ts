import * as l10n from "@vscode/l10n";
import type { Model } from "../agent/model/model.ts";
import type { ModelSettings, Settings } from "../agent/settings.ts";
import type { EndpointAccess } from "../models/connect.ts";
import type { Fetch } from "../models/endpoint/endpoint.ts";
import { fillHeaders } from "../models/endpoint/headers.ts";
import { resolveBaseUrl, hasEndpoint } from "../models/providers.ts";

export interface ModelOptions {
  settings: () => Settings;
  findKey: (settings: ModelSettings) => string | undefined | Promise<string | undefined>;
  /** Finds a secret that one of the model's headers names. Only the editor stores such secrets. */
  findSecret?: (settings: ModelSettings, name: string) => Promise<string | undefined>;
  editorModel?: (settings: ModelSettings) => Promise<Model>;
  fetch?: Fetch;
}

/** Connects once for each set of settings and key. A failure is not kept, so the next run tries again. */
export function createModelLoader(
  options: ModelOptions,
  storeDir: string,
): (settings: ModelSettings) => Promise<Model> {
  const connections = new Map<string, { credentials: string; model: Promise<Model> }>();
  return async (asked) => {
    const settings = shareRateLimit(asked, options.settings().model);
    const { findKey, findSecret } = options;
    const headers = await fillHeaders(
      settings.headers,
      process.env,
      findSecret && ((name) => findSecret(settings, name)),
    );
    const access: EndpointAccess = {
      key: await findKey(settings),
      headers,
      fetch: options.fetch,
      inEditor: findSecret !== undefined,
    };
    const credentials = JSON.stringify([access.key, headers]);
    const id = JSON.stringify(settings);
    const known = connections.get(id);
    const model = known?.credentials === credentials ? known.model : connect(settings, access, options, storeDir);
    connections.set(id, { credentials, model });
    return model.catch((error: unknown) => {
      connections.delete(id);
      throw error;
    });
  };
}

/** The rate limit is that of the main model's host, so it holds for every model there, however its address is spelt. */
function shareRateLimit(settings: ModelSettings, main: ModelSettings): ModelSettings {
  const { tokensPerMinute } = main;
  const findHost = (model: ModelSettings): string => (hasEndpoint(model) ? resolveBaseUrl(model).host : model.provider);
  return tokensPerMinute && findHost(settings) === findHost(main) ? { ...settings, tokensPerMinute } : settings;
}

async function connect(
  settings: ModelSettings,
  access: EndpointAccess,
  { editorModel }: ModelOptions,
  storeDir: string,
): Promise<Model> {
  if (settings.provider === "demo") {
    const { createDemoModel } = await import("../models/demo/model.ts");
    return createDemoModel(settings);
  }
  const { adoptModel, connectModel } = await import("../models/connect.ts");
  if (settings.provider !== "vscode-lm") return connectModel(settings, { ...access, storeDir });
  if (!editorModel) throw new Error(l10n.t("The editor's models work only in the editor. Choose another provider."));
  return adoptModel(await editorModel(settings), settings, storeDir);
}
