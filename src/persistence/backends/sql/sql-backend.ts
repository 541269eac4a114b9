import type { ThreadStatus } from "../../../runtime/checkpoint.ts";
import type { LogAddress, Row, ThreadBackend, ThreadInfo, ThreadPage } from "../../log/backend.ts";
import { escapeColumnText, unescapeColumnText } from "./column-text.ts";
import type { SqlDatabase, SqlParameter } from "./database.ts";
import { ImportGuard } from "./import-guard.ts";
import { memoizeSetup, migrate } from "./migrate.ts";
import { type LeaseOptions, type LeaseRow, SqlLease } from "./sql-lease.ts";
import { textFormat } from "./text-format.ts";
import {
  createLeaseWrites,
  createThreadMigrations,
  createThreadQueries,
  LANGGRAPH_CHECKPOINTS,
  type ThreadQueries,
} from "./thread-tables.ts";

interface ThreadRow {
  readonly id: string;
  readonly status: ThreadStatus;
  readonly version: number;
  readonly created_at: number;
  readonly updated_at: number;
}

interface LogRow extends Pick<Row<string>, "position" | "base" | "changes" | "detail"> {
  readonly checkpoint_id: string | null;
}

/** Stores threads in SQL tables, which it creates on first use. */
export class SqlBackend implements ThreadBackend<string> {
  readonly format = textFormat;
  readonly setup: () => Promise<void>;
  readonly #leaseOptions: LeaseOptions;
  readonly #queries: ThreadQueries;

  constructor(database: SqlDatabase, leaseDuration: number) {
    const { dialect } = database;
    const importGuard = new ImportGuard(database, LANGGRAPH_CHECKPOINTS);
    this.setup = memoizeSetup(async () => {
      await migrate(database, "threads", createThreadMigrations(dialect));
      await importGuard.findTables();
    });
    this.#leaseOptions = {
      database,
      writes: createLeaseWrites(dialect),
      durationMs: leaseDuration,
      importGuard,
    };
    this.#queries = createThreadQueries(dialect);
  }

  async acquire(threadId: string): Promise<SqlLease | undefined> {
    await this.setup();
    const { importGuard } = this.#leaseOptions;
    if (importGuard.isEnabled) await importGuard.assertImported(threadId);
    const fencingToken = crypto.randomUUID();
    const parameters = [escapeColumnText(threadId), fencingToken, this.#leaseOptions.durationMs];
    const [leaseRow] = await this.#query<LeaseRow>(this.#queries.acquire, parameters);
    return leaseRow && new SqlLease(this.#leaseOptions, threadId, fencingToken, leaseRow);
  }

  async describe(threadId: string): Promise<ThreadInfo | undefined> {
    const parameters = [escapeColumnText(threadId)];
    const [row] = await this.#queryThread<ThreadRow>(threadId, this.#queries.describe, parameters);
    return row && toThreadInfo(row);
  }

  async list({ status, updatedBefore, limit, offset }: ThreadPage): Promise<ThreadInfo[]> {
    const parameters = [status ?? null, Number(updatedBefore ?? Number.MAX_VALUE), limit, offset];
    return (await this.#query<ThreadRow>(this.#queries.list, parameters)).map(toThreadInfo);
  }

  async namespaces(threadId: string): Promise<string[]> {
    const parameters = [escapeColumnText(threadId)];
    const rows = await this.#queryThread<{ namespace: string }>(
      threadId,
      this.#queries.namespaces,
      parameters,
    );
    return rows.map(({ namespace }) => unescapeColumnText(namespace));
  }

  async locate(log: LogAddress, checkpointId: string): Promise<number | undefined> {
    const parameters = [...toLogParameters(log), escapeColumnText(String(checkpointId))];
    const [row] = await this.#queryThread<LogRow>(log.threadId, this.#queries.locate, parameters);
    return row?.position;
  }

  async rows(log: LogAddress, maxPosition: number, count: number): Promise<Row<string>[]> {
    const parameters = [...toLogParameters(log), maxPosition, count];
    const rows = await this.#queryThread<LogRow>(log.threadId, this.#queries.rows, parameters);
    return rows.map(({ position, checkpoint_id, base, changes, detail }) => ({
      namespace: log.namespace,
      position,
      checkpointId: checkpoint_id,
      base,
      changes,
      detail,
    }));
  }

  async changesBefore(log: LogAddress, row: Row<string>): Promise<string[]> {
    const parameters = [...toLogParameters(log), row.base, row.position, row.checkpointId];
    const rows = await this.#query<{ changes: string }>(this.#queries.changesBefore, parameters);
    return rows.map(({ changes }) => changes);
  }

  /** Like `#query`, but throws if the result is empty because the thread has not been imported. */
  async #queryThread<Result>(
    threadId: string,
    text: string,
    parameters: SqlParameter[],
  ): Promise<Result[]> {
    const rows = await this.#query<Result>(text, parameters);
    const { importGuard } = this.#leaseOptions;
    if (rows.length === 0 && importGuard.isEnabled) await importGuard.assertImported(threadId);
    return rows;
  }

  async #query<Result>(text: string, parameters: SqlParameter[]): Promise<Result[]> {
    await this.setup();
    return this.#leaseOptions.database.query<Result>(text, parameters);
  }
}

function toLogParameters({ threadId, namespace }: LogAddress): string[] {
  return [escapeColumnText(threadId), escapeColumnText(namespace)];
}

function toThreadInfo({ id, status, version, created_at, updated_at }: ThreadRow): ThreadInfo {
  const [createdAt, updatedAt] = [new Date(created_at), new Date(updated_at)];
  return { threadId: unescapeColumnText(id), status, createdAt, updatedAt, version };
}
