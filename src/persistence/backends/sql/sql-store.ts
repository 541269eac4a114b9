import { BackendStore, type StoreOptions } from "../../store/backend-store.ts";
import type { SqlDatabase } from "./database.ts";
import { SqlStoreBackend } from "./sql-store-backend.ts";

/** Stores long-term memory in a SQL database, which it may share with a saver. */
export class SqlStore<Database extends SqlDatabase = SqlDatabase> extends BackendStore {
  readonly database: Database;
  readonly #backend: SqlStoreBackend;

  constructor(database: Database, options?: StoreOptions) {
    const backend = new SqlStoreBackend(database);
    super(backend, options);
    this.database = database;
    this.#backend = backend;
  }

  /** Connects, and creates or migrates the table. Otherwise this happens on first use. */
  setup(): Promise<void> {
    return this.#backend.setup();
  }

  /** Closes the database. A pool that the caller supplied stays open. */
  end(): Promise<void> {
    return this.database.end();
  }

  override start(): Promise<void> {
    return this.setup();
  }

  override stop(): Promise<void> {
    return this.end();
  }
}
