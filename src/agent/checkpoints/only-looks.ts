const LOOKING =
  /^(ls|cat|head|tail|wc|grep|rg|pwd|echo|cd|which|stat|du|git (status|log|diff|show|blame|ls-files))(\s|$)/;
/** Redirections, substitutions, escapes, background jobs, and the options by which these programs write or run others. */
const MAY_WRITE = /[<>`$(){}&\\]|--(output|pre|ext-diff|hostname-bin)\b/;
const DISCARDED_ERRORS = /\s2>(&1|\/dev\/null)(?=\s|;|$)/g;

/** Whether a command plainly changes no file, and so needs no checkpoint. It grants no right, and in doubt says no. */
export function onlyLooks(command: string): boolean {
  const parts = command.replace(DISCARDED_ERRORS, "").split(/&&|\|\|?|[;\r\n]/);
  return parts.every((part) => part.trim() === "" || (LOOKING.test(part.trim()) && !MAY_WRITE.test(part)));
}
