/** A file's version is `HASH.MODE`. This stands in its place for a file that exists but is never copied. */
export const LEFT_OUT = "left-out";

/** A change from one version of a file to another (not a rename). An absent side means that there is no file. */
export interface Move {
  before?: string;
  after?: string;
}

export interface FileMove extends Move {
  absolutePath: string;
}

export function formatVersion(hash: string, mode: number): string {
  return `${hash}.${(mode & 0o777).toString(8)}`;
}

export function parseVersion(version: string): { hash: string; mode: number } {
  const [hash = "", mode = ""] = version.split(".");
  return { hash, mode: Number.parseInt(mode, 8) };
}

export function isExecutable(version: string | undefined): boolean {
  return version !== undefined && (parseVersion(version).mode & 0o100) !== 0;
}

/** A folder's snapshot may name a git blob instead of a copy. Such a version is never passed outside the store. */
export function formatGitVersion(blob: string, { size, mode }: { size: number; mode: number }): string {
  return formatVersion(`git:${blob}:${size}`, mode);
}

export function parseGitVersion(version: string | undefined): { blob: string; size: number; mode: number } | undefined {
  if (!version?.startsWith("git:")) return undefined;
  const { hash, mode } = parseVersion(version);
  const [, blob = "", size] = hash.split(":");
  return { blob, size: Number(size), mode };
}
