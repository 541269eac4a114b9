import { END, InMemoryCache, START, StateGraph } from "edgewise/langchain";
import { expect, test } from "vitest";
import { LogState, withInput } from "./graphs.ts";
import { createClient, startServer } from "./test-server.ts";

test("a cached node's result is returned only to the user who caused it", async () => {
  let callCount = 0;
  const logUser = (_state, { configurable }) => ({
    log: [configurable.langgraph_auth_user_id, ++callCount],
  });
  const agent = new StateGraph(LogState)
    .addNode("who", logUser, { cachePolicy: {} })
    .addEdge(START, "who")
    .addEdge("who", END)
    .compile({ cache: new InMemoryCache() });
  const { url } = await startServer(
    { agent },
    { authenticate: ({ headers }) => headers.get("x-user") },
  );
  const logs = [];
  for (const user of ["ann", "bob", "ann"]) {
    const client = createClient(url, { defaultHeaders: { "x-user": user } });
    logs.push((await client.runs.wait(null, "agent", withInput())).log.join(" "));
  }
  expect(logs).toEqual(["ann 1", "bob 2", "ann 1"]);
});
