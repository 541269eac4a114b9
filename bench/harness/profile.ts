import { writeFileSync } from "node:fs";
import type { Profiler } from "node:inspector";
import { basename } from "node:path";

const MAX_LISTED_FUNCTIONS = 20;

/** Runs `action`. With `--profile`, saves its CPU profile and prints the most expensive functions. */
export async function runWithProfiler(action: () => Promise<void>): Promise<void> {
  const path = process.env.BENCH_PROFILE;
  if (!path) return action();
  const { Session } = await import("node:inspector/promises");
  const session = new Session();
  session.connect();
  await session.post("Profiler.enable");
  await session.post("Profiler.setSamplingInterval", { interval: 200 });
  await session.post("Profiler.start");
  await action();
  const { profile } = await session.post("Profiler.stop");
  session.disconnect();
  writeFileSync(path, JSON.stringify(profile));
  console.error(`\n${path}\n${formatTopFunctions(profile).join("\n")}`);
}

function formatTopFunctions({ nodes, samples = [] }: Profiler.Profile): string[] {
  const hits = new Map<string, number>();
  for (const { callFrame, hitCount = 0 } of nodes) {
    const location = callFrame.url && `${basename(callFrame.url)}:${callFrame.lineNumber + 1}`;
    const name = `${callFrame.functionName || "(anonymous)"} ${location}`;
    hits.set(name, (hits.get(name) ?? 0) + hitCount);
  }
  return [...hits]
    .sort(([, a], [, b]) => b - a)
    .slice(0, MAX_LISTED_FUNCTIONS)
    .map(([name, count]) => `${((100 * count) / samples.length).toFixed(1).padStart(6)}%  ${name}`);
}
