// Opens an editor with the extension on a scratch copy of the sample project.
import { execSync, spawn } from "node:child_process";
import { cpSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { startCodeServer } from "./code-server.mjs";
import { onPath } from "./programs.mjs";

const folder = join(realpathSync(mkdtempSync(join(tmpdir(), "tokenfold-demo-"))), "sample");
cpSync("media/sample", folder, { recursive: true });
// Tells the extension that it may offer the demo and run it in place.
writeFileSync(join(folder, ".tokenfold-demo"), "");

if (onPath("code")) {
  await import("./build.mjs");
  execSync(`code --new-window --extensionDevelopmentPath="${resolve()}" "${folder}"`, { stdio: "inherit" });
} else {
  await import("./package.mjs");
  const profile = join(homedir(), ".cache", "tokenfold", "profile");
  const { url } = await startCodeServer({ profile, vsixFiles: [resolve("tokenfold.vsix")] });
  const address = `${url}?folder=${encodeURI(folder)}`;
  const opener = onPath(process.platform === "darwin" ? "open" : "xdg-open");
  const hasScreen = process.platform === "darwin" || process.env.DISPLAY || process.env.WAYLAND_DISPLAY;
  if (opener && hasScreen) spawn(opener, [address], { stdio: "ignore", detached: true }).unref();
  console.log(`\nThe editor is at ${address}`);
  console.log("It has no password, so anyone logged in to this machine can reach it. Ctrl+C stops it.");
}
