import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, connect, type Socket } from "node:net";

/** A proxy on loopback. It tunnels every CONNECT to `port` on loopback, whatever the host; without one it stays silent. */
export async function startProxy(port?: number) {
  const targets: string[] = [];
  const sockets: Socket[] = [];
  const server = createServer((request) => void targets.push(request.url ?? ""));
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  server.on("connect", (request, client) => {
    targets.push(request.url ?? "");
    if (port === undefined) return;
    const upstream = connect(port, "127.0.0.1").on("error", () => client.destroy());
    sockets.push(upstream);
    client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
    client.pipe(upstream).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    host: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    targets,
    async close() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), "close");
    },
  };
}
