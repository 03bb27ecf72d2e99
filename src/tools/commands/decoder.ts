import { isUtf8 } from "node:buffer";
import { spawnSync } from "node:child_process";
import { StringDecoder } from "node:string_decoder";
import { findSystemProgram } from "../../files/find-program.ts";

const NEWLINE = 10;
/** An unfinished line that is not UTF-8 is held until it is this long. */
const HELD_BYTES = 65_536;
const ASIAN_CODE_PAGES: Record<string, string> = { 932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5" };

export interface OutputDecoder {
  write(bytes: Buffer): string;
  end(): string;
}

/** Decodes a command's output. On Windows, many programs write in the system's code page even when asked for UTF-8. */
export function createOutputDecoder(): OutputDecoder {
  return process.platform === "win32" ? decodeByLine(readSystemEncoding) : new StringDecoder("utf8");
}

/** Each line is taken as UTF-8 if it can be, since one command may run programs of both kinds. */
export function decodeByLine(findEncoding: () => string): OutputDecoder {
  let held: Buffer = Buffer.alloc(0);
  const take = (length: number): string => {
    const bytes = held.subarray(0, length);
    held = held.subarray(length);
    if (isUtf8(bytes)) return bytes.toString();
    const legacy = new TextDecoder(findEncoding());
    const lines = bytes
      .toString("latin1")
      .split("\n")
      .map((line) => Buffer.from(line, "latin1"));
    return lines.map((line) => (isUtf8(line) ? line.toString() : legacy.decode(line))).join("\n");
  };
  return {
    write(bytes) {
      held = Buffer.concat([held, bytes]);
      const lines = take(held.lastIndexOf(NEWLINE) + 1);
      // Up to three bytes at the end may be the start of a UTF-8 character.
      const cuts = held.length > HELD_BYTES ? [0, 1, 2, 3] : [0];
      const whole = cuts.map((cut) => held.length - cut).find((length) => isUtf8(held.subarray(0, length)));
      return lines + take(whole ?? (held.length > HELD_BYTES ? held.length : 0));
    },
    end: () => take(held.length),
  };
}

let systemEncoding: string | undefined;

function readSystemEncoding(): string {
  if (systemEncoding) return systemEncoding;
  const query = ["query", "HKLM\\SYSTEM\\CurrentControlSet\\Control\\Nls\\CodePage", "/v", "ACP"];
  const { stdout } = spawnSync(findSystemProgram("reg"), query, { encoding: "latin1", windowsHide: true });
  const page = /REG_SZ\s+(\d+)/.exec(stdout ?? "")?.[1] ?? "";
  systemEncoding = ASIAN_CODE_PAGES[page] ?? (/^(874|125[0-8])$/.test(page) ? `windows-${page}` : "utf-8");
  return systemEncoding;
}
