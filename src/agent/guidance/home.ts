import { homedir } from "node:os";

/** Where the user's own rules, skills and prompts are looked for. A batch can name an empty folder, to have none. */
export function userHome(): string {
  return process.env.TOKENFOLD_HOME || homedir();
}
