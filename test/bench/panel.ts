import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { Store } from "../../src/conversation/store.ts";
import { type Editor, launchEditor, scratchFolder } from "../editor/support/editor.ts";
import { ensureInstallation } from "../editor/support/installation.ts";
import { addMessages } from "../panel/long-conversation.ts";

const SIZES = [50, 500, 5000];
const ROUNDS = 9;

/** From a click in the history, through reading the log from disk, to the last message drawn in a real editor. */
export async function run() {
  execFileSync(process.execPath, ["scripts/package.mjs"], { stdio: "ignore" });
  const folder = scratchFolder();
  const editor = await launchEditor({ folder });
  const store = new Store(editor.storeDir);
  for (const size of SIZES) {
    const conversation = store.create(folder);
    conversation.append({ type: "title", text: `Size ${size}` });
    addMessages(conversation, size);
    store.close(conversation.header.id);
  }
  try {
    await editor.runCommand("Tokenfold: Show History");
    const times = SIZES.map((): number[] => []);
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, size] of SIZES.entries()) times[index].push(await timeOpening(editor, size));
    }
    const medians = times.map((each) => each.toSorted((a, b) => a - b)[ROUNDS >> 1]);
    for (const [index, size] of SIZES.entries()) {
      const ratio = (medians[index] / medians[0]).toFixed(2);
      console.log(`Opening ${size} messages: ${medians[index].toFixed(0)} ms, ${ratio}× (median of ${ROUNDS})`);
    }
  } finally {
    await editor.close();
    await (await ensureInstallation()).stop();
    rmSync(folder, { recursive: true });
  }
}

async function timeOpening({ panel }: Editor, size: number) {
  await panel.getByRole("tab", { name: "History" }).click();
  return panel
    .getByRole("button", { name: new RegExp(`^Size ${size} `) })
    .evaluate(async (button: HTMLElement, last) => {
      const isDrawn = () =>
        [...document.querySelectorAll("article")].at(-1)?.textContent?.includes(last) &&
        [...document.querySelectorAll("article")].at(-1)?.checkVisibility({ visibilityProperty: true });
      const start = performance.now();
      button.click();
      while (!isDrawn()) await new Promise(requestAnimationFrame);
      await new Promise(requestAnimationFrame);
      return performance.now() - start;
    }, `Message ${size} has`);
}
