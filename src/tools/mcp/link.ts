import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { LIMITS, MB } from "../../limits.ts";

export const TOO_LARGE = `It sent more than ${LIMITS.outputBytes / MB} MB at once. Ask for less.`;

/** The way to one server. */
export interface Link {
  transport: Transport;
  /** What is known about why the server is gone, or "". */
  lastWords(): string;
  /** Ends the server's processes, or its session. */
  end(): Promise<void>;
}
