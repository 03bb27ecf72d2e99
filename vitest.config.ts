import { availableParallelism, devNull } from "node:os";
import { defineConfig } from "vitest/config";
import { SHORT_RUN_FLAGS } from "./test/support/assets.ts";

export default defineConfig({
  test: {
    setupFiles: ["test/support/setup.ts"],
    projects: [
      {
        extends: true,
        test: {
          name: "core",
          include: ["test/**/*.test.ts"],
          // Keeps the developer's own rules and skills out of the requests, and spares each process their certificates.
          env: { TOKENFOLD_HOME: devNull, NODE_EXTRA_CA_CERTS: "" },
          // One more than the cores keeps them busy while a test waits for a timer or the disk.
          maxWorkers: availableParallelism() + 1,
          // Loading the source and the tokenizer anew for each file would take longer than most files' tests.
          isolate: false,
          execArgv: SHORT_RUN_FLAGS,
          restoreMocks: true,
          unstubEnvs: true,
          exclude: ["test/{editor,fixtures,release,windows}/**"],
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
      {
        extends: true,
        test: {
          name: "release",
          include: ["test/release/*.test.ts"],
          maxWorkers: "100%",
          testTimeout: 900_000,
          hookTimeout: 900_000,
        },
      },
      {
        extends: true,
        test: {
          name: "windows",
          include: ["test/windows/*.test.ts"],
          env: { TOKENFOLD_HOME: devNull },
          // Wine's server has crashed where two files started consoles at once.
          fileParallelism: false,
          testTimeout: 60_000,
        },
      },
      {
        extends: true,
        test: {
          name: "editor",
          include: ["test/editor/**/*.test.ts"],
          testTimeout: 240_000,
          hookTimeout: 240_000,
          // The files of one worker share its code-server and its browser.
          isolate: false,
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
