import { cpSync, mkdtempSync, readdirSync, realpathSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const NOT_SOURCE = /^(\.git|node_modules|dist|test-results|.*\.(vsix|tgz))$/;

/** Copies the sources to `<scratch>/checkout`, since packing rebuilds the dist/ that other tests are reading. */
export function copyCheckout() {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "tokenfold-release-")));
  const checkout = join(scratch, "checkout");
  for (const name of readdirSync(".").filter((entry) => !NOT_SOURCE.test(entry))) {
    cpSync(name, join(checkout, name), { recursive: true });
  }
  symlinkSync(resolve("node_modules"), join(checkout, "node_modules"));
  return { scratch, checkout };
}
