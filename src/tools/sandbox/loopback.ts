import { readFile } from "node:fs/promises";
import { connect, createServer, type Server, Socket } from "node:net";
import { LIMITS } from "../../limits.ts";

const POLL_MS = 300;

/** The loopback addresses that a listener answers at, by its address as /proc/net writes it. */
const ANSWERS_AT: Record<string, string[]> = {
  "00000000": ["127.0.0.1"],
  "0100007F": ["127.0.0.1"],
  "0000000000000000FFFF00000100007F": ["127.0.0.1"],
  "00000000000000000000000001000000": ["::1"],
  "00000000000000000000000000000000": ["127.0.0.1", "::1"],
};
const ENDPOINT = /^(127\.0\.0\.1|::1) (\d{1,5})$/;

/** Endpoints are written `127.0.0.1 3000`. A message with `connect` comes with the accepted socket. */
export interface LoopbackMessage {
  listening?: string[];
  connect?: string;
}

/**
 * Joins a Linux sandbox's private loopback to the machine's. One bridge runs on each side: it listens on the ports
 * where the other side has a server, and hands over the connections that it accepts.
 */
export class LoopbackBridge {
  readonly #send: (message: LoopbackMessage, socket?: Socket) => void;
  readonly #closedPorts: number[];
  readonly #forwarders = new Map<string, Server>();
  #offered: string[] = [];
  #timer?: NodeJS.Timeout;
  #isClosed = false;

  /** `closedPorts` of this side are not offered to the other. */
  constructor(send: (message: LoopbackMessage, socket?: Socket) => void, closedPorts: number[] = []) {
    this.#send = send;
    this.#closedPorts = closedPorts;
  }

  /** Tells the other side of this side's servers, now and whenever they change. */
  async offer(): Promise<void> {
    // Our own forwarders are not offered as servers, even one that closes while the ports are being listed.
    const before = new Set(this.#forwarders.keys());
    const all = await listListeningEndpoints();
    if (this.#isClosed) return;
    const own = all.filter(
      (each) =>
        !before.has(each) && !this.#forwarders.has(each) && !this.#closedPorts.includes(parseEndpoint(each).port),
    );
    if (own.join() !== this.#offered.join()) this.#send({ listening: own });
    this.#offered = own;
    this.#timer = setTimeout(() => void this.offer(), POLL_MS).unref();
  }

  /** What comes from inside a sandbox is not trusted. */
  receive({ listening, connect: endpoint }: LoopbackMessage, socket: unknown): void {
    if (Array.isArray(listening) && !this.#isClosed)
      this.#replaceForwarders(listening.filter(isEndpoint).slice(0, LIMITS.sandboxPorts));
    if (!(socket instanceof Socket)) return;
    if (endpoint === undefined || !this.#offered.includes(endpoint)) return void socket.destroy();
    const server = connect({ ...parseEndpoint(endpoint), allowHalfOpen: true, noDelay: true });
    socket.allowHalfOpen = true;
    for (const [from, to] of [
      [socket, server],
      [server, socket],
    ] as const) {
      from
        .unref()
        .on("error", () => to.destroy())
        .pipe(to);
    }
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    this.#replaceForwarders([]);
  }

  #replaceForwarders(endpoints: string[]): void {
    for (const [endpoint, server] of this.#forwarders) {
      if (endpoints.includes(endpoint)) continue;
      server.close();
      this.#forwarders.delete(endpoint);
    }
    for (const endpoint of endpoints) {
      if (this.#forwarders.has(endpoint)) continue;
      const server = createServer({ pauseOnConnect: true, noDelay: true }, (socket) =>
        this.#send({ connect: endpoint }, socket),
      );
      this.#forwarders.set(endpoint, server);
      // The port is taken or privileged, or there is no IPv6.
      server
        .on("error", () => this.#forwarders.delete(endpoint))
        .listen(parseEndpoint(endpoint))
        .unref();
    }
  }
}

async function listListeningEndpoints(): Promise<string[]> {
  const tables = await Promise.all(
    ["tcp", "tcp6"].map((name) => readFile(`/proc/net/${name}`, "latin1").catch(() => "")),
  );
  const listeners = [...tables.join("").matchAll(/: (\w+):(\w{4}) \w+:0000 0A /g)];
  const endpoints = listeners.flatMap(([, address = "", port = ""]) =>
    (ANSWERS_AT[address] ?? []).map((host) => `${host} ${parseInt(port, 16)}`),
  );
  return [...new Set(endpoints)].sort();
}

function isEndpoint(value: unknown): boolean {
  return typeof value === "string" && ENDPOINT.test(value) && parseEndpoint(value).port < 2 ** 16;
}

function parseEndpoint(endpoint: string): { host: string; port: number } {
  const [host = "", port] = endpoint.split(" ");
  return { host, port: Number(port) };
}
