// Tells which values of a secret file or of the environment are secrets, and which are ordinary settings.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { parseEnv } from "node:util";
import { nameSet } from "../../shell/script.ts";

export interface Secret {
  /** The variable or file that it came from. The mask shows this. */
  name: string;
  value: string;
}

const SECRET_NAME =
  /(^|_)(\w*(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|PASSCODE|APIKEY)S?|KEYS?|PASS|PAT|SALT|\w+_PWD)(_|$)|(^|_)(CREDENTIALS?|CREDS|AUTH|AUTHORIZATION|COOKIE|PW|PSK|PIN|PINCODE|SK|PEPPER|MNEMONIC|SEED_PHRASE)$/;
/** These may hold `user:password`. */
const LOGIN_NAME = /(^|_)(USERS?|USERNAME|LOGIN|ACCOUNT|AUTH|CREDENTIALS?|CREDS)$/;
/** Names of ordinary settings, even if another part of the name suggests a secret, as in `TOKEN_FILE`. */
const SETTING_NAME =
  /(^|_)(HOST|HOSTNAME|DOMAIN|PORT|ENV|NAME|USER|USERNAME|DB|DATABASE|DIR|PATH|FILE|SOCK|REGION|ZONE|MODEL|LEVEL|MODE|TYPE|VERSION|BUCKET|TZ|TIMEZONE|LANG|LOCALE|TTL|TIMEOUT|EXPIRY|LENGTH|LIMIT|ALGORITHM|PROVIDER|DRIVER|MODULE|HEADER|PREFIX|BRANCH|IMAGE)$|(SORT|PRIMARY|PARTITION|CACHE|PUBLIC)_KEY|^GIT_CONFIG_|^MAX_/;
