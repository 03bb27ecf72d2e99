import type { ChildProcess } from "node:child_process";
import { existsSync, lstatSync, readFileSync, readlinkSync } from "node:fs";
import type { Socket } from "node:net";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import type { Launch } from "../commands/launch.ts";
import { type SandboxBounds, isInside, listUnmovableFolders, resolveRealPaths } from "./bounds.ts";
import { LoopbackBridge } from "./loopback.ts";
import { type MaskMount, makeMasks } from "./masks.ts";
import type { RelayMessage } from "./relay.ts";
import type { Confinement } from "./confinement.ts";

/** Without `--cap-drop`, root could undo the mounts. */
const ISOLATION_ARGS = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--ro-bind", "/", "/"];
const SYSTEM_ARGS = ["--dev", "/dev", "--proc", "/proc"];
/** Other programs keep their sockets in these folders, so a command gets empty ones of its own. */
const EMPTIED_FOLDERS = ["/tmp", "/var/tmp", "/run", "/mnt/wslg"];
/** Where NixOS keeps its programs. */
const NIXOS_FOLDERS = ["/run/current-system", "/run/opengl-driver"];

/** The same launch inside bubblewrap. */
export async function wrapInBubblewrap(bwrap: string, launch: Launch, confinement: Confinement): Promise<Launch> {
  const { bounds, tracked, folder, assets, closedPorts } = confinement;
  const masks = await makeMasks(bounds, tracked, folder);
  const needed = [
    assets,
    folder,
    process.execPath,
    launch.program,
    launch.cwd,
    homedir(),
    ...(launch.env.PATH?.split(delimiter) ?? []),
  ];
  const relay = [process.execPath, join(assets, "relay.js")];
  const { program, args, cwd } = launch;
  const env = { ...launch.env, TMPDIR: "/tmp" };
  return {
    // Bubblewrap ignores SIGTERM. If it died of it, the command would be killed before it could clean up.
    program: "/bin/sh",
    args: [
      "-c",
      'trap "" TERM; exec "$@"',
      "sh",
      bwrap,
      ...ISOLATION_ARGS,
      ...SYSTEM_ARGS,
      ...listMounts(bounds, masks, needed),
      ...relay,
    ],
    cwd: "/",
    env: { ELECTRON_RUN_AS_NODE: "1", LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
    attachIpc: (child) => void startRelay(child, { program, args, cwd, env }, closedPorts),
  };
}

async function startRelay(child: ChildProcess, run: RelayMessage["run"], closedPorts: number[]): Promise<void> {
  const send = (message: RelayMessage, socket?: Socket): void =>
    void child.send(message, socket, (error) => error && socket?.destroy());
  const loopback = new LoopbackBridge(send, closedPorts);
  child.on("message", (message, socket) => loopback.receive(Object(message) as RelayMessage, socket));
  child.once("exit", () => loopback.close());
  await loopback.offer();
  send({ run });
}

/**
 * Bubblewrap's arguments for the file system. `masks` cover the hidden paths. A later mount covers an earlier one, so
 * parents come before their children.
 */
function listMounts(bounds: SandboxBounds, masks: MaskMount[], needed: string[]): string[] {
  const { writable, readOnly } = bounds;
  const emptied = resolveRealPaths(EMPTIED_FOLDERS);
  const bind = (flag: string) => (path: string) => ({ path, args: [flag, path, path] });
  // If a needed folder lies in an emptied one such as /tmp, its top folder there stays visible and read-only.
  const keptVisible = [...writable, ...needed, ...resolveRealPaths(needed)].flatMap((path) => {
    const top = /^(\/var)?\/tmp\/[^/]+|^\/run\/media/.exec(path)?.[0];
    return top !== undefined && existsSync(top) ? top : [];
  });
  const isVisible = (path: string): boolean => !isInside(emptied, path) || isInside(keptVisible, path);
  const sockets = listListeningSockets().filter(
    (path) => isVisible(path) && !masks.some((mask) => isInside([mask.path], path)),
  );
  const mounts = [
    ...emptied.map((path) => ({ path, args: ["--tmpfs", path] })),
    // Mounting a link's target would show it a second time, without its masks.
    ...[...new Set([...keptVisible, ...NIXOS_FOLDERS.filter(existsSync)])].map((path) =>
      lstatSync(path).isSymbolicLink()
        ? { path, args: ["--symlink", readlinkSync(path), path] }
        : bind("--ro-bind")(path),
    ),
    ...writable.map(bind("--bind")),
    ...readOnly.map(bind("--ro-bind")),
    ...sockets.map((path) => ({ path, args: ["--ro-bind", "/dev/null", path] })),
    ...masks,
  ].sort((one, other) => one.path.length - other.path.length);
  const readOnlyMasks = masks.flatMap(({ path, isFolder }) => (isFolder ? ["--remount-ro", path] : []));
  // A mount point cannot be renamed, so each of these folders becomes one. Later mounts cover them, so that files can
  // still move between them.
  const renameGuards = listUnmovableFolders({
    ...bounds,
    hidden: bounds.hidden.filter(({ isMovable }) => !isMovable),
  }).flatMap((path) => ["--ro-bind", path, path]);
  return [...renameGuards, ...mounts.flatMap(({ args }) => args), ...readOnlyMasks];
}

/** These are hidden, since a read-only mount would still let a command connect to a daemon such as Docker's. */
function listListeningSockets(): string[] {
  const listed = [...readFileSync("/proc/net/unix", "utf8").matchAll(/ 00010000 \w{4} \w\w +\d+ (\/.*)$/gm)];
  return resolveRealPaths(listed.map(([, path = ""]) => path)).filter((path) => lstatSync(path).isSocket());
}
