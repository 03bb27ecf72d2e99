#!/usr/bin/env node
import { main } from "./cli/main.ts";

// A reader such as `head` may leave early, which must not end a run halfway.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
}

process.exitCode = await main(process.argv.slice(2), import.meta.dirname);
