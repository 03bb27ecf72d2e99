import type { BackgroundWatch, Session } from "../../agent/session/session.ts";
import type { BackgroundCommand } from "../../protocol.ts";

/** The commands that a conversation runs in the background, and the end of what each has printed. */
export class BackgroundList {
  readonly #session: Session;
  readonly #onChange: () => void;
  readonly #watched = new Map<string, { command: BackgroundCommand; watch: BackgroundWatch }>();

  constructor(session: Session, onChange: () => void) {
    this.#session = session;
    this.#onChange = onChange;
  }

  get commands(): BackgroundCommand[] {
    return [...this.#watched.values()].map(({ command }) => command);
  }

  /** Call it when a command starts, prints or ends. */
  update(running: string[]): void {
    for (const [name, { watch }] of this.#watched) {
      if (running.includes(name)) continue;
      watch.end();
      this.#watched.delete(name);
    }
    for (const name of running) (this.#watched.get(name)?.watch ?? this.#add(name)).refresh();
    this.#onChange();
  }

  #add(name: string): BackgroundWatch {
    const command = { name, output: "" };
    const watch = this.#session.watchBackground(name, (output) => {
      command.output = output;
      this.#onChange();
    });
    this.#watched.set(name, { command, watch });
    return watch;
  }
}
