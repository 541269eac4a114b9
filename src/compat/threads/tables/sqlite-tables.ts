import { statSync } from "node:fs";
import { quote } from "../../../core/errors/format.ts";
import { createDatabaseFailedError } from "../../../persistence/backends/sql/database.ts";
import { SqliteConnection } from "../../../persistence/backends/sql/sqlite/sqlite-connection.ts";
import type { SerializedData } from "../deserializer.ts";
import { createInvalidSourceError } from "../errors.ts";
import type { DecodedRow, SourceTables } from "./source-tables.ts";

/** Opens the file of LangGraph's SqliteSaver, which stores each checkpoint in a single row. */
export function openSqliteTables(path: string): SourceTables {
  const connection = openConnection(path);
  return {
    hasSaver: true,
    checkpointsTable: "checkpoints",
    writesTable: "writes",
    valueColumn: "value",
    storeTable: undefined,
    beginStatement: "begin",
    async query<Row>(text: string, parameters?: readonly string[]) {
      try {
        return connection.query<Row>(text, parameters);
      } catch (error) {
        throw createDatabaseFailedError(`The SQLite file ${quote(path)}`, error);
      }
    },
    decodeRows: (rows, deserializer) =>
      Array.fromAsync(rows, async ({ type, checkpoint, metadata }) => {
        const decodeColumn = (data: unknown): Promise<unknown> =>
          deserializer.deserialize(type ?? "json", data as SerializedData);
        return {
          checkpoint: await decodeColumn(checkpoint),
          metadata: await decodeColumn(metadata),
        } as DecodedRow;
      }),
    close: async () => connection.close(),
  };
}

/** Opens `path` read-only, and verifies that it has the saver's tables. */
function openConnection(path: string): SqliteConnection {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw createInvalidSourceError(`There is no file ${quote(path)} to import from.`);
  }
  let connection: SqliteConnection | undefined;
  try {
    connection = new SqliteConnection(path, { readOnly: true });
    connection.exec("select 1 from checkpoints, writes limit 0");
    return connection;
  } catch (error) {
    connection?.close();
    const { message } = error as Error;
    throw createInvalidSourceError(
      `${quote(path)} cannot be read as a database of LangGraph's SqliteSaver: ${message}.`,
      error,
    );
  }
}
