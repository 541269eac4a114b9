import { isPostgresMissing, startCluster } from "./postgres.ts";

/** Starts the one Postgres cluster of a test run. Workers find it in their environment. */
export default async function startSharedPostgres() {
  if (isPostgresMissing || process.env.EDGEWISE_TEST_POSTGRES_URL) return undefined;
  // This cluster is never restarted, so it needs no fsync. Crash tests start their own.
  const cluster = await startCluster({ fsync: "off", max_connections: "300" });
  process.env.EDGEWISE_TEST_POSTGRES_URL = cluster.url;
  return () => cluster.close();
}
