import { DatabaseSync } from "node:sqlite";
import { expect, test, vi } from "vitest";
import { compileBlockingGraph, withInput } from "./graphs.ts";
import { createThread, startServer } from "./test-server.ts";

test("a database error during a stream breaks the connection, and is only logged", async () => {
  using consoleError = vi.spyOn(console, "error");
  const { graph, waitUntilBlocked, release } = compileBlockingGraph();
  const { client, url, database, logs } = await startServer({ agent: graph });
  const threadId = await createThread(client);
  const { run_id } = await client.runs.create(threadId, "agent", withInput("hold"));
  await waitUntilBlocked();
  const response = await fetch(`${url}/threads/${threadId}/runs/${run_id}/join`);

  // The run can end without this column, but the thread's row cannot be read.
  using connection = new DatabaseSync(database, { timeout: 5000 });
  connection.exec("alter table edgewise_server_threads rename column metadata to missing");
  release();

  await expect(response.text()).rejects.toThrow("terminated");
  expect(logs.map(({ event }) => event)).toContain("stream.failed");
  expect(consoleError).not.toHaveBeenCalled();
});
