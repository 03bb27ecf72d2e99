import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort, fromConda, fromPip, run, type Running, serve } from "./programs.ts";

/** The name of the small model on every server. */
export const MODEL = "small";
export const WINDOW = 3072;
/** LiteLLM does not start without a key. The other servers ignore it. */
export const KEY = `sk-${randomBytes(32).toString("hex")}`;

export async function startLlama(file: string, home: string): Promise<Running> {
  const [program, port] = [fromConda("llama.cpp", "llama-server"), await freePort()];
  const url = `http://127.0.0.1:${port}`;
  const template = file.includes("SmolLM2") ? "--chat-template-file test/live/tools.jinja" : "--reasoning-budget 0";
  const args = `--alias ${MODEL} --host 127.0.0.1 --port ${port} -c ${WINDOW} -np 1 -t 1 --temp 0 --jinja ${template}`;
  const stop = await serve(program, ["-m", file, ...args.split(" ")], {
    health: `${url}/health`,
    log: join(home, "llama.log"),
    // On a busy machine, BLAS threads that wait for each other make it ten times slower.
    env: { OPENBLAS_NUM_THREADS: "1" },
  });
  const version = /\((\w+)\)/.exec(spawnSync(program, ["--version"], { encoding: "utf8" }).stderr)?.[1] ?? "";
  return { url, version, stop };
}

export async function startOllama(file: string, home: string): Promise<Running> {
  const [program, port] = [fromConda("ollama", "ollama"), await freePort()];
  const url = `http://127.0.0.1:${port}`;
  const env = {
    HOME: home,
    OLLAMA_HOST: `127.0.0.1:${port}`,
    OLLAMA_MODELS: join(home, "ollama"),
    OLLAMA_NO_CLOUD: "1",
  };
  const stop = await serve(program, ["serve"], { health: url, log: join(home, "ollama.log"), env });
  const parameters = [`num_ctx ${WINDOW}`, "temperature 0", "num_thread 1", "repeat_penalty 1", "stop <|im_end|>"];
  const template = readFileSync("test/live/tools.gotmpl", "utf8").trimEnd();
  const lines = [`FROM ${file}`, `TEMPLATE """${template}"""`, ...parameters.map((line) => `PARAMETER ${line}`)];
  writeFileSync(join(home, "Modelfile"), lines.join("\n"));
  run(program, ["create", MODEL, "-f", join(home, "Modelfile")], env);
  const { version } = (await (await fetch(`${url}/api/version`)).json()) as Running;
  return { url, version, stop };
}

/** It serves the model as `llama` and as `ollama`, from those servers. */
export async function startLiteLlm(llama: Running, ollama: Running, home: string): Promise<Running> {
  const [folder, port] = [fromPip("litellm", "litellm", ["litellm[proxy]"]), await freePort()];
  const url = `http://127.0.0.1:${port}`;
  const models = [
    { model_name: "llama", litellm_params: { model: `hosted_vllm/${MODEL}`, api_base: `${llama.url}/v1` } },
    { model_name: "ollama", litellm_params: { model: `ollama_chat/${MODEL}`, api_base: ollama.url } },
  ];
  const config = join(home, "litellm.yaml");
  writeFileSync(config, JSON.stringify({ model_list: models, litellm_settings: { telemetry: false } }));
  const env = {
    LITELLM_MASTER_KEY: KEY,
    LITELLM_LOCAL_MODEL_COST_MAP: "True",
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: "True",
    LITELLM_LOCAL_BLOG_POSTS: "True",
  };
  const args = ["--config", config, "--host", "127.0.0.1", "--port", `${port}`];
  const stop = await serve(join(folder, "bin", "litellm"), args, {
    health: `${url}/health/liveliness`,
    log: join(home, "litellm.log"),
    env,
  });
  const version = run(join(folder, "bin", "python"), [
    "-c",
    "import importlib.metadata as m; print(m.version('litellm'))",
  ]);
  return { url, version, stop };
}
