import { chore, Driver, readOf } from "../context/driver.ts";

const WINDOW = 8000;
const SAMPLES = 300;

/** A driver whose window holds the request at one size, however long the log. */
async function grownTo(events: number) {
  const driver = new Driver({ contextWindow: WINDOW });
  await driver.say("Tidy the modules");
  while (driver.events.length < events) await step(driver);
  return driver;
}

async function step(driver: Driver, n = driver.events.length) {
  const call = n % 4 === 0 ? readOf(`module${n % 50}`) : chore(n % 50);
  const start = performance.now();
  await driver.turn(call);
  return { ms: performance.now() - start, tokens: driver.view.measure().tokens };
}

export async function run(): Promise<void> {
  const long = await grownTo(10_000);
  const totals = { short: { ms: 0, tokens: 0 }, long: { ms: 0, tokens: 0 } };
  let short = await grownTo(100);
  // Taking turns spreads any other load on the machine over both.
  for (let sample = 0; sample < SAMPLES; sample++) {
    if (short.events.length > 200) short = await grownTo(100);
    for (const [total, driver] of [
      [totals.short, short],
      [totals.long, long],
    ] as const) {
      const { ms, tokens } = await step(driver);
      total.ms += ms / SAMPLES;
      total.tokens += tokens / SAMPLES;
    }
  }
  console.log("The pipeline's work for one turn, folds included");
  for (const [name, { ms, tokens }] of [
    ["100", totals.short],
    ["10,000", totals.long],
  ] as const) {
    console.log(`At ${name} events: ${ms.toFixed(2)} ms, for requests of ${Math.round(tokens)} tokens`);
  }
  console.log(`Ratio: ${(totals.long.ms / totals.short.ms).toFixed(2)}`);
}
