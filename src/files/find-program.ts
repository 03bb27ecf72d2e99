import { existsSync, lstatSync, realpathSync, statSync } from "node:fs";
import { delimiter, extname, isAbsolute, join } from "node:path";
import { findPathWithin } from "./real-path.ts";

interface ProgramSearch {
  /** Folders whose programs must not run, even where PATH leads into them. */
  outside?: readonly string[];
  /** The endings to try on Windows. Only an `.exe` starts without a shell. */
  endings?: string[];
  path?: string;
}

/** A program's full path, from PATH alone. Given a bare name, Windows would run a file in the working folder first. */
export function findProgram(name: string, search: ProgramSearch = {}): string | undefined {
  if (isAbsolute(name)) return name;
  const { outside = [], endings = [".exe"], path = process.env.PATH ?? "" } = search;
  const isComplete = process.platform !== "win32" || endings.includes(extname(name).toLowerCase());
  const files = isComplete ? [name] : endings.map((ending) => name + ending);
  return path
    .split(delimiter)
    .map((folder) => folder.replace(/^"(.*)"$/, "$1"))
    .filter((folder) => isAbsolute(folder) && !outside.some((root) => isWithin(root, folder)))
    .flatMap((folder) => files.map((file) => join(folder, file)))
    .find(isProgram);
}

function isWithin(root: string, folder: string): boolean {
  const follow = (path: string): string => (existsSync(path) ? realpathSync(path) : path);
  return findPathWithin(follow(root), follow(folder)) !== undefined;
}

/** Programs from the Microsoft Store are aliases, which `stat` cannot follow: nodejs/node#36790. */
export function isProgram(path: string): boolean {
  try {
    return !(process.platform === "win32" ? lstatSync : statSync)(path).isDirectory();
  } catch {
    return false;
  }
}

/** Gives the full path of one of Windows' own programs. */
export function findSystemProgram(name: string): string {
  return join(process.env.SystemRoot ?? "C:\\Windows", "System32", `${name}.exe`);
}
