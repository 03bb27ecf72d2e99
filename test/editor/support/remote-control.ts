import { once } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import { createInterface } from "node:readline";

/** Runs each command that arrives on the socket. It adds the few that the editor lacks. */
const SOURCE = `
  const vscode = require("vscode");
  const { executeCommand, registerCommand } = vscode.commands;
  exports.activate = () => {
    registerCommand("test.updateSetting", (name, value, target) =>
      vscode.workspace.getConfiguration().update(name, value ?? undefined, vscode.ConfigurationTarget[target]));
    registerCommand("test.openFile", (path) =>
      executeCommand("vscode.open", vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, path)));
    registerCommand("test.closeEditors", async () => {
      const listTabs = () => vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);
      // The extension host hears late that a tab has changed, so the first round does not ask it.
      do await executeCommand("workbench.action.revertAndCloseActiveEditor");
      while (listTabs().some(({ isDirty }) => isDirty));
      await executeCommand("workbench.action.closeAllGroups");
    });

    const socket = require("node:net").connect(process.env.REMOTE_CONTROL_SOCKET);
    require("node:readline").createInterface(socket).on("line", async (line) => {
      const { id, command, args } = JSON.parse(line);
      const error = await executeCommand(command, ...args).then(() => undefined, String);
      socket.write(JSON.stringify({ id, error }) + "\\n");
    });
  };`;

/** Runs commands in the open window without the palette, for the steps of a test that are not its subject. */
export class RemoteControl {
  static readonly extension = {
    name: "remote-control",
    source: SOURCE,
    manifest: { capabilities: { untrustedWorkspaces: { supported: true } } },
  };

  readonly socketPath: string;
  readonly #server: Server;
  #socket?: Socket;
  #lastId = 0;

  constructor(socketPath: string) {
    this.socketPath = socketPath;
    this.#server = createServer((socket) => {
      this.#socket = socket;
      createInterface(socket)
        .on("error", () => socket.destroy())
        .on("line", (line) => {
          const { id, error } = JSON.parse(line);
          socket.emit(`answer ${id}`, error);
        });
    }).listen(socketPath);
  }

  /** Resolves when the command has ended. */
  async execute(command: string, ...args: unknown[]) {
    const id = ++this.#lastId;
    this.#socket!.write(`${JSON.stringify({ id, command, args })}\n`);
    const [error] = await once(this.#socket!, `answer ${id}`);
    if (error) throw new Error(`${command} failed: ${error}`);
  }

  /** Resolves when the next extension host has started. */
  waitForStart() {
    return once(this.#server, "connection");
  }

  /** Resolves when the present extension host has ended. */
  async waitForEnd() {
    const socket = this.#socket;
    if (socket && !socket.closed) await new Promise((resolve) => socket.once("close", resolve));
  }

  close() {
    this.#server.close();
  }
}
