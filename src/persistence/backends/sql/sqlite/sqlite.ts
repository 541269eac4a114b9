import type { StoreOptions } from "../../../store/backend-store.ts";
import { validateOptionNames } from "../../../validate-arguments.ts";
import { type SaverOptions, SqlSaver } from "../sql-saver.ts";
import { SqlStore } from "../sql-store.ts";
import { SqliteDatabase } from "./sqlite-database.ts";

/** Stores threads in a SQLite file, which the processes of one machine can share. */
export class SqliteSaver extends SqlSaver<SqliteDatabase> {
  /** `path` is `":memory:"` or a file, which is created with its directory on first use. */
  static fromConnString(path: string, options?: SaverOptions): SqliteSaver {
    return new SqliteSaver(path, options);
  }

  constructor(path: string, options: SaverOptions = {}) {
    validateOptionNames("SqliteSaver", options, ["leaseDuration"]);
    super(new SqliteDatabase(path), options);
  }
}

/** Stores long-term memory in a SQLite file, which may also contain threads. */
export class SqliteStore extends SqlStore<SqliteDatabase> {
  /** `path` is `":memory:"` or a file, which is created with its directory on first use. */
  static fromConnString(path: string, options?: StoreOptions): SqliteStore {
    return new SqliteStore(path, options);
  }

  constructor(path: string, options: StoreOptions = {}) {
    validateOptionNames("SqliteStore", options, ["index"]);
    super(new SqliteDatabase(path), options);
  }
}
