import { join } from "node:path";
import { Worker } from "node:worker_threads";
import type { IncomingResult, ConvertedPage, ShapedResult, Shaper } from "./arrival.ts";
import type { Definition } from "./outline/definition.ts";
import type { SyntaxProblem } from "./outline/errors.ts";

type ShaperJob =
  | { texts: readonly string[] }
  | { arrival: IncomingResult }
  | { path: string; text: string; forErrors?: true }
  | { html: string; url: string };
type Value = number[] | ShapedResult | Definition[] | SyntaxProblem[] | ConvertedPage;
export type ShaperRequest = { id: number; job: ShaperJob };
export type ShaperResponse = { id: number } & ({ value: Value } | { error: unknown });

/** Works on the caller's thread, and loads the tokenizer at first use. */
export function localShaper(assets: string): Shaper {
  let loading: Promise<Shaper> | undefined;
  const load = (): Promise<Shaper> =>
    (loading ??= import("./shaper.ts").then(({ createShaper }) => createShaper(assets)));
  return {
    findSyntaxErrors: async (path, text) => (await load()).findSyntaxErrors(path, text),
    count: async (texts) => (await load()).count(texts),
    shape: async (arrival) => (await load()).shape(arrival),
    outline: async (path, text) => (await load()).outline(path, text),
    convertPage: async (html, url) => (await load()).convertPage(html, url),
  };
}

/** Works on a thread of its own, which starts at first use and never keeps an idle process alive. */
export function workerShaper(assets: string): Shaper & { dispose(): void } {
  return new WorkerShaper(assets);
}

interface Pending {
  job: ShaperJob;
  retried: boolean;
  resolve(value: Value): void;
  reject(error: unknown): void;
}

class WorkerShaper implements Shaper {
  readonly #assets: string;
  readonly #pending = new Map<number, Pending>();
  #worker?: Worker;
  #nextId = 0;

  constructor(assets: string) {
    this.#assets = assets;
  }

  count(texts: readonly string[]): Promise<number[]> {
    return this.#submit({ texts }) as Promise<number[]>;
  }

  shape(arrival: IncomingResult): Promise<ShapedResult> {
    return this.#submit({ arrival }) as Promise<ShapedResult>;
  }

  findSyntaxErrors(path: string, text: string): Promise<SyntaxProblem[]> {
    return this.#submit({ path, text, forErrors: true }) as Promise<SyntaxProblem[]>;
  }

  outline(path: string, text: string): Promise<Definition[]> {
    return this.#submit({ path, text }) as Promise<Definition[]>;
  }

  convertPage(html: string, url: string): Promise<ConvertedPage> {
    return this.#submit({ html, url }) as Promise<ConvertedPage>;
  }

  dispose(): void {
    void this.#worker?.terminate();
    for (const pending of this.#takePending()) pending.reject(new Error("The token counter was closed."));
  }

  #submit(job: ShaperJob): Promise<Value> {
    return new Promise((resolve, reject) => this.#post({ job, retried: false, resolve, reject }));
  }

  #post(pending: Pending): void {
    const worker = (this.#worker ??= this.#start());
    const request: ShaperRequest = { id: this.#nextId++, job: pending.job };
    worker.postMessage(request);
    this.#pending.set(request.id, pending);
    worker.ref();
  }

  #start(): Worker {
    const worker = new Worker(join(this.#assets, "worker.js"), { workerData: this.#assets, execArgv: [] });
    let cause: unknown;
    worker.on("message", (answer: ShaperResponse) => this.#settle(answer));
    worker.on("error", (error) => (cause = error));
    worker.on("exit", (code) => {
      if (this.#worker === worker) this.#recover(cause ?? new Error(`The token counter exited with code ${code}.`));
    });
    return worker;
  }

  #settle(answer: ShaperResponse): void {
    const pending = this.#pending.get(answer.id);
    this.#pending.delete(answer.id);
    if (this.#pending.size === 0) this.#worker?.unref();
    if ("value" in answer) pending?.resolve(answer.value);
    else pending?.reject(answer.error);
  }

  /** Each job gets one more try on a new thread, so that one which causes the crash cannot loop. */
  #recover(cause: unknown): void {
    for (const pending of this.#takePending()) {
      if (pending.retried) pending.reject(cause);
      else this.#post({ ...pending, retried: true });
    }
  }

  #takePending(): Pending[] {
    const jobs = [...this.#pending.values()];
    this.#pending.clear();
    this.#worker = undefined;
    return jobs;
  }
}
