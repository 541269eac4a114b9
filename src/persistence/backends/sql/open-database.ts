import { resolve } from "node:path";
import { GraphValueError } from "../../../core/errors/graph-errors.ts";
import type { SqlDatabase } from "./database.ts";
import { SqliteDatabase, type SqliteOptions } from "./sqlite/sqlite-database.ts";

/** `path` is absolute, or `":memory:"`. */
export type DatabaseAddress =
  | { readonly kind: "sqlite"; readonly path: string }
  | { readonly kind: "postgres"; readonly url: string };

/** Parses a SQLite path or a Postgres URL. `optionName` identifies `address` in the error. */
export function parseDatabaseAddress(address: string, optionName: string): DatabaseAddress {
  if (/^postgres(ql)?:\/\//i.test(address)) return { kind: "postgres", url: address };
  // The error quotes only the scheme, because the rest of a URL may contain a password.
  const scheme = /^[a-z][\w+.-]+:\/\//i.exec(address)?.[0];
  if (scheme === undefined && address !== "") {
    return { kind: "sqlite", path: address === ":memory:" ? address : resolve(address) };
  }
  throw new GraphValueError(
    "INVALID_OPTION",
    `${optionName} must be the path of a SQLite file or a postgres:// URL, not ` +
      `${scheme ? `a ${scheme} URL` : "an empty string"}.`,
  );
}

/** Returns a database that connects on first use. Only a Postgres address imports `pg`. */
export async function openDatabase(
  address: DatabaseAddress,
  sqliteOptions?: SqliteOptions,
): Promise<SqlDatabase> {
  if (address.kind === "sqlite") return new SqliteDatabase(address.path, sqliteOptions);
  const { PostgresDatabase } = await import("./postgres/postgres-database.ts");
  return new PostgresDatabase(address.url);
}
