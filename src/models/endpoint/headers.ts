import * as l10n from "@vscode/l10n";
import { ModelError } from "../../agent/model/model.ts";

/** The user's extra headers, ready to send, and the secrets that must be redacted from error messages. */
export interface ExtraHeaders {
  values: Record<string, string>;
  secrets: string[];
}

interface Placeholder {
  /** The whole placeholder, as the user wrote it. */
  text: string;
  source: "env" | "secret";
  name: string;
}

/** Fills in `${env:NAME}` and `${secret:NAME}`. If one has no value, the error says how to set it. */
export async function fillHeaders(
  headers: Record<string, string> = {},
  env: NodeJS.ProcessEnv,
  findSecret?: (name: string) => Promise<string | undefined>,
): Promise<ExtraHeaders> {
  const filled: ExtraHeaders = { values: {}, secrets: [] };
  for (const [header, template] of Object.entries(headers)) {
    let value = template;
    for (const { text, source, name } of findPlaceholders(template)) {
      const secret = (source === "env" ? env[name] : await findSecret?.(name))?.trim();
      if (!secret) throw explainMissingValue(header, source, name, findSecret !== undefined);
      filled.secrets.push(secret);
      value = value.replace(text, () => secret);
    }
    if (!/^[ -~]*$/.test(value)) {
      throw new ModelError(
        "auth",
        l10n.t("The header {0} holds a character that cannot be sent. Use only ASCII.", header),
      );
    }
    if (/auth|key|token|secret|cookie/i.test(header)) filled.secrets.push(value.replace(/^\w+ /, ""));
    filled.values[header] = value;
  }
  return filled;
}

function explainMissingValue(header: string, source: string, name: string, hasStorage: boolean): ModelError {
  if (source === "env") {
    return new ModelError(
      "auth",
      l10n.t("The header {0} needs the environment variable {1}, which is not set.", header, name),
    );
  }
  const message = hasStorage
    ? l10n.t("The header {0} needs the secret {1}. Enter it.", header, name)
    : l10n.t(
        "The header {0} names the secret {1}, which only the editor keeps. Name an environment variable instead.",
        header,
        name,
      );
  return new ModelError("auth", message, { fix: "key" });
}

/** Finds each `${env:NAME}` and `${secret:NAME}` in a header's value. `${NAME}` is short for `${env:NAME}`. */
export function findPlaceholders(value: string): Placeholder[] {
  return [...value.matchAll(/\$\{(?:(env|secret):)?([\w.-]+)\}/g)].map(([text, source, name = ""]) => ({
    text,
    source: source === "secret" ? source : "env",
    name,
  }));
}
