import { quote } from "../../../core/errors/format.ts";
import { StorageError } from "../../errors.ts";
import type { SqlDatabase } from "./database.ts";

/** The statements of each schema version, oldest first. The list is append-only. */
export type Migrations = readonly (readonly string[])[];

const CREATE_MIGRATIONS_TABLE = `create table if not exists edgewise_migrations (
  part text not null,
  version integer not null,
  primary key (part, version)
)`;

/**
 * Applies the missing `migrations` of `part`, and throws if its schema is newer than they are. Each
 * migration first inserts its version number, so only one of two concurrent processes applies it.
 * If none is missing, the database user needs no privilege to change the schema.
 */
export async function migrate(
  database: SqlDatabase,
  part: "threads" | "store" | "server",
  migrations: Migrations,
): Promise<void> {
  let version = await getSchemaVersion(database, part);
  while (version < migrations.length) {
    const insertVersion = `insert into edgewise_migrations (part, version) values ('${part}', ${version + 1})`;
    try {
      await database.alter([
        CREATE_MIGRATIONS_TABLE,
        insertVersion,
        ...(migrations[version] as string[]),
      ]);
      version++;
    } catch (error) {
      const currentVersion = await getSchemaVersion(database, part);
      if (currentVersion === version) throw error;
      version = currentVersion;
    }
  }
  if (version === migrations.length) return;
  throw new StorageError(
    "NEWER_FORMAT",
    `The database's ${quote(part)} tables have format ${version}, but this version of Edgewise ` +
      `supports formats up to ${migrations.length}. Upgrade Edgewise.`,
  );
}

async function getSchemaVersion(database: SqlDatabase, part: string): Promise<number> {
  if ((await database.query(database.dialect.findMigrationsTable)).length === 0) return 0;
  const [row] = await database.query<{ version: number | null }>(
    "select max(version) as version from edgewise_migrations where part = $1",
    [part],
  );
  return row?.version ?? 0;
}

/** Returns a function that calls `setup` once, and again only if that call failed. */
export function memoizeSetup(setup: () => Promise<void>): () => Promise<void> {
  let setupPromise: Promise<void> | undefined;
  return () => {
    setupPromise ??= setup().catch((error) => {
      setupPromise = undefined;
      throw error;
    });
    return setupPromise;
  };
}
