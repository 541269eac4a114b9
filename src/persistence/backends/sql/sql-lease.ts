import type { ThreadStatus } from "../../../runtime/checkpoint.ts";
import type { Lease, Row } from "../../log/backend.ts";
import { escapeColumnText } from "./column-text.ts";
import type { GuardedWrite, SqlDatabase, SqlParameter } from "./database.ts";
import type { ImportGuard } from "./import-guard.ts";
import type { LeaseWrites } from "./thread-tables.ts";

/** The row that the `acquire` query returns. */
export interface LeaseRow {
  /** The thread's surrogate key. `pg` returns a bigint as a string. */
  readonly number: number | string;
  readonly version: number;
  readonly pruned_at: number;
  readonly previous_stamp: string | null;
}

/** Shared by all leases of one backend. */
export interface LeaseOptions {
  readonly database: SqlDatabase;
  readonly writes: LeaseWrites;
  readonly durationMs: number;
  readonly importGuard: ImportGuard;
}

/** Renewing four times per lease duration tolerates failed or late renewals. */
const RENEWALS_PER_LEASE = 4;

const NO_CHECKPOINT: SqlParameter[] = [null, null];

/** A lease in `edgewise_threads`. Each write is one transaction that checks the fencing token. */
export class SqlLease implements Lease<string> {
  readonly stamp: string;
  readonly previousStamp: string | undefined;
  readonly version: number;
  readonly prunedAt: number;
  readonly renewEvery: number;
  readonly #options: LeaseOptions;
  readonly #writes: LeaseWrites;
  readonly #threadId: string;
  readonly #threadNumber: number | string;
  /** The namespace and position of the last checkpoint that this lease committed. */
  #lastCheckpoint = NO_CHECKPOINT;

  constructor(options: LeaseOptions, threadId: string, fencingToken: string, leaseRow: LeaseRow) {
    this.stamp = fencingToken;
    this.previousStamp = leaseRow.previous_stamp ?? undefined;
    this.version = leaseRow.version;
    this.prunedAt = leaseRow.pruned_at;
    this.renewEvery = options.durationMs / RENEWALS_PER_LEASE;
    this.#options = options;
    this.#writes = options.writes;
    this.#threadId = threadId;
    this.#threadNumber = leaseRow.number;
  }

  renew(): Promise<boolean> {
    return this.#write(this.#writes.renew, this.#options.durationMs);
  }

  append(rows: readonly Row<string>[]): Promise<boolean> {
    return rows.length === 1
      ? this.#insertRows(this.#writes.appendOne, rows, toColumns(rows[0] as Row<string>))
      : this.#insertRows(this.#writes.appendAll, rows, [serializeRows(rows)]);
  }

  prune(namespaces: readonly string[], firstRows: readonly Row<string>[]): Promise<boolean> {
    return this.#write(
      this.#writes.prune,
      JSON.stringify(namespaces.map((namespace) => [escapeColumnText(namespace)])),
      JSON.stringify(firstRows.map((row) => toColumns(row).slice(0, 2))),
      serializeRows(firstRows),
    );
  }

  discardAfter(version: number): Promise<boolean> {
    this.#lastCheckpoint = NO_CHECKPOINT;
    return this.#write(this.#writes.discardAfter, Math.min(version, this.version));
  }

  release(rows: readonly Row<string>[], status: ThreadStatus | undefined): Promise<boolean> {
    return this.#insertRows(this.#writes.release, rows, [serializeRows(rows), status ?? null]);
  }

  async destroy(): Promise<boolean> {
    const { importGuard } = this.#options;
    if (importGuard.isEnabled) await importGuard.recordDeletion(this.#threadId);
    return this.#write(this.#writes.destroy);
  }

  async #insertRows(
    write: GuardedWrite,
    rows: readonly Row<string>[],
    parameters: SqlParameter[],
  ): Promise<boolean> {
    const isCommitted = await this.#write(
      write,
      this.version,
      ...this.#lastCheckpoint,
      ...parameters,
    );
    const lastRow = isCommitted && rows.findLast(({ checkpointId }) => checkpointId !== null);
    if (lastRow) this.#lastCheckpoint = [escapeColumnText(lastRow.namespace), lastRow.position];
    return isCommitted;
  }

  #write(write: GuardedWrite, ...parameters: SqlParameter[]): Promise<boolean> {
    return this.#options.database.write(write, [this.#threadNumber, this.stamp, ...parameters]);
  }
}

function toColumns(row: Row<string>): SqlParameter[] {
  const { namespace, position, checkpointId, base, changes, detail } = row;
  return [escapeColumnText(namespace), position, checkpointId, base, changes, detail];
}

/** Encodes any number of rows as one JSON parameter. */
function serializeRows(rows: readonly Row<string>[]): string {
  return JSON.stringify(rows.map(toColumns));
}
