/** `edgewise/postgres`: threads and long-term memory in Postgres. Requires the `pg` package. */
export {
  PostgresSaver,
  type PostgresSaverOptions,
  PostgresStore,
  type PostgresStoreOptions,
} from "../persistence/backends/sql/postgres/postgres.ts";
export type { PostgresPool } from "../persistence/backends/sql/postgres/postgres-database.ts";