/** Passwords that everyone knows. They are ordinary words in code too, which masks would make unreadable. */
const WELL_KNOWN = nameSet(
  "true false null none undefined localhost password passwd pass secret token test testing admin root user guest example",
  "changeme default development production postgres postgresql mysql redis mongo minioadmin dummy placeholder required",
  "optional enabled disabled bearer basic ollama empty hidden redacted string x-oauth-basic",
);
/** Matches placeholders such as `${TOKEN}` or `<your key>`. A bracket must close, as a password may start with one. */
const PLACEHOLDER =
  /^([$#]\{.*\}|\$\(.*\)|%\(\w+\)|your[-_ ]|<your)|^(\$[A-Z_]+|\{.*\}|<.*>|\[.*\]|%[sv]|%\w+%)$|^(.)\3*$|x{5}|\*{3}|\.{3}/i;
const SHORTEST_NAMED = 4;
const SHORTEST_UNNAMED = 8;
/** Matches values such as `my-shop` or `gpt-4o-mini`. They occur in paths and code, where a mask would do harm. */
const SLUG = /^[a-z]{1,15}([-_]([a-z]{1,15}|[a-z]?\d{1,4}[a-z]?))+$/;
const RELATIVE_PATH = /^[a-z_.@-]+\d{0,2}(\/[a-z_.-]+\d{0,2})+\/?$/;
const URL_START = /^(jdbc:)?[a-z][\w+.-]*:\/\//i;
const PASSWORD_IN_VALUE = /:\/\/[^\s/:@]*:([^\s/]+)@|\b(?:password|pwd|token|secret|key|sig)=([^\s;&]+)/gi;
/** People leave a password's `/` unescaped. Digits before the first one are a port, as in `//host:80/@kim`. */
const PASSWORD_WITH_SLASH = /:\/\/[^\s/:@[]*:(?!\d{1,5}\/)((?:(?!:\/\/)[^\s?])+)@/g;
/** Matches a small number or a version. */
const NUMBER = /^(\d{1,5}|v?\d{1,2}(\.\d{1,2}){1,2})$/;
/** `name = value` or `name: value`, as INI, TOML and YAML write it. In an `.npmrc`, a registry may stand before it. */
const ENTRY = /^[ \t-]*(?:export +)?["']?(?:\/\/\S*:)?([\w.-]+)["']?[ \t]*[=:][ \t]*(.+?),?[ \t]*$/;

export function isOrdinary(value: string): boolean {
  return value.length < SHORTEST_NAMED || WELL_KNOWN.has(value.toLowerCase()) || PLACEHOLDER.test(value);
}

/** In the environment, only a variable's name or a URL's password shows a secret. */
export function findInVariables(variables: Record<string, string | undefined>): Secret[] {
  return Object.entries(variables).flatMap(([name, value = ""]) => findInEntry(name, value, false));
}

export function findInFile(path: string, text: string): Secret[] {
  const file = basename(path);
  // These mix credentials with many other values, so only the names tell them apart.
  const isAllSecret = !/^(config(\.json)?|\.npmrc|\.pypirc|.*\.tfstate)$/i.test(file);
  const entries = readJson(text, file) ?? [
    ...Object.entries(/env|\.vars$/i.test(file) ? parseEnv(text) : {}),
    ...readLines(text, file),
  ];
  return entries.flatMap(([name, value = ""]) => findInEntry(name, value, isAllSecret));
}

function readJson(text: string, file: string): [string, string][] | undefined {
  const entries: [string, string][] = [];
  try {
    JSON.parse(text, (name, value: unknown) => {
      if (typeof value === "string") entries.push([/^\d*$/.test(name) ? file : name, value]);
      return value;
    });
    return entries;
  } catch {
    return undefined;
  }
}

function readLines(text: string, file: string): [string, string][] {
  // A certificate or a public key is meant to be seen.
  const lines = text.replace(/-----BEGIN [\w ]*(CERTIFICATE|PUBLIC KEY)-----[^-]*/g, "").split(/\r?\n/);
  return lines.flatMap((whole): [string, string][] => {
    const line = whole.trim().replace(/^#\s*(?=\w+=)/, "");
    if (file === ".netrc") return [...line.matchAll(/password +(\S+)/g)].map(([, value = ""]) => ["password", value]);
    if (file === ".pgpass") return [["password", line.split(":").slice(4).join(":")]];
    if (URL_START.test(line) || /^[\w+/-]{16,}={0,2}$/.test(line)) return [[file, line]];
    const [, name, value] = ENTRY.exec(line) ?? [];
    if (name === undefined || value === undefined) return [];
    return [[name, /^(["'])(.*)\1/.exec(value)?.[2] ?? value.replace(/\s+#.*/, "")]];
  });
}

function findInEntry(name: string, whole: string, isInSecretFile: boolean): Secret[] {
  const value = whole.trim().replace(/^(Bearer|Basic) /, "");
  // A variable may hold a whole file of credentials.
  const fields = /^[{[]/.test(value) ? readJson(value, name) : undefined;
  if (fields) return fields.flatMap(([field, text]) => findInEntry(field, text, false));
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/\W/g, "_")
    .toUpperCase();
  const isSetting = SETTING_NAME.test(words);
  const hasSecretName = SECRET_NAME.test(words) && !isSetting;
  const inner = [...value.matchAll(PASSWORD_IN_VALUE), ...value.matchAll(PASSWORD_WITH_SLASH)].map(
    ([, inUrl, inList]) => inUrl ?? inList ?? "",
  );
  const parts = inner.flatMap((part) => [part, decode(part)]);
  const [, afterUser] = (LOGIN_NAME.test(words) && /^[\w.@-]{2,}:(?!\/\/)(\S+)$/.exec(value)) || [];
  if (afterUser && (/AUTH|CRED/.test(words) ? !NUMBER.test(afterUser) : !looksLikeSetting(afterUser)))
    parts.push(afterUser);
  if (URL_START.test(value)) {
    // A webhook's address holds its key.
    if (isInSecretFile || hasSecretName || words.includes("HOOK"))
      parts.push(...(value.replace(/\/\/(.*@)?[^/]*/, " $1 ").match(/[\w-]{16,}/g) ?? []).filter(isRandom));
  } else if (
    hasSecretName ? !NUMBER.test(value) && !existsSync(value) : isInSecretFile && !isSetting && !looksLikeSetting(value)
  ) {
    // A mask never spans lines, so that line numbers stay true.
    parts.push(...value.split(/\r?\n/).filter((line) => !line.startsWith("-----")));
  }
  return parts.filter((part) => !isOrdinary(part)).map((part) => ({ name, value: part }));
}

/** Whether the value is a word, slug, number, sentence, path, host, address or list. */
function looksLikeSetting(value: string): boolean {
  if (value.length < SHORTEST_UNNAMED) return true;
  if (RELATIVE_PATH.test(value)) return true;
  if (SLUG.test(value)) return !/secret|passw|token|private/.test(value);
  if (isRandom(value) && value.length >= 20 && !/^[.~]?\/|\s/.test(value)) return false;
  return /^([A-Z]?[a-z]{1,15}|[A-Z]{1,15}|v?[\d.:-]{1,12}|[\w@-]+(\.[\w-]+)+(:\d+)?|localhost:\d+)$|^([.~]*\/|[a-zA-Z]:\\)|[ ,]/.test(
    value,
  );
}

/** Whether letters mix with digits, or capitals are more frequent than in a name such as `getUserProfile`. */
function isRandom(text: string): boolean {
  if (/\d/.test(text)) return /[a-z]/i.test(text);
  return /[a-z][A-Z]/.test(text) && text.replace(/[^A-Z]/g, "").length > text.length / 4;
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
