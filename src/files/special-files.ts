// Recognises the files that need protection: those that hold secrets, grant rights, or make other programs run code.
import ignore from "ignore";
import { join, parse, posix, sep } from "node:path";

export const IGNORE_FILE = ".tokenfoldignore";
/** The files in the store that hold what the user has allowed "always". */
export const GRANTS_ENDING = ".tokenfold-grants";

const SECRET_PATTERNS = [
  ...[".env", ".env.*", "*.env", ".envrc", ".dev.vars"].flatMap((name) => [name, `!${name}/`]),
  "!.env*.example",
  "!.env*.sample",
  "!.env*.template",
  "*.pem",
  "*.key",
  "*.p12",
  "*.pfx",
  "*.jks",
  "*.tfstate",
  "id_rsa",
  "id_dsa",
  "id_ecdsa",
  "id_ed25519",
  ".ssh/",
  ".gnupg/",
  "**/.aws/credentials",
  "**/.kube/config",
  "**/.docker/config.json",
  ".git-credentials",
  ".netrc",
  ".npmrc",
  ".pgpass",
  ".pypirc",
  "credentials.json",
  "secrets.json",
  "secrets.toml",
  "secrets.yaml",
  "secrets.yml",
];

/** Editing these files changes the agent's rights, or what an allowed git command runs. */
const RIGHTS_PATTERNS = [
  IGNORE_FILE,
  `*${GRANTS_ENDING}`,
  ".git",
  ".gitconfig",
  "**/User/settings.json",
  "**/User/profiles/",
];

/** An edit here makes the editor or git run a program without a further question. */
const LAUNCHER_PATTERNS = [".vscode/", "*.code-workspace", ".devcontainer/", ".husky/", ".githooks/"];

const SECRETS = ignore().add(SECRET_PATTERNS);
const RIGHTS = ignore().add(RIGHTS_PATTERNS);
const LAUNCHERS = ignore().add(LAUNCHER_PATTERNS);

/** Matches the last part of any pattern above. It rules out most names several times as fast as the matchers. */
const MAY_BE_SPECIAL = new RegExp(
  `^(${[...SECRET_PATTERNS, ...RIGHTS_PATTERNS, ...LAUNCHER_PATTERNS].map((pattern) => posix.basename(pattern).replaceAll(".", "\\.").replaceAll("*", ".*")).join("|")})$`,
  "is",
);

export function isSecret(absolutePath: string): boolean {
  return matches(SECRETS, absolutePath);
}

/** Gives `isSecret` for many paths under one root, with forward slashes. It looks at each folder's name only once. */
export function createSecretTest(root: string): (path: string) => boolean {
  const folders = new Map<string, boolean>();
  return (path) => {
    const cut = path.lastIndexOf("/") + 1;
    const folder = path.slice(0, cut);
    if (!folders.has(folder))
      folders.set(
        folder,
        join(root, folder)
          .split(sep)
          .some((name) => MAY_BE_SPECIAL.test(name)),
      );
    return (folders.get(folder) || MAY_BE_SPECIAL.test(path.slice(cut))) && isSecret(join(root, path));
  };
}

export function holdsRights(absolutePath: string): boolean {
  return matches(RIGHTS, absolutePath);
}

export function launchesPrograms(absolutePath: string): boolean {
  return matches(LAUNCHERS, absolutePath);
}

/**
 * Classifies entries during one walk down a tree, where the folders above were classified already. Each walk has its
 * own matchers, because they cache every path that they see.
 */
export function createEntryClassifier(): (
  folder: string,
  name: string,
  isFolder: boolean,
) => "secret" | "guarded" | undefined {
  const secrets = ignore({ allowRelativePaths: true }).add(SECRET_PATTERNS);
  const guarded = ignore({ allowRelativePaths: true }).add([...RIGHTS_PATTERNS, ...LAUNCHER_PATTERNS]);
  return (folder, name, isFolder) => {
    if (!MAY_BE_SPECIAL.test(name)) return undefined;
    const path = `${folder}/${name}${isFolder ? "/" : ""}`;
    return secrets.ignores(path) ? "secret" : guarded.ignores(path) ? "guarded" : undefined;
  };
}

function matches(patterns: ignore.Ignore, absolutePath: string): boolean {
  const path = absolutePath.slice(parse(absolutePath).root.length).replaceAll(sep, "/");
  return (
    path.split("/").some((name) => MAY_BE_SPECIAL.test(name)) && ignore.isPathValid(path) && patterns.ignores(path)
  );
}
