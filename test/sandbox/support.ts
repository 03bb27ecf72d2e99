import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished, vi } from "vitest";
import type { Rights } from "../../src/agent/settings.ts";
import { folderWith, workbench } from "../tools/workbench.ts";

const POINTERS_INTO_HOME = /^(XDG_|GO(PATH|CACHE|MODCACHE)$|CARGO_HOME$|npm_config_|GIT_|(http|https|all|no)_proxy$)/i;

/** The real toolbox with the sandbox on, and a scratch folder as the user's home. */
export function sandboxed(tree = {}, rights: Partial<Rights> = {}, inHome = {}, options = {}) {
  const home = folderWith({ ".gitconfig": "[user]\nname = T\nemail = t@example.com\n", ...inHome });
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of Object.keys(process.env)) if (POINTERS_INTO_HOME.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv("HOME", home);
  vi.stubEnv("LC_ALL", "C");
  const bench = workbench(tree, { sandbox: true, ...rights }, options);
  const run = async (command: string, more = {}) => (await bench.call("run_command", { command, ...more })).text;
  return { ...bench, home, run };
}

/** A server on a loopback address, and the paths that it was asked for. */
export async function serverAt(host: string) {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    asked.push(request.url!);
    response.end("served");
  }).listen(0, host);
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { asked, port, url: `http://${host}:${port}` };
}
