/** The tests that every checkpointer and store must pass. They work with any test runner. */
import type { Checkpointer } from "../../persistence/checkpointer.ts";
import type { BaseStore } from "../../runtime/base-store.ts";
import { CONCURRENCY_CASES } from "./concurrency.ts";
import { FAULT_CASES } from "./faults.ts";
import { HISTORY_CASES } from "./history.ts";
import { MAINTENANCE_CASES } from "./maintenance.ts";
import { STORE_CASES } from "./store.ts";
import { VALUE_CASES } from "./values.ts";

/** One test. `run` rejects if it fails. */
export interface ConformanceTest {
  readonly name: string;
  run(): Promise<void>;
}

/**
 * Returns the checkpointer tests. Each calls `create`, which must return an empty checkpointer.
 *
 * ```ts
 * for (const { name, run } of checkpointerConformance(() => new MemorySaver())) test(name, run);
 * ```
 */
export function checkpointerConformance(
  create: () => Checkpointer | Promise<Checkpointer>,
): ConformanceTest[] {
  const groups = [HISTORY_CASES, VALUE_CASES, CONCURRENCY_CASES, MAINTENANCE_CASES, FAULT_CASES];
  return groups.flatMap((group) => createTests(group, create));
}

/** Returns the store tests. Each calls `create`, which must return an empty store. */
export function storeConformance(create: () => BaseStore | Promise<BaseStore>): ConformanceTest[] {
  return createTests(STORE_CASES, create);
}

function createTests<Subject>(
  cases: Record<string, (subject: Subject) => Promise<void>>,
  create: () => Subject | Promise<Subject>,
): ConformanceTest[] {
  return Object.entries(cases).map(([name, runCase]) => ({
    name,
    run: async () => runCase(await create()),
  }));
}
