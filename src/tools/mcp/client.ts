import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { messageOf } from "../../agent/stops.ts";

/** Of the answer to `initialize`, all that is used. Tools work alike in every version, so an unknown one will do. */
const greetingFor = (offered: string): z.ZodType =>
  z.object({
    protocolVersion: z.enum(SUPPORTED_PROTOCOL_VERSIONS).catch(offered),
    capabilities: z.object({ tools: z.object({}).optional().catch({}) }).catch({}),
    instructions: z.string().optional().catch(undefined),
  });

/** A server is meant to answer an unknown version with its own, but many refuse it. They are offered the older ones. */
export class NegotiatingClient extends Client {
  override request: Client["request"] = async (request, schema, options) => {
    if (request.method !== "initialize") return super.request(request, schema, options);
    let refusal: unknown;
    for (const protocolVersion of SUPPORTED_PROTOCOL_VERSIONS) {
      const offer = { method: request.method, params: { ...request.params, protocolVersion } };
      try {
        return await super.request(offer, greetingFor(protocolVersion) as unknown as typeof schema, options);
      } catch (error) {
        if (!/protocol.?version/i.test(messageOf(error))) throw error;
        refusal ??= error;
      }
    }
    throw refusal;
  };
}
