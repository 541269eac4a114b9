import { ApiError } from "../api-error.ts";
import type { Limits } from "../limits.ts";
import type { RunTable } from "../tables/run-table.ts";

/** The number of runs that one process admits between two counts of the active runs. */
const SLOTS_PER_COUNT = 100;

/** Enforces `maxActiveRuns` without a count query for each run. */
export class AdmissionController {
  readonly #runs: RunTable;
  readonly #limits: Limits;
  /** The slots that can be granted before the next count. */
  #availableSlots = 0;
  /** The slots of runs that are not inserted yet, and so are invisible to a count. */
  #reservedSlots = 0;
  #pendingRefill: Promise<number> | undefined;

  constructor(runs: RunTable, limits: Limits) {
    this.#runs = runs;
    this.#limits = limits;
  }

  /** Reserves `runCount` slots while `insertRuns` executes. Throws a 429 if they do not all fit. */
  async reserve<Result>(runCount: number, insertRuns: () => Promise<Result>): Promise<Result> {
    while (this.#availableSlots < runCount) {
      this.#pendingRefill ??= this.#refillSlots(runCount).finally(() => {
        this.#pendingRefill = undefined;
      });
      if ((await this.#pendingRefill) < runCount)
        throw ApiError.limitExceeded(
          429,
          "The server has too many active runs",
          this.#limits,
          "maxActiveRuns",
        );
    }
    this.#availableSlots -= runCount;
    this.#reservedSlots += runCount;
    try {
      return await insertRuns();
    } finally {
      this.#reservedSlots -= runCount;
    }
  }

  /** Counts the active runs, and returns the remaining capacity. */
  async #refillSlots(requiredSlots: number): Promise<number> {
    const reservedSlots = this.#reservedSlots;
    this.#availableSlots = 0;
    const capacity = this.#limits.maxActiveRuns - reservedSlots - (await this.#runs.countActive());
    this.#availableSlots = Math.min(capacity, Math.max(requiredSlots, SLOTS_PER_COUNT));
    return capacity;
  }
}
