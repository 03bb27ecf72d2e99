import o200k from "js-tiktoken/ranks/o200k_base";
import { LIMITS } from "../../limits.ts";
import { countAfterMerging, TokenRanks } from "./byte-pairs.ts";

/** The tokenizer first splits text into pieces, which are roughly words, and then encodes each by itself. */
const PIECE = new RegExp(o200k.pat_str, "gu");
/** Byte-pair encoding takes time quadratic in a piece's length, so a long piece is counted in slices. */
const SLICE = /[^]{1,128}/gu;
const SLICE_CHARS = 128;
const CACHED_PIECES = 50_000;
const SAMPLES = 256;
const SAMPLE_CHARS = 2048;

const ranks = new TokenRanks(o200k.bpe_ranks);
/** Holds the piece that is being counted. A character takes at most four bytes. */
const pieceBytes = Buffer.alloc(SLICE_CHARS * 4);
const cachedCounts = new Map<string, number>();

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
  let tokens = cachedCounts.get(key);
  if (tokens === undefined) {
    if (cachedCounts.size >= CACHED_PIECES) cachedCounts.clear();
    tokens = countAfterMerging(pieceBytes.subarray(0, length), ranks);
    cachedCounts.set(key, tokens);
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
