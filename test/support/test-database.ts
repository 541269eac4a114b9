import { afterAll } from "vitest";
import { startPostgres } from "./postgres.ts";

let server: ReturnType<typeof startPostgres> | undefined;
afterAll(async () => (await server)?.close());

/** Creates an empty database on the shared server. It is dropped after the test file. */
export async function createPostgresDatabase(): Promise<string> {
  server ??= startPostgres();
  return (await server).createDatabase();
}
