import { migrate } from "../../../../src/persistence/backends/sql/migrate.ts";
import { createStoreMigrations } from "../../../../src/persistence/backends/sql/sql-store-backend.ts";
import { createThreadMigrations } from "../../../../src/persistence/backends/sql/thread-tables.ts";

/** Creates the tables of format 1 in an empty `database`, and inserts the rows in `tables`. */
export async function restoreFormat1(database, tables) {
  await migrate(database, "threads", createThreadMigrations(database.dialect).slice(0, 1));
  await migrate(database, "store", createStoreMigrations(database.dialect).slice(0, 1));
  for (const [table, rows] of Object.entries(tables)) {
    for (const row of rows) {
      const placeholders = Object.keys(row).map((_, index) => `$${index + 1}`);
      const text = `insert into ${table} (${Object.keys(row)}) values (${placeholders})`;
      await database.query(text, Object.values(row));
    }
  }
}
