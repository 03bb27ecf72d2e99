import * as l10n from "@vscode/l10n";
import { basename } from "node:path";
import { STDERR_HEADING } from "../../conversation/content.ts";
import type { HiddenPath } from "./bounds.ts";
import { FOLDER_MARK } from "./masks.ts";

const SCANNED_CHARS = 200_000;
const MOST_NAMES = 5;

/** The system does not say that the sandbox failed a call, so the cause is guessed from programs' error messages. */
const WRITE_ERROR = /read-only file system|EROFS|resource busy|EBUSY|readonly database|只读文件系统|设备或资源忙/i;
const READ_ERROR = /permission denied|operation not permitted|EACCES|EPERM|权限不够|不允许的操作/i;
const NET_ERROR =
  /network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|could not resolve host|name resolution|UnknownHost|网络不可达/i;
const NOT_FOUND_ERROR = /no such file|ENOENT|cannot find|not found|没有那个文件/i;
/** Programs load files such as `.env` implicitly, and many print no error when they cannot. */
const ENV_FILE = /^\.(env|dev\.vars)|\.env$/;

/** What is known of one command's time in the sandbox. Paths are absolute. */
export interface SandboxedRun {
  line: string;
  changesNothing: boolean;
  output: string;
  hasFailed: boolean;
  isReadOnly: boolean;
  hidden: HiddenPath[];
  /** These paths were read-only, since no checkpoint could hold them. */
  locked: string[];
  /** The names of the variables that it did not get. */
  withheld: string[];
  /** Hidden files that have changed, but that look unchanged to git inside the sandbox. */
  unseenByGit: string[];
  refusedHosts: string[];
  /** Guarded paths whose change was undone. */
  undone: string[];
  /** Gives a path as the model names it. */
  name: (path: string) => string;
}

type Cause = [forModel: string, forUser: string];

/** One line each for the model and the user, where the sandbox hindered, or may have hindered, a command. */
export function explainSandboxEffects(run: SandboxedRun): { forModel: string; forUser: string } | undefined {
  const text = run.output.slice(-SCANNED_CHARS);
  // A successful command may print such words as data, so only its last lines and its stderr are searched.
  const errors = run.hasFailed ? text : text.split("\n").slice(-3).join("\n") + (text.split(STDERR_HEADING)[1] ?? "");
  const causes = [explainNetwork, explainWriting, explainReading, explainTheRest]
    .flatMap((find) => find(run, text, errors))
    .filter((cause) => cause !== false);
  if (causes.length === 0) return undefined;
  const advice = run.isReadOnly ? "" : " If the task needs it, repeat with unsandboxed: true, which asks the user.";
  return {
    forModel: `[The sandbox may have stopped this: ${causes.map(([forModel]) => forModel).join("; ")}.${advice}]`,
    forUser: [l10n.t("The sandbox may have hindered this command."), ...causes.map(([, forUser]) => forUser)].join(" "),
  };
}

function explainNetwork({ refusedHosts, hasFailed }: SandboxedRun, text: string, errors: string): (Cause | false)[] {
  const hosts = listSome(refusedHosts);
  if (hosts === "")
    return [NET_ERROR.test(errors) && ["it has no network but localhost", l10n.t("It has no network but localhost.")]];
  // A refused host often does not matter, as when a check for updates fails quietly.
  const matters = hasFailed || /403|proxy|sandbox/i.test(text);
  return [matters && [`it refused the network to ${hosts}`, l10n.t("It refused the network to {0}.", hosts)]];
}

function explainWriting(run: SandboxedRun, _: string, errors: string): Cause[] {
  if (!WRITE_ERROR.test(errors)) return [];
  if (run.isReadOnly)
    return [
      [
        "in a plan or review only $SCRATCH is writable",
        l10n.t("During a plan or a review, the workspace is read-only."),
      ],
    ];
  const isBlamed = (path: string): boolean => errors.includes(basename(path)) || errors.includes("readonly database");
  const locked = listSome(run.locked.filter(isBlamed).map(run.name));
  if (locked !== "") {
    return [
      [
        `${locked} is read-only, as no checkpoint could hold it`,
        l10n.t("{0} is too large for a checkpoint, and so read-only.", locked),
      ],
    ];
  }
  return [
    [
      "only the workspace and $SCRATCH are writable, without hidden files and git's config and hooks",
      l10n.t("Only the workspace is writable, without hidden files and git's config and hooks."),
    ],
  ];
}

function explainReading(run: SandboxedRun, text: string, errors: string): Cause[] {
  const missing = listMissing(errors);
  const isBlamed = ({ path, isFolder, isInWorkspace }: HiddenPath): boolean =>
    isFolder
      ? missing.includes(`${basename(path)}/`)
      : isInWorkspace &&
        run.hasFailed &&
        (errors.includes(basename(path)) || (!run.changesNothing && ENV_FILE.test(basename(path))));
  const files = listSome(run.hidden.filter(isBlamed).map(({ path }) => run.name(path)));
  if (files !== "") return [[`${files} cannot be read`, l10n.t("{0} cannot be read.", files)]];
  if (!READ_ERROR.test(errors) && !text.includes(FOLDER_MARK)) return [];
  return [
    ["secret and ignored files are hidden, and rights are limited", l10n.t("Secret and ignored files cannot be read.")],
  ];
}

function explainTheRest(run: SandboxedRun, _: string, errors: string): (Cause | false)[] {
  const undone = listSome(run.undone.map(run.name));
  const unseen = /\bgit\b.*\b(status|diff|add|commit|stash|checkout|restore|reset)\b/.test(run.line)
    ? listSome(run.unseenByGit.map(run.name))
    : "";
  const variables = listSome(
    run.withheld.filter((name) => run.line.includes(name) || (run.hasFailed && errors.includes(name))),
  );
  const missesTemporary = process.platform === "linux" && /(^|\s|['"])\/tmp\/[^/\n]+$/m.test(listMissing(errors));
  return [
    undone !== "" && [`it undid the change to ${undone}`, l10n.t("It undid the change to {0}.", undone)],
    unseen !== "" && [
      `git does not see the changes to ${unseen}`,
      l10n.t("Git does not see the changes to {0}.", unseen),
    ],
    variables !== "" && [`it withholds ${variables}`, l10n.t("It withholds the variable {0}.", variables)],
    missesTemporary && [
      "/tmp is emptied after each command, unlike $SCRATCH",
      l10n.t("/tmp is emptied after each command."),
    ],
    /^(bwrap|sandbox-exec): /m.test(errors) && ["it could not be set up", l10n.t("It could not be set up.")],
  ];
}

function listMissing(errors: string): string {
  const lines = errors.split("\n").filter((line) => NOT_FOUND_ERROR.test(line));
  return lines.join("\n");
}

function listSome(names: string[]): string {
  return names.slice(0, MOST_NAMES).join(", ");
}
