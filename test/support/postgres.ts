// Postgres for tests and benchmarks: a temporary cluster started from the installed binaries, or the
// server at EDGEWISE_TEST_POSTGRES_URL, whose user must be allowed to create databases.
import { execFile, execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";

const DEBIAN_POSTGRES_DIRECTORY = "/usr/lib/postgresql";
const externalUrl = process.env.EDGEWISE_TEST_POSTGRES_URL || undefined;

const binaryDirectory = [
  ...(existsSync(DEBIAN_POSTGRES_DIRECTORY) ? readdirSync(DEBIAN_POSTGRES_DIRECTORY) : [])
    .sort((a, b) => Number(b) - Number(a))
    .map((version) => join(DEBIAN_POSTGRES_DIRECTORY, version, "bin")),
  ...(process.env.PATH ?? "").split(delimiter),
].find((directory) => existsSync(join(directory, "initdb")));

/** For `describe.skipIf`, around tests that call `startPostgres`. */
export const isPostgresMissing = binaryDirectory === undefined && externalUrl === undefined;
/** For `describe.skipIf`, around tests that call `startCluster`. */
export const isInitdbMissing = binaryDirectory === undefined;

if (isInitdbMissing) {
  const skippedTests = isPostgresMissing
    ? "the Postgres tests: install Postgres, or set EDGEWISE_TEST_POSTGRES_URL"
    : "the tests that restart Postgres: install it on this machine";
  if (process.env.EDGEWISE_REQUIRE_POSTGRES === "1") throw new Error(`Cannot run ${skippedTests}.`);
  console.warn(`Skipping ${skippedTests}.`);
}

export interface Postgres {
  /** Creates an empty database, and returns its URL. */
  createDatabase(): Promise<string>;
  /** Removes the created databases, or the whole temporary cluster. */
  close(): Promise<void>;
}

export interface Cluster extends Postgres {
  /** The URL of the maintenance database. */
  readonly url: string;
  /** Simulates a crash: stops the server immediately, with no checkpoint. */
  stop(): Promise<void>;
  /** Restarts the stopped server on the same port. */
  start(): Promise<void>;
  restart(): Promise<void>;
}

export async function startPostgres(): Promise<Postgres> {
  if (externalUrl === undefined) return startCluster();
  const databaseNames: string[] = [];
  return {
    async createDatabase() {
      const url = await createDatabase(externalUrl);
      databaseNames.push(new URL(url).pathname.slice(1));
      return url;
    },
    async close() {
      for (const name of databaseNames)
        await execute(externalUrl, `drop database ${name} with (force)`);
    },
  };
}

/** Starts a temporary cluster on loopback, with Postgres's defaults except for `parameters`. */
export async function startCluster(parameters: Record<string, string> = {}): Promise<Cluster> {
  const directory = mkdtempSync(join(tmpdir(), "edgewise-postgres-"));
  const user = getServerUser();
  if (user) chownSync(directory, user.uid, user.gid);
  const options = { ...user, cwd: directory };
  const resolveProgram = (name: string) => join(binaryDirectory as string, name);
  const run = (name: string, ...args: string[]) =>
    promisify(execFile)(resolveProgram(name), args, options);

  const data = join(directory, "data");
  const port = await findFreePort();
  const settings = Object.entries({
    port,
    listen_addresses: "127.0.0.1",
    unix_socket_directories: "''",
    ...parameters,
  })
    .map(([name, value]) => `-c ${name}=${value}`)
    .join(" ");
  const stopArguments = ["stop", "-D", data, "-m", "immediate"];
  const remove = () => {
    process.off("exit", remove);
    if (existsSync(join(data, "postmaster.pid")))
      execFileSync(resolveProgram("pg_ctl"), stopArguments, options);
    rmSync(directory, { recursive: true, force: true });
  };
  process.on("exit", remove);

  const cluster: Cluster = {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    createDatabase: () => createDatabase(cluster.url),
    close: async () => remove(),
    async stop() {
      await run("pg_ctl", ...stopArguments);
    },
    async start() {
      await run("pg_ctl", "start", "-D", data, "-l", join(directory, "log"), "-o", settings);
    },
    restart: () => cluster.stop().then(cluster.start),
  };
  await run(
    "initdb",
    "-D",
    data,
    "-U",
    "postgres",
    "-A",
    "trust",
    "-E",
    "UTF8",
    "--no-locale",
    "-N",
  );
  await cluster.start();
  return cluster;
}

/** Postgres refuses to run as root. */
function getServerUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const getId = (flag: string) =>
    Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: getId("-u"), gid: getId("-g") };
}

/** Postgres does not accept port 0. */
async function findFreePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

async function createDatabase(serverUrl: string): Promise<string> {
  const name = `edgewise_test_${randomUUID().replaceAll("-", "")}`;
  await execute(serverUrl, `create database ${name}`);
  return Object.assign(new URL(serverUrl), { pathname: `/${name}` }).href;
}

async function execute(url: string, statement: string): Promise<void> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    await client.query(statement);
  } finally {
    await client.end();
  }
}
