// The kinds of value that settings share.
import * as l10n from "@vscode/l10n";
import { statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, resolve } from "node:path";
import * as z from "zod";

export const text = z.string().trim();
export const list = z.array(text).transform((items) => items.filter((item) => item !== ""));
export const stringMap = z.record(z.string(), z.string());
export const count = z.int().min(1);
export const amount = z.number().positive();

export const httpUrl = text.pipe(
  z.url({ protocol: /^https?$/, error: () => l10n.t("expected an address that starts with http:// or https://") }),
);
export const currency = text
  .toUpperCase()
  .regex(/^[A-Za-z]{3}$/, { error: () => l10n.t("expected a currency code, such as USD or CNY") });

export const directory = text
  .transform((path) => path.replace(/^~(?=$|[\\/])/, () => homedir()))
  .refine(isAbsolute, { error: () => l10n.t("expected an absolute path") });

/** The absolute path of a folder that a flag names. */
export function existingFolder(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return resolve(path);
  throw new Error(l10n.t('expected a folder that exists, not "{0}"', path));
}

/** The settings editor leaves null or an empty string where the user has cleared a field. */
export function optional<Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  return z.preprocess((value) => (value === null || value === "" ? undefined : value), schema.optional());
}

export function oneOf<const Values extends readonly string[]>(values: Values): z.ZodType<Values[number]> {
  return z.preprocess((value) => (typeof value === "string" ? value.trim().toLowerCase() : value), z.enum(values));
}
