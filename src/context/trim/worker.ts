import { parentPort, workerData } from "node:worker_threads";
import type { ShaperResponse, ShaperRequest } from "./threads.ts";
import { createShaper } from "./shaper.ts";

const shaper = createShaper(workerData as string);

async function answer(request: ShaperRequest): Promise<ShaperResponse> {
  const { id, job } = request;
  try {
    if ("html" in job) return { id, value: await shaper.convertPage(job.html, job.url) };
    if ("forErrors" in job) return { id, value: await shaper.findSyntaxErrors(job.path, job.text) };
    if ("path" in job) return { id, value: await shaper.outline(job.path, job.text) };
    return { id, value: await ("texts" in job ? shaper.count(job.texts) : shaper.shape(job.arrival)) };
  } catch (error) {
    return { id, error };
  }
}

parentPort?.on("message", (request: ShaperRequest) => {
  void answer(request).then((reply) => parentPort?.postMessage(reply));
});
