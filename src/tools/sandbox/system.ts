import * as l10n from "@vscode/l10n";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CommandJob } from "../commands/job.ts";
import { prepareLaunch } from "../commands/launch.ts";
import { findShell } from "../commands/shell.ts";
import { findProgram } from "../../files/find-program.ts";
import { wrapInBubblewrap } from "./bubblewrap.ts";
import type { Confine } from "./confinement.ts";
import { wrapInSeatbelt } from "./seatbelt.ts";

const SELF_TEST = "echo > written && ! cat hidden 2>/dev/null && ! (echo > ../outside) 2>/dev/null";
const SELF_TEST_TIMEOUT_MS = 30_000;
const APPARMOR_SWITCH = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
const APPARMOR_FIX = [
  "sudo apt install apparmor-profiles",
  "sudo install -m 0644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/",
  "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict",
].join(" && ");

/** Returns this system's sandbox after a trial command has shown that it works. Throws with the cause and any fix. */
export async function verifySandbox(assets: string, roots: string[]): Promise<Confine> {
  const confine = chooseSandbox(roots);
  const folder = await makeTemporaryFolder();
  try {
    const [inside, own] = [join(folder, "inside"), join(folder, "own")];
    await Promise.all([mkdir(inside), mkdir(own)]);
    await writeFile(join(inside, "hidden"), "");
    const hidden = [{ path: join(inside, "hidden"), isFolder: false, isInWorkspace: false }];
    // On macOS, the temporary folder around it would be writable.
    const bounds = { writable: [inside], readOnly: [folder], unmountable: [], hidden, workTrees: [] };
    const launch = await confine(prepareLaunch(findShell("/bin/sh"), SELF_TEST, inside, {}), {
      bounds,
      tracked: [],
      folder: own,
      assets,
      closedPorts: [],
    });
    const job = new CommandJob(launch, randomUUID());
    const timer = setTimeout(() => void job.stop(), SELF_TEST_TIMEOUT_MS);
    const { code } = await job.ended.finally(() => clearTimeout(timer));
    if (code === 0 && existsSync(join(inside, "written"))) return confine;
    throw new Error(describeTrouble(job.latestOutput.trim().split("\n", 1)[0] ?? ""));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export async function makeTemporaryFolder(): Promise<string> {
  return realpath(await mkdtemp(join(tmpdir(), "tokenfold-sandbox-")));
}

function chooseSandbox(roots: string[]): Confine {
  if (process.platform === "darwin") return wrapInSeatbelt;
  if (process.platform !== "linux")
    throw new Error(l10n.t("It needs Linux or macOS. On Windows, open the folder in WSL 2."));
  // A command can write to a folder of the PATH such as .venv/bin.
  const bwrap = findProgram("bwrap", { outside: roots });
  if (!bwrap) throw new Error(l10n.t("Install the package bubblewrap, as with “sudo apt install bubblewrap”."));
  return (launch, confinement) => wrapInBubblewrap(bwrap, launch, confinement);
}

export function describeTrouble(errorLine: string, appArmorSwitch = APPARMOR_SWITCH): string {
  if (errorLine === "") return l10n.t("A trial command was not confined.");
  if (!/namespace|uid map|RTM_NEWADDR/.test(errorLine)) return errorLine;
  if (existsSync(appArmorSwitch) && readFileSync(appArmorSwitch, "utf8").trim() === "1") {
    return l10n.t(
      "AppArmor keeps bubblewrap from creating namespaces, as on Ubuntu 24.04. To load its profile, run: {0}",
      APPARMOR_FIX,
    );
  }
  return l10n.t("This system or container does not let bubblewrap create namespaces ({0}).", errorLine);
}
