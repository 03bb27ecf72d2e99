import o200k from "js-tiktoken/ranks/o200k_base";
import { LIMITS } from "../../limits.ts";
import { countAfterMerging, TokenRanks } from "./byte-pairs.ts";

const PIECE = new RegExp(o200k.pat_str, "gu");
/** Merging is quadratic in the length of one piece, so a long one is counted in slices. */
const SLICE = /[^]{1,128}/gu;
const SLICE_CHARS = 128;
const CACHED_PIECES = 50_000;
const SAMPLES = 256;
const SAMPLE_CHARS = 2048;

const ranks = new TokenRanks(o200k.bpe_ranks);
/** Holds the piece that is being counted. A character takes at most four bytes. */
const pieceBytes = Buffer.alloc(SLICE_CHARS * 4);
const merged = new Map<string, number>();

/** Tokens in o200k_base, with special tokens taken as text. Above `LIMITS.countedChars` it is an estimate. */
export function countTokens(text: string): number {
  if (text.length > LIMITS.countedChars) return estimate(text);
  let tokens = 0;
  for (const piece of text.match(PIECE) ?? []) {
    tokens += piece.length > SLICE_CHARS ? countInSlices(piece) : countPiece(piece);
  }
  return tokens;
}

function countInSlices(piece: string): number {
  const pieces = (piece.match(SLICE) ?? []).flatMap((slice) => slice.match(PIECE) ?? []);
  return pieces.reduce((tokens, part) => tokens + countPiece(part), 0);
}

function countPiece(piece: string): number {
  const length = pieceBytes.write(piece);
  if (ranks.find(pieceBytes, 0, length) !== undefined) return 1;
  // The key is a copy, because a substring would keep the whole text in memory.
  const key = pieceBytes.toString("latin1", 0, length);
  let tokens = merged.get(key);
  if (tokens === undefined) {
    if (merged.size >= CACHED_PIECES) merged.clear();
    tokens = countAfterMerging(pieceBytes.subarray(0, length), ranks);
    merged.set(key, tokens);
  }
  return tokens;
}

function estimate(text: string): number {
  let tokens = 0;
  for (let sample = 0; sample < SAMPLES; sample++) {
    const start = Math.floor((text.length * sample) / SAMPLES);
    tokens += countTokens(text.slice(start, start + SAMPLE_CHARS));
  }
  return Math.ceil((tokens * text.length) / (SAMPLES * SAMPLE_CHARS));
}
