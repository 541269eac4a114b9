/** `edgewise/sqlite`: threads and long-term memory in a SQLite file. */
export type { SaverOptions } from "../persistence/backends/sql/sql-saver.ts";
export { SqliteSaver, SqliteStore } from "../persistence/backends/sql/sqlite/sqlite.ts";
export { textFormat } from "../persistence/backends/sql/text-format.ts";
