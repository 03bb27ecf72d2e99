// Lists the paths outside the workspace that a command needs to write, or must not read.
import { existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { findProgram } from "../../files/find-program.ts";
import { nameSet } from "../../shell/script.ts";

const CONFIG_BYTES = 100_000;
const CREDENTIAL = /auth(?!or)|token|secret|passw|api.?key|\bkey\b|:\/\/[^\s/]*@/i;

const EDITORS = ["Code", "Code - Insiders", "Code - OSS", "VSCodium", "Cursor", "Windsurf"];
const HOME_CREDENTIALS = nameSet(
  ".ssh .gnupg .aws .azure .kube .docker .oci .aliyun .password-store .pki .mozilla .thunderbird .terraform.d",
  ".netrc .git-credentials .pgpass .my.cnf .pypirc .s3cfg .boto .vault-token .env .envrc .gem/credentials",
  ".bash_history .zsh_history .python_history .node_repl_history .psql_history .mysql_history",
  ".claude .claude.json .codex .gemini .qwen .continue .cline .cache/huggingface/token .cache/huggingface/stored_tokens",
  ".vscode-server/data .local/share/code-server/User .local/share/keyrings .local/share/fish .local/share/opencode",
  "Library/Keychains Library/Cookies Library/Safari",
);
const CONFIG_CREDENTIALS = nameSet(
  "gh hub glab-cli gcloud op rclone git/credentials containers/auth.json github-copilot code-server",
  "google-chrome chromium microsoft-edge BraveSoftware Google/Chrome Firefox",
);
/** These files name the user's package mirrors, so they are hidden only if they also hold a credential. */
const PACKAGE_CONFIGS = nameSet(
  ".yarnrc .yarnrc.yml .m2/settings.xml .gradle/gradle.properties .pip/pip.conf .config/pip/pip.conf",
);
/** People export their keys in these start-up files. */
const START_UP = nameSet(".bashrc .bash_profile .profile .zshrc .zshenv .zprofile .config/fish/config.fish");

/**
 * Lists the cache folders that builds write to. Those of installed programs are created, since only existing ones can
 * be mounted.
 */
export function prepareBuildCaches(): string[] {
  const isMac = process.platform === "darwin";
  const cache = isMac ? inHome("Library/Caches") : readFolderVariable("XDG_CACHE_HOME", inHome(".cache"));
  const go = readFolderVariable("GOPATH", inHome("go"));
  const gradle = readFolderVariable("GRADLE_USER_HOME", inHome(".gradle"));
  const under = (folder: string, names: string): string[] => names.split(" ").map((name) => join(folder, name));
  const caches: Record<string, string[]> = {
    npm: [readFolderVariable("npm_config_cache", inHome(".npm")), join(cache, "node-gyp")],
    pnpm: [join(cache, "pnpm"), inHome(isMac ? "Library/pnpm/store" : ".local/share/pnpm/store")],
    yarn: [join(cache, isMac ? "Yarn" : "yarn"), inHome(".yarn/berry")],
    bun: [inHome(".bun/install/cache")],
    deno: [readFolderVariable("DENO_DIR", join(cache, "deno"))],
    pip: [readFolderVariable("PIP_CACHE_DIR", join(cache, "pip"))],
    uv: [readFolderVariable("UV_CACHE_DIR", inHome(".cache/uv"))],
    poetry: [join(cache, "pypoetry")],
    go: [
      readFolderVariable("GOCACHE", join(cache, "go-build")),
      readFolderVariable("GOMODCACHE", join(go, "pkg/mod")),
      join(go, "pkg/sumdb"),
    ],
    cargo: under(findCargoHome(), "registry git"),
    mvn: [inHome(".m2/repository")],
    gradle: under(gradle, "caches daemon native wrapper .tmp"),
    dotnet: [inHome(".nuget/packages")],
    ccache: [readFolderVariable("CCACHE_DIR", join(cache, "ccache"))],
  };
  return Object.entries(caches).flatMap(([program, paths]) =>
    paths.filter((path) => existsSync(path) || (findProgram(program) && tryToCreate(path))),
  );
}

export function listCredentials(): string[] {
  const configs = [readFolderVariable("XDG_CONFIG_HOME", inHome(".config")), inHome("Library/Application Support")];
  const named = ["GOOGLE_APPLICATION_CREDENTIALS", "AWS_SHARED_CREDENTIALS_FILE", "KUBECONFIG", "GNUPGHOME"];
  return [
    ...[...HOME_CREDENTIALS].map(inHome),
    ...configs.flatMap((config) => [...CONFIG_CREDENTIALS, ...EDITORS].map((name) => join(config, name))),
    ...["credentials", "credentials.toml"].map((name) => join(findCargoHome(), name)),
    ...named.map((variable) => readFolderVariable(variable, "")),
    ...[...PACKAGE_CONFIGS]
      .map(inHome)
      .filter((path) => CREDENTIAL.test(readSmallText(path)?.replace(/<!--[^]*?-->/g, "") ?? "")),
    ...[inHome(".npmrc")].filter((path) => !isPlainNpmrc(path)),
  ];
}

export function listStartUpFiles(): string[] {
  return [...START_UP].map(inHome);
}

/** Whether this is an .npmrc that holds no credentials, only settings such as the mirror that installs need. */
export function isPlainNpmrc(path: string): boolean {
  const text = basename(path) === ".npmrc" ? readSmallText(path) : undefined;
  const isSetting = (line: string): boolean => /^\s*($|[#;]|[a-z@][\w:[\]-]*\s*=)/.test(line);
  return text !== undefined && !CREDENTIAL.test(text) && text.split("\n").every(isSetting);
}

function readSmallText(path: string): string | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= CONFIG_BYTES ? readFileSync(path, "utf8") : undefined;
  } catch {
    return undefined;
  }
}

function tryToCreate(folder: string): boolean {
  try {
    mkdirSync(folder, { recursive: true });
    return true;
  } catch {
    return false;
  }
}

function findCargoHome(): string {
  return readFolderVariable("CARGO_HOME", inHome(".cargo"));
}

function readFolderVariable(variable: string, fallback: string): string {
  const [first = ""] = process.env[variable]?.split(delimiter) ?? [];
  return isAbsolute(first) ? first : fallback;
}

function inHome(path: string): string {
  return join(homedir(), path);
}
