import { findPartitionPoint } from "../../../core/binary-search.ts";
import type { ThreadStatus } from "../../../runtime/checkpoint.ts";
import type {
  Delta,
  Lease,
  LogAddress,
  Row,
  RowContent,
  RowFormat,
  ThreadBackend,
  ThreadInfo,
  ThreadPage,
} from "../../log/backend.ts";

type Body = Delta | RowContent;

/** Rows reference their content directly, which is safe because its values are immutable. */
const objectFormat: RowFormat<Body> = {
  write: (content) => ({ changes: content.delta ?? null, detail: content }),
  read: (row) => row.detail as RowContent,
  readDelta: (changes) => changes as Delta,
  // Applying a change copies a reference, so its cost does not depend on the value's size.
  weigh: () => 32,
};

/** The rows of one namespace, by position and then by insertion, and the version that wrote each. */
class MemoryLog {
  rows: Row<Body>[] = [];
  versions: number[] = [];
  /** By checkpoint id. Built lazily, because most logs are only read at their head. */
  #positions: Map<string | null, number> | undefined;

  add(row: Row<Body>, version: number): void {
    this.#positions?.set(row.checkpointId, row.position);
    if (row.position >= (this.rows[this.rows.length - 1]?.position ?? 0)) {
      this.rows.push(row);
      this.versions.push(version);
    } else {
      const index = this.findRowIndex(row.position + 1);
      this.rows.splice(index, 0, row);
      this.versions.splice(index, 0, version);
    }
  }

  locate(checkpointId: string): number | undefined {
    this.#positions ??= new Map(this.rows.map((row) => [row.checkpointId, row.position]));
    return this.#positions.get(checkpointId);
  }

  /** Returns the index of the first row at or after `position`. */
  findRowIndex(position: number): number {
    return findPartitionPoint(this.rows, (row) => row.position >= position);
  }

  getRowsBetween(minPosition: number, maxPosition: number): Row<Body>[] {
    return this.rows.slice(this.findRowIndex(minPosition), this.findRowIndex(maxPosition + 1));
  }

  retainRows(predicate: (index: number) => boolean): void {
    this.#positions = undefined;
    this.rows = this.rows.filter((_, index) => predicate(index));
    this.versions = this.versions.filter((_, index) => predicate(index));
  }
}

/** A thread, which is also its own lease. An in-process lease never expires. */
class MemoryThread implements Lease<Body> {
  readonly logs = new Map<string, MemoryLog>();
  readonly #id: string;
  readonly #threads: Map<string, MemoryThread>;
  readonly #createdAt = Date.now();
  #updatedAt = this.#createdAt;
  #status: ThreadStatus = "empty";
  #isLeased = false;
  version = 0;
  stamp: number | undefined;
  previousStamp: number | undefined;
  prunedAt = 0;

  constructor(id: string, threads: Map<string, MemoryThread>) {
    this.#id = id;
    this.#threads = threads;
    threads.set(id, this);
  }

  acquire(fencingToken: number): this | undefined {
    if (this.#isLeased) return undefined;
    this.#isLeased = true;
    this.version++;
    this.previousStamp = this.stamp;
    this.stamp = fencingToken;
    return this;
  }

  describe(): ThreadInfo {
    return {
      threadId: this.#id,
      status: this.#isLeased ? "running" : this.#status,
      createdAt: new Date(this.#createdAt),
      updatedAt: new Date(this.#updatedAt),
      version: this.version,
    };
  }

  append(rows: readonly Row<Body>[]): boolean {
    for (const row of rows) {
      this.logs.getOrInsertComputed(row.namespace, () => new MemoryLog()).add(row, this.version);
    }
    return true;
  }

  prune(namespaces: readonly string[], firstRows: readonly Row<Body>[]): boolean {
    for (const namespace of namespaces) this.logs.delete(namespace);
    for (const firstRow of firstRows) {
      const log = this.logs.get(firstRow.namespace) as MemoryLog;
      const startIndex = log.findRowIndex(firstRow.position);
      log.retainRows((index) => index >= startIndex);
      log.rows = log.rows.map((row) => ({ ...row, base: Math.max(row.base, firstRow.position) }));
      log.rows[0] = firstRow;
    }
    this.prunedAt = this.version;
    return true;
  }

  discardAfter(version: number): boolean {
    for (const [namespace, log] of this.logs) {
      log.retainRows((index) => (log.versions[index] as number) <= version);
      if (log.rows.length === 0) this.logs.delete(namespace);
    }
    return true;
  }

  release(rows: readonly Row<Body>[], status: ThreadStatus | undefined): boolean {
    this.#isLeased = false;
    if (status !== undefined) {
      this.#status = status;
      this.#updatedAt = Date.now();
    }
    return this.append(rows);
  }

  destroy(): boolean {
    return this.#threads.delete(this.#id);
  }
}

/** Stores threads in the memory of this process. */
export class MemoryBackend implements ThreadBackend<Body> {
  readonly format = objectFormat;
  readonly #threads = new Map<string, MemoryThread>();
  #leaseCount = 0;

  acquire(threadId: string): Lease<Body> | undefined {
    const thread = this.#threads.get(threadId) ?? new MemoryThread(threadId, this.#threads);
    return thread.acquire(++this.#leaseCount);
  }

  describe(threadId: string): ThreadInfo | undefined {
    return this.#threads.get(threadId)?.describe();
  }

  list({ status, updatedBefore, limit, offset }: ThreadPage): ThreadInfo[] {
    return Array.from(this.#threads.values(), (thread) => thread.describe())
      .filter((info) => info.status !== "empty" && info.status === (status ?? info.status))
      .filter((info) => updatedBefore === undefined || info.updatedAt < updatedBefore)
      .sort((a, b) => +b.updatedAt - +a.updatedAt || (a.threadId < b.threadId ? -1 : 1))
      .slice(offset, offset + limit);
  }

  namespaces(threadId: string): string[] {
    return [...(this.#threads.get(threadId)?.logs.keys() ?? [])];
  }

  locate(address: LogAddress, checkpointId: string): number | undefined {
    return this.#getLog(address)?.locate(checkpointId);
  }

  rows(address: LogAddress, maxPosition: number, count: number): Row<Body>[] {
    const log = this.#getLog(address);
    const lastPosition = Math.min(maxPosition, log?.rows.at(-1)?.position ?? 0);
    return log?.getRowsBetween(lastPosition - count + 1, lastPosition) ?? [];
  }

  changesBefore(address: LogAddress, row: Row<Body>): Body[] {
    const log = this.#getLog(address);
    if (log?.rows[log.findRowIndex(row.position)]?.checkpointId !== row.checkpointId) return [];
    return log.getRowsBetween(row.base, row.position - 1).flatMap(({ changes }) => changes ?? []);
  }

  #getLog({ threadId, namespace }: LogAddress): MemoryLog | undefined {
    return this.#threads.get(threadId)?.logs.get(namespace);
  }
}
