import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** A throwaway certificate for 127.0.0.1 that is its own authority. */
export function makeCertificate(dir: string) {
  const [keyFile, file] = [join(dir, "key.pem"), join(dir, "authority.pem")];
  const request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-keyout", keyFile, "-out", file], { stdio: "pipe" });
  return { file, tls: { key: readFileSync(keyFile, "utf8"), cert: readFileSync(file, "utf8") } };
}
