// Prints every l10n.t string of src and webview as an untranslated bundle.
import { transformSync } from "esbuild";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { runInNewContext } from "node:vm";

const CALL = /\bl10n\.t\(\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`$\\]|\$(?!\{)|\\.)*`)?(?=\s*([,)])?)/g;

/** Throws where a message is not one plain string, since it could never be translated. */
export function messagesIn(source, path) {
  // Compiling first drops the comments.
  const { code } = transformSync(source, { loader: path.endsWith("x") ? "tsx" : "ts", minifyWhitespace: true });
  return [...code.matchAll(CALL)].map(({ 1: literal, 2: end, index }) => {
    if (literal && end) return runInNewContext(literal);
    throw new Error(`${path}: l10n.t needs a plain string: ${code.slice(index, index + 80)}`);
  });
}

export function extractMessages() {
  const paths = ["src", "webview"]
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
    .filter((path) => /\.tsx?$/.test(path));
  return [...new Set(paths.sort().flatMap((path) => messagesIn(readFileSync(path, "utf8"), path)))];
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  console.log(JSON.stringify(Object.fromEntries(extractMessages().map((text) => [text, text])), null, 2));
}
