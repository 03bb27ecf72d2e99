import * as l10n from "@vscode/l10n";
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../exit-codes.ts";
import type { Flags } from "./flags.ts";

type TextFlag = { [Name in keyof Flags]-?: Flags[Name] extends string | undefined ? Name : never }[keyof Flags];

export function wholeNumber(flags: Flags, name: TextFlag, least = 1): number | undefined {
  const expected = l10n.t("a whole number of at least {0}", least);
  return checkedNumber(flags, name, expected, (value) => Number.isSafeInteger(value) && value >= least);
}

export function positiveNumber(flags: Flags, name: TextFlag): number | undefined {
  return checkedNumber(flags, name, l10n.t("a number above 0"), (value) => value > 0);
}

export function numberWithin(flags: Flags, name: TextFlag, least: number, most = Infinity): number | undefined {
  const expected =
    most === Infinity ? l10n.t("a number of at least {0}", least) : l10n.t("a number from {0} to {1}", least, most);
  return checkedNumber(flags, name, expected, (value) => value >= least && value <= most);
}

export function oneOf<Choice extends string>(name: keyof Flags, given: string, choices: readonly Choice[]): Choice {
  const choice = choices.find((candidate) => candidate === given.trim().toLowerCase());
  if (choice === undefined) throw badValue(name, given, l10n.t("one of {0}", choices.join(", ")));
  return choice;
}

export function folder(name: keyof Flags, given: string): string {
  if (!statSync(given, { throwIfNoEntry: false })?.isDirectory()) {
    throw badValue(name, given, l10n.t("a folder that exists"));
  }
  return resolve(given);
}

export function badValue(name: keyof Flags, given: string, expected: string): UsageError {
  return new UsageError(l10n.t('--{0} must be {1}, not "{2}".', name, expected, given));
}

function checkedNumber(
  flags: Flags,
  name: TextFlag,
  expected: string,
  isValid: (value: number) => boolean,
): number | undefined {
  const given = flags[name];
  if (given === undefined) return undefined;
  const value = given.trim() === "" ? NaN : Number(given);
  if (!Number.isFinite(value) || !isValid(value)) throw badValue(name, given, expected);
  return value;
}
