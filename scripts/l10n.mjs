// Drops stale messages from the Chinese bundle, and prints those that it lacks.
import { transformSync } from "esbuild";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { runInNewContext } from "node:vm";

const CALL = /\bl10n\.t\(\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`$\\]|\$(?!\{)|\\.)*`)?(?=\s*([,)])?)/g;

/** Throws where a message is not one plain string, since it could never be translated. */
export function findMessages(source, path) {
  if (!source.includes("l10n")) return [];
  // Compiling first drops the comments.
  const { code } = transformSync(source, { loader: path.endsWith("x") ? "tsx" : "ts", minifyWhitespace: true });
  return [...code.matchAll(CALL)].map(({ 1: literal, 2: end, index }) => {
    if (literal && end) return runInNewContext(literal);
    throw new Error(`${path}: l10n.t needs a plain string: ${code.slice(index, index + 80)}`);
  });
}

/** The command line and its ACP server speak English only. */
export function extractMessages() {
  const paths = ["src", "webview"]
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
    .filter((path) => /\.tsx?$/.test(path) && !["cli", "acp"].some((host) => path.startsWith(`src${sep}${host}`)));
  return [...new Set(paths.sort().flatMap((path) => findMessages(readFileSync(path, "utf8"), path)))];
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  const path = "media/l10n/bundle.l10n.zh-cn.json";
  const bundle = JSON.parse(readFileSync(path, "utf8"));
  const messages = extractMessages();
  const asBundle = (texts) =>
    JSON.stringify(Object.fromEntries(texts.map((text) => [text, bundle[text] ?? ""])), null, 2);
  writeFileSync(path, `${asBundle(messages.filter((text) => bundle[text]))}\n`);
  console.log(asBundle(messages.filter((text) => !bundle[text])));
}
