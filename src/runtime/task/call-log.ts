import { formatRecordKey, parseCallPath, parseRecordKey } from "../../core/address.ts";
import type { TaskRecord } from "../checkpoint.ts";
import type { ThreadJournal } from "../thread/journal.ts";

/** A record without its key, which the log derives from the call's path. */
export type CallRecord = Omit<TaskRecord, "key">;

export function createStartRecord(digest: string | undefined): CallRecord {
  return { status: "started", startedAt: Date.now(), duration: 0, attempts: 1, digest };
}

/** A step may have thousands of tasks, each of which loads only its own records. */
const recordsByTaskCache = new WeakMap<object, Map<number | undefined, TaskRecord[]>>();

/**
 * The calls that one task has made, by call path: `task()` calls and graph invocations. The log
 * outlives an attempt, so a retry finds them in memory, and a resumed task finds them in its journal.
 */
export class CallLog {
  readonly #taskIndex: number;
  readonly #records = new Map<string, CallRecord>();
  /** The indexes in use, by caller path and then by label. */
  readonly #callIndexes = new Map<string, Map<string, Set<number>>>();
  #finishCount = 0;

  constructor(taskIndex: number, journal: ThreadJournal | undefined) {
    this.#taskIndex = taskIndex;
    if (!journal || journal.isNewStep) return;
    const recordsByTask = recordsByTaskCache.getOrInsertComputed(journal.records, () =>
      Map.groupBy(journal.records.values(), ({ key }) => parseRecordKey(key)?.taskIndex),
    );
    for (const record of recordsByTask.get(taskIndex) ?? []) {
      this.#add(parseRecordKey(record.key)?.callPath ?? "", record);
    }
  }

  get(callPath: string): CallRecord | undefined {
    return this.#records.get(callPath);
  }

  /** Whether the code at `callerPath` has made any call. */
  hasCalls(callerPath: string): boolean {
    return this.#callIndexes.has(callerPath);
  }

  /** Returns the indexes of the calls with `label` that the code at `callerPath` has made, sorted. */
  listCallIndexes(callerPath: string, label: string): number[] {
    return [...(this.#callIndexes.get(callerPath)?.get(label) ?? [])].sort((a, b) => a - b);
  }

  /** Adds `record`, and stages it in `journal`. A completed call gets the next `finishOrder`. */
  save(callPath: string, record: CallRecord, journal: ThreadJournal | undefined): void {
    const finishOrder = record.status === "completed" ? this.#finishCount + 1 : undefined;
    const key = formatRecordKey(this.#taskIndex, callPath);
    const savedRecord = { ...record, key, finishOrder };
    this.#add(callPath, savedRecord);
    journal?.record(savedRecord);
  }

  #add(callPath: string, record: CallRecord): void {
    const call = parseCallPath(callPath);
    if (call === undefined) return;
    this.#records.set(callPath, record);
    this.#callIndexes
      .getOrInsertComputed(call.callerPath, () => new Map())
      .getOrInsertComputed(call.label, () => new Set())
      .add(call.index);
    this.#finishCount = Math.max(this.#finishCount, record.finishOrder ?? 0);
  }
}
