import { createPolicy } from "../../src/context/policy.ts";
import { DashboardFeed } from "../../src/dashboard/feed.ts";
import { Run } from "../usage/run.ts";

const TURNS_BETWEEN_SUMMARIES = 50;
const SAMPLES = 101;

/** The host's work to open the dashboard, and its work and bytes for one more turn. */
function measure(messages: number) {
  const run = new Run();
  for (let turn = 0; turn < messages / 2; turn += 1) {
    if (turn > 0 && turn % TURNS_BETWEEN_SUMMARIES === 0) run.summarise("Goal: invoice rounding.");
    run.turn({ trim: {} });
  }
  let bytes = 0;
  const feed = new DashboardFeed(run.events, run.view, (update) => (bytes += JSON.stringify(update).length));
  const update = () => {
    const start = performance.now();
    bytes = 0;
    feed.update({ details: true, next: {}, readOnly: false, advisorSettings: createPolicy("balanced") });
    return performance.now() - start;
  };
  const opening = update();
  const turns = Array.from({ length: SAMPLES }, (_, turn) => {
    if (turn % TURNS_BETWEEN_SUMMARIES === 0) run.summarise("Goal: invoice rounding.");
    run.turn();
    return update();
  }).sort((a, b) => a - b);
  return { opening, turn: turns[SAMPLES >> 1], bytes };
}

export async function run(): Promise<void> {
  measure(500);
  const [small, large] = [measure(500), measure(5000)];
  const line = (name: string, key: keyof typeof small, unit: string) =>
    console.log(`${name}: ${large[key].toFixed(0)} ${unit}, ${(large[key] / small[key]).toFixed(1)} times as much`);
  console.log("The dashboard with 5,000 messages, against 500");
  line("Opening", "opening", "ms");
  line("One more turn", "turn", "ms");
  line("Sent for that turn", "bytes", "bytes");
}
