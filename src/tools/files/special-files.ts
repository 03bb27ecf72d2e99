import ignore from "ignore";
import { parse, sep } from "node:path";

export const IGNORE_FILE = ".tokenfoldignore";

const SECRETS = ignore().add([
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
]);

/** An edit here changes what the rights are, or what an allowed git command runs. */
const RIGHTS = ignore().add([IGNORE_FILE, ".git", ".gitconfig", "**/User/settings.json", "**/User/profiles/"]);

/** An edit here makes the editor or git run a program without a further question. */
const LAUNCHERS = ignore().add([".vscode/", "*.code-workspace", ".devcontainer/", ".husky/", ".githooks/"]);

export function isSecret(absolutePath: string): boolean {
  return matches(SECRETS, absolutePath);
}

export function holdsRights(absolutePath: string): boolean {
  return matches(RIGHTS, absolutePath);
}

export function launchesPrograms(absolutePath: string): boolean {
  return matches(LAUNCHERS, absolutePath);
}

function matches(patterns: ignore.Ignore, absolutePath: string): boolean {
  const path = absolutePath.slice(parse(absolutePath).root.length).replaceAll(sep, "/");
  return ignore.isPathValid(path) && patterns.ignores(path);
}
