// Replaces secrets in a text by masks such as `[secret:DB_PASSWORD]`.
import { isOrdinary, type Secret } from "./values.ts";

export const MASK = /\[secret:([\w.-]+)\]/g;

/** A shorter value is masked only where it stands as a word of its own. */
const SHORTEST_INSIDE_WORD = 10;
/** A shorter piece of a clipped value tells little, and would match ordinary words. */
const SHORTEST_PIECE = 6;
/** Tools put `…` or ` […] ` where they clip a text. A cut through a character leaves U+FFFD beside it. */
const CLIP = /\ufffd{0,3}(?: \[…\] |…)\ufffd{0,3}/;

/**
 * Keys that their issuer marks with a prefix. Secretlint's rule set does not fit: it needs Node 22, and we run on 20.
 * Rules that guess from a name in the text, as other scanners have, would mask ordinary code.
 */
const KEY_SHAPES: Record<string, RegExp> = {
  "api-key": /sk-(?:(?:ant|proj|svcacct|admin|or|sp)-[\w-]{24,}|[A-Za-z\d]{32,})|(?:gsk_|xai-|hf_)[A-Za-z\d]{32,}/,
  "github-token": /gh[pousr]_[A-Za-z\d]{36,}|github_pat_\w{60,}/,
  "gitlab-token": /glpat-[\w-]{20,}/,
  "aws-key": /A[KS]IA[A-Z\d]{16}\b/,
  "alibaba-key": /LTAI[A-Za-z\d]{12,20}\b/,
  "tencent-key": /AKID[A-Za-z\d]{32}\b/,
  "google-key": /AIza[\w-]{35}|ya29\.[\w-]{40,}|GOCSPX-[\w-]{28}/,
  "slack-token": /xox[abeprs]-\d[\w-]{20,}/,
  "stripe-key": /[sr]k_(?:live|test)_[A-Za-z\d]{20,}|whsec_[A-Za-z\d]{32,}/,
  "npm-token": /npm_[A-Za-z\d]{36}\b/,
  "pypi-token": /pypi-AgE[\w-]{50,}/,
  "sendgrid-key": /SG\.[\w-]{22}\.[\w-]{43}/,
  jwt: /eyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{20,}/,
};
const SHAPE_NAMES = Object.keys(KEY_SHAPES);
const ANY_SHAPE = new RegExp(
  `(?<![A-Za-z\\d])(?:${Object.values(KEY_SHAPES)
    .map(({ source }) => `(${source})`)
    .join("|")})`,
  "g",
);
/** Manuals and tests are full of keys such as `AKIAIOSFODNN7EXAMPLE`. */
const SAMPLE_KEY = /EXAMPLE|(.)\1{7}/;
const URL_PASSWORD = /(:\/\/[^\s/:@"'`]{0,200}:)([^\s/"'`]{1,200})(?=@[\w[])/g;
/** The key's lines may each follow a file's name, as in a search, or be joined by `\n`, as in JSON. */
const PRIVATE_KEY =
  /(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----)([^]{0,16000}?(?=-----END )|(?:\s*[A-Za-z\d+/=]{40,})+)/g;
const KEY_LINE = /(?<!\\)[A-Za-z\d+/]{40,}={0,2}/g;

export const SHAPE_MASKS = new Set([...SHAPE_NAMES, "url-password", "private-key"]);

export interface MaskedText {
  text: string;
  found: Secret[];
}

/** `isShared`: the user has sent this value to the model, so there is nothing to hide. */
export function maskSecrets(text: string, known: readonly Secret[], isShared: (value: string) => boolean): MaskedText {
  const found: Secret[] = [];
  const hide = (name: string, value: string): string => {
    if (isShared(value)) return value;
    const secret = { name: name.replace(/[^\w.-]/g, "_"), value };
    found.push(secret);
    return `[secret:${secret.name}]`;
  };
  const names = new Map(known.flatMap(({ name, value }) => listForms(value).map((form) => [form, name])));
  const patterns = new Map(
    [...names.keys()].filter((form) => text.includes(form)).map((form) => [form, toPattern(form)]),
  );
  const segments = text.split(CLIP);
  for (const [form, name] of segments.length > 1 ? [...names] : []) {
    for (const piece of findClippedPieces(segments, form)) {
      if (patterns.has(piece)) continue;
      names.set(piece, name);
      const escaped = escapePattern(piece);
      patterns.set(piece, `${escaped}(?:(?=${CLIP.source})|(?<=${CLIP.source}${escaped}))`);
    }
  }
  const longestFirst = [...patterns].sort(([one], [other]) => other.length - one.length).map(([, source]) => source);
  // A mask is matched too, and left alone, so that masking twice changes nothing.
  const pattern = new RegExp([MASK.source, ...longestFirst].join("|"), "g");
  const masked = text
    .replace(pattern, (value) => (names.has(value) ? hide(names.get(value) ?? "", value) : value))
    .replace(
      PRIVATE_KEY,
      (_, head: string, body: string) => head + body.replace(KEY_LINE, (line) => hide("private-key", line)),
    )
    .replace(ANY_SHAPE, (key, ...groups: unknown[]) =>
      SAMPLE_KEY.test(key) ? key : hide(SHAPE_NAMES[groups.indexOf(key)] ?? "", key),
    )
    .replace(URL_PASSWORD, (whole, start: string, password: string) =>
      isOrdinary(password) || /\$\{|\[secret:/.test(whole) || /^\$\w+$/.test(password)
        ? whole
        : start + hide("url-password", password),
    );
  return { text: masked, found };
}

/** Programs print a value as it is, inside a JSON string, or inside a URL. */
function listForms(value: string): string[] {
  if (/^[\w.-]+$/.test(value)) return [value];
  const json = JSON.stringify(value).slice(1, -1);
  const toHex = (unit: string): string => unit.charCodeAt(0).toString(16).padStart(4, "0");
  const ascii = json.replace(/[^ -~]/g, (unit) => `\\u${toHex(unit)}`);
  const url = encodeURIComponent(value.toWellFormed());
  return [
    value,
    json,
    // Python, PHP, Go and .NET each escape more characters than JSON demands.
    ascii,
    ascii.replaceAll("/", "\\/"),
    json.replace(/[<>&]/g, (unit) => `\\u${toHex(unit)}`),
    json.replace(/[^ -~]|[<>&'+`]/g, (unit) => `\\u${toHex(unit).toUpperCase()}`),
    url,
    url.replaceAll("%2F", "/"),
    url.replaceAll("%20", "+"),
  ];
}

/** Finds the start, end or middle of a secret that was clipped with `…`. `segments` are the texts between the clips. */
function findClippedPieces(segments: string[], value: string): string[] {
  if (value.length <= SHORTEST_PIECE) return [];
  const [head, tail] = [value.slice(0, SHORTEST_PIECE), value.slice(-SHORTEST_PIECE)];
  const pieces: string[] = [];
  for (const [index, segment] of segments.entries()) {
    const end = index < segments.length - 1 ? segment.slice(1 - value.length) : "";
    const start = index > 0 ? segment.slice(0, value.length - 1) : "";
    for (let at = end.indexOf(head); at >= 0; at = end.indexOf(head, at + 1)) {
      if (value.startsWith(end.slice(at))) pieces.push(end.slice(at));
    }
    for (let at = start.indexOf(tail); at >= 0; at = start.indexOf(tail, at + 1)) {
      if (value.endsWith(start.slice(0, at + tail.length))) pieces.push(start.slice(0, at + tail.length));
    }
    if (start && end && segment.length >= SHORTEST_PIECE && value.includes(segment)) pieces.push(segment);
  }
  return pieces;
}

function escapePattern(text: string): string {
  return text.replace(/[^\w]/g, "\\$&");
}

function toPattern(value: string): string {
  const escaped = escapePattern(value);
  // A colour code or an escaped line break may stand right before it.
  return value.length < SHORTEST_INSIDE_WORD
    ? `(?<=^|[^A-Za-z\\d]|\\[[\\d;]*m|\\\\n)${escaped}(?![A-Za-z\\d])`
    : escaped;
}
