import { GraphValueError } from "../../../../core/errors/graph-errors.ts";
import type { StoreOptions } from "../../../store/backend-store.ts";
import { validateOptionNames } from "../../../validate-arguments.ts";
import { type SaverOptions, SqlSaver } from "../sql-saver.ts";
import { SqlStore } from "../sql-store.ts";
import { PostgresDatabase, type PostgresOptions, type PostgresPool } from "./postgres-database.ts";

export interface PostgresSaverOptions extends PostgresOptions, SaverOptions {}
export interface PostgresStoreOptions extends PostgresOptions, StoreOptions {}

/** Stores threads in Postgres, where processes on any number of machines can share them. */
export class PostgresSaver extends SqlSaver<PostgresDatabase> {
  static fromConnString(url: string, options?: PostgresSaverOptions): PostgresSaver {
    return new PostgresSaver(url, options);
  }

  /** `pool` is a `pg.Pool` or a connection string. Options may also come third, as in LangGraph. */
  constructor(
    pool: PostgresPool | string,
    secondArgument?: PostgresSaverOptions,
    options: PostgresSaverOptions = secondArgument ?? {},
  ) {
    if (secondArgument && secondArgument !== options) {
      throw new GraphValueError(
        "INVALID_OPTION",
        "PostgresSaver() takes one options object, and no serializer. Use registerClass() for custom types.",
      );
    }
    validateOptionNames("PostgresSaver", options, ["schema", "prepare", "leaseDuration"]);
    super(new PostgresDatabase(pool, options), options);
  }
}

/** Stores long-term memory in Postgres. */
export class PostgresStore extends SqlStore<PostgresDatabase> {
  static fromConnString(url: string, options?: PostgresStoreOptions): PostgresStore {
    return new PostgresStore(url, options);
  }

  /** `pool` is a `pg.Pool` or a connection string. */
  constructor(pool: PostgresPool | string, options: PostgresStoreOptions = {}) {
    validateOptionNames("PostgresStore", options, ["schema", "prepare", "index"]);
    super(new PostgresDatabase(pool, options), options);
  }
}
