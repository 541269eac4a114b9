import { Checkpointer } from "../../checkpointer.ts";
import { validateInteger } from "../../validate-arguments.ts";
import type { SqlDatabase } from "./database.ts";
import { SqlBackend } from "./sql-backend.ts";

export interface SaverOptions {
  /** How long a crashed or stalled process retains its leases, in milliseconds. Default 8,000. */
  readonly leaseDuration?: number | undefined;
}

const DEFAULT_LEASE_DURATION_MS = 8000;

/** Stores threads in a SQL database, which any number of processes can share. */
export class SqlSaver<Database extends SqlDatabase = SqlDatabase> extends Checkpointer {
  /** The connection, which a store or a server can share. */
  readonly database: Database;
  declare readonly backend: SqlBackend;

  constructor(
    database: Database,
    { leaseDuration = DEFAULT_LEASE_DURATION_MS }: SaverOptions = {},
  ) {
    super(new SqlBackend(database, validateInteger("leaseDuration", leaseDuration, 1)));
    this.database = database;
  }

  /** Connects, and creates or migrates the tables. Otherwise this happens on first use. */
  setup(): Promise<void> {
    return this.backend.setup();
  }

  /** Closes the database. A pool that the caller supplied stays open. */
  end(): Promise<void> {
    return this.database.end();
  }

  /** Calls `end()`. */
  override [Symbol.asyncDispose](): Promise<void> {
    return this.end();
  }
}
