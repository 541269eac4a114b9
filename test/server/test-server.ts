import { join } from "node:path";
import { Client } from "@langchain/langgraph-sdk";
import { createServer } from "edgewise/server";
import { onTestFinished, vi } from "vitest";
import { isPostgresMissing } from "../support/postgres.ts";
import { createTempDirectory } from "../support/temp-directory.ts";
import { createPostgresDatabase } from "../support/test-database.ts";

export const createClient = (apiUrl, options = {}) =>
  new Client({
    apiUrl,
    apiKey: null,
    callerOptions: { maxRetries: 0, maxConcurrency: 1000 },
    ...options,
  });

/** Starts a server that closes after the test, and creates an SDK client for it. */
export async function startServer(graphs, options = {}) {
  const database = options.database ?? join(createTempDirectory(), "threads.db");
  const logs = [];
  using setIntervalSpy = vi.spyOn(globalThis, "setInterval");
  const server = await createServer({
    graphs,
    log: (entry) => logs.push(entry),
    shutdownTimeout: 0,
    ...options,
    database,
  });
  onTestFinished(server.close);
  const [runMaintenance] = setIntervalSpy.mock.lastCall;
  const url = await server.listen({ port: 0 });
  const post = (path, body, headers = {}) =>
    fetch(url + path, {
      method: "POST",
      headers,
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
  return {
    server,
    url,
    database,
    logs,
    post,
    /** Starts the periodic jobs immediately, instead of at the next 5 s interval. */
    runMaintenance,
    client: createClient(url, { apiKey: options.apiKey ?? null }),
  };
}

/** For `describe.for`: runs the same tests on each database. */
export const DATABASES = [
  { name: "SQLite", skip: false, startServer },
  {
    name: "Postgres",
    skip: isPostgresMissing,
    startServer: async (graphs, options = {}) =>
      startServer(graphs, {
        ...options,
        database: options.database ?? (await createPostgresDatabase()),
      }),
  },
];

export const waitUntil = (condition) => vi.waitUntil(condition, { timeout: 25_000, interval: 10 });

export const createThread = async (client) => (await client.threads.create()).thread_id;
export const getLog = async (client, threadId) =>
  (await client.threads.getState(threadId)).values.log;
export const getRunStatus = async (client, { thread_id, run_id }) =>
  (await client.runs.get(thread_id, run_id)).status;
