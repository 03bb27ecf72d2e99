import type { Store } from "../conversation/store.ts";
import { CheckpointArchive } from "./store/archive.ts";

const SNAPSHOT = /(?<="(?:snapshot|base)":")[\da-f]{64}/g;

/** Deletes a conversation, and with it the copies of files that no other conversation needs. */
export async function deleteConversation(store: Store, id: string): Promise<void> {
  const hasCopies = (await store.findInLogs([id], SNAPSHOT)).size > 0;
  await store.delete(id);
  if (hasCopies)
    await new CheckpointArchive(store.dir).keepOnly(async () => store.findInLogs(await store.listIds(), SNAPSHOT));
}
