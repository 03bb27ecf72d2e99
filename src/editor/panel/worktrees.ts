import * as l10n from "@vscode/l10n";
import type { IncomingFile } from "../../changes/change-set.ts";
import { createWorktree, mergeWorktree } from "../../changes/worktree.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { Chat } from "../chat.ts";

/** Starts a conversation that works apart from the user's files. */
export async function startInWorktree(chat: Chat): Promise<void> {
  const { store } = chat.services;
  const [project] = chat.services.roots();
  if (project === undefined || !(await chat.services.ensureReady())) return;
  const { worktree, leftOut } = await createWorktree(project, store.dir);
  const conversation = store.createWith({ project, worktree });
  const text = l10n.t(
    "This conversation works in {0}, with your saved changes, rules and installed packages. Other files that git ignores, such as builds and .env, are not there.",
    worktree.folder,
  );
  conversation.append({ type: "notice", kind: "info", text });
  if (leftOut.length > 0) {
    const warning = l10n.t("These are too large or could not be copied: {0}", leftOut.join(", "));
    conversation.append({ type: "notice", kind: "other", text: warning });
  }
  await chat.begin(conversation);
}

/** The merge gets a conversation of its own, since only one that works on the user's files can review and undo it. */
export async function mergeIntoWorkspace(chat: Chat): Promise<void> {
  const { conversations, services, session } = chat;
  const { id, project, worktree } = session?.conversation.header ?? {};
  if (!id || !project || !worktree) return;
  if (chat.run) throw new Error(l10n.t("The agent is still working. Merge once it has stopped."));
  const from = (await services.store.list()).find((listing) => listing.id === id)?.title;
  const title = l10n.t("Merged from a worktree: {0}", from || l10n.t("Untitled"));

  let target: Conversation | undefined;
  const importFiles = async (files: IncomingFile[]): Promise<string[]> => {
    target ??= (await chat.begin(services.store.create(project))).conversation;
    return (await conversations.get(target.header.id)?.session.changes?.bringIn(title, files)) ?? [];
  };
  try {
    const { merged, leftOut } = await mergeWorktree(project, worktree, importFiles);
    const rest =
      leftOut.length > 0
        ? l10n.t(
            "Secret files, links, submodules and files outside this folder stay in the worktree: {0}",
            leftOut.join(", "),
          )
        : "";
    if (!target || merged.length === 0)
      throw new Error(`${l10n.t("The workspace already has all of the worktree's changes.")} ${rest}`);
    target.append({ type: "title", text: title });
    target.append({ type: "notice", kind: "info", text: `${title}\n${rest}`.trim() });
    target = undefined;
  } finally {
    // A merge that wrote nothing leaves no conversation behind.
    if (target) {
      await chat.open(id);
      await conversations.forget(target.header.id);
      await services.store.delete(target.header.id);
    }
  }
}
