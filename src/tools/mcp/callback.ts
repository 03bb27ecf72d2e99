import * as l10n from "@vscode/l10n";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

/** Where the browser comes back to after a sign-in. */
export interface Callback {
  port: number;
  url: string;
  /** Only an answer that carries it is taken. */
  state: string;
  /** The authorization code. Rejects where the user refused, or `signal` was aborted first. */
  code: Promise<string>;
  close(): void;
}

/** Listens on loopback: on `port` if that is free, else on any. */
export async function listenForCallback(port: number, signal: AbortSignal): Promise<Callback> {
  const state = randomUUID();
  const server = createServer();
  const code = new Promise<string>((resolve, reject) => {
    signal.addEventListener("abort", () => reject(new Error(l10n.t("The sign-in was not finished in time."))));
    server.on("request", (request, response) => {
      const answer = new URLSearchParams(request.url?.split("?")[1]);
      if (answer.get("state") !== state) return void response.writeHead(404).end();
      const given = answer.get("code");
      response.writeHead(200, { "content-type": "text/plain; charset=utf-8", connection: "close" });
      response.end(l10n.t("Tokenfold has the answer. You can close this tab."));
      if (given) resolve(given);
      else reject(new Error(answer.get("error_description") ?? answer.get("error") ?? "no code"));
    });
  });
  // Nobody waits for it where a token could be renewed without the browser.
  code.catch(() => undefined);
  const listen = (on: number): Promise<unknown> => once(server.listen(on, "127.0.0.1"), "listening");
  await listen(port).catch(() => listen(0));
  const { port: taken } = server.address() as AddressInfo;
  return { port: taken, url: `http://127.0.0.1:${taken}/callback`, state, code, close: () => void server.close() };
}
