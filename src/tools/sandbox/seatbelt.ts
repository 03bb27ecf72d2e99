import type { Launch } from "../commands/launch.ts";
import { listUnmovableFolders } from "./bounds.ts";
import type { Confinement } from "./confinement.ts";

const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

/**
 * What any program needs. Services that act for a caller, such as the keychain and Launch Services, are left out.
 * `mktemp` ignores TMPDIR and uses the user's folder under /var/folders. Only terminals made inside may be written.
 */
const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty user-preference-read file-read*)
(allow signal process-info* (target same-sandbox))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.logd") (global-name "com.apple.system.logger")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.PowerManagement.control")
  (global-name "com.apple.FSEvents") (global-name "com.apple.trustd.agent"))
(allow file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))
(allow file-write* (subpath "/private/tmp") (regex #"^/private/var/folders/[^/]+/[^/]+/T/"))
(allow mach-host*)
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;

/** The same launch under macOS's Seatbelt. */
export async function wrapInSeatbelt(launch: Launch, confinement: Confinement): Promise<Launch> {
  const args = ["-p", writeProfile(confinement), launch.program, ...launch.args];
  return { ...launch, program: SANDBOX_EXEC, args, env: { ...launch.env, TMPDIR: confinement.folder } };
}

/** Builds the Seatbelt profile. The last matching rule wins, so parent paths come before their children. */
export function writeProfile({ bounds, folder, closedPorts }: Confinement): string {
  const readOnly = [...bounds.readOnly, ...bounds.unmountable.map(({ path }) => path)];
  const [writable, hidden] = [[...bounds.writable, folder], bounds.hidden.map(({ path }) => path)];
  const under = (path: string): string => `(subpath ${quotePath(path)})`;
  // A hidden file's size and time stay readable, by which git knows that it has not changed.
  const rules = [
    ...writable.map((path) => ({ path, rule: `(allow file-read-data file-write* ${under(path)})` })),
    ...readOnly.map((path) => ({ path, rule: `(deny file-write* file-link ${under(path)})` })),
    ...hidden.map((path) => ({ path, rule: `(deny file-read-data file-write* file-link ${under(path)})` })),
  ].sort((one, other) => one.path.length - other.path.length);
  return [
    BASE,
    ...closedPorts.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`),
    `(allow network-bind (local unix-socket ${under(folder)}))`,
    `(allow network-outbound (remote unix-socket ${under(folder)}))`,
    ...rules.map(({ rule }) => rule),
    ...[...writable, ...listUnmovableFolders(bounds)].map(
      (path) => `(deny file-write-unlink (literal ${quotePath(path)}))`,
    ),
  ].join("\n");
}

function quotePath(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&")}"`;
}
