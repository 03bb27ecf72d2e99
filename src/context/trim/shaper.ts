import type { Trim } from "../../conversation/content.ts";
import { findMarkers } from "../marker.ts";
import type { IncomingResult, ShapedResult, Shaper } from "./arrival.ts";
import { countTokens } from "../tokens/count.ts";
import { capLikeBaseline, capTo } from "./cap.ts";
import { findSyntaxErrors } from "./outline/errors.ts";
import { outlineFile } from "./outline/outline.ts";
import { type TrimJob, trimByKind } from "./strategies.ts";

/** A trim that saves less is not worth a text that differs from the original. */
const LEAST_SAVING = 4;
const ATTEMPTS = 3;

export function createShaper(assets: string): Shaper {
  return {
    findSyntaxErrors: (path, text) => findSyntaxErrors(path, text, assets),
    count: async (texts) => texts.map(countTokens),
    shape: (arrival) => shape(arrival, assets),
    outline: (path, text) => outlineFile(path, text, assets),
    convertPage: async (html, url) => (await import("./page.ts")).convertPage(html, url),
  };
}

async function shape(arrival: IncomingResult, assets: string): Promise<ShapedResult> {
  const tokens = countTokens(arrival.text);
  const baseline = capLikeBaseline(arrival);
  const baselineTokens = baseline === arrival.text ? tokens : Math.min(tokens, countTokens(baseline));
  const size = { tokens, baselineTokens };
  const isWhole = baselineTokens === tokens && tokens <= arrival.room;
  const most = Math.min(arrival.room, baselineTokens);

  const trim = await trimWithin({ ...arrival, tokens, assets }, most);
  if (trim?.text === arrival.text) return size;
  if (trim && (!isWhole || trim.tokens <= tokens - LEAST_SAVING)) return { ...size, trim };
  if (isWhole) return size;
  const text = baselineTokens <= arrival.room ? baseline : capTo(arrival, arrival.room);
  return { ...size, trim: { text, tokens: countTokens(text), strategy: "cap", partial: true } };
}

/** Strategies count line by line, so the joined text may exceed `most`. It is then trimmed with less room. */
async function trimWithin(job: TrimJob, most: number): Promise<Trim | undefined> {
  let { room } = job;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const trimmed = await trimByKind({ ...job, room });
    if (!trimmed) return undefined;
    // A budget that the user raised outweighs the baseline's cap.
    if (trimmed.text === job.text && job.tokens <= job.room) return { ...trimmed, tokens: job.tokens, partial: false };
    const tokens = countTokens(trimmed.text);
    const partial = findMarkers(trimmed.text).some((marker) => marker.endsWith(` ${job.id}]`));
    if (tokens <= most) return { ...trimmed, tokens, partial };
    if (most === job.tokens) return undefined;
    room = Math.floor(Math.min(room, most) * 0.9);
  }
  return undefined;
}
