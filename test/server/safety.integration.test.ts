import { request } from "node:http";
import { basename } from "node:path";
import { END, InMemoryStore, START, StateGraph } from "edgewise";
import { createServer } from "edgewise/server";
import { describe, expect, test } from "vitest";
import {
  compileBlockingGraph,
  compileChain,
  compileTwoSteps,
  createInterruptNode,
  createLogNode,
  LogState,
  withInput,
} from "./graphs.ts";
import {
  createClient,
  createThread,
  DATABASES,
  getRunStatus,
  startServer,
  waitUntil,
} from "./test-server.ts";

/** Requests /info and returns the status. `fetch` does not allow a custom Host header. */
const getInfoStatus = (url, headers, method = "GET") =>
  new Promise((resolve, reject) => {
    request(`${url}/info`, { headers, method }, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end();
  });

describe("with no auth", () => {
  test.for(["0.0.0.0", "::", ""])("it does not listen on %j", async (host) => {
    const { server } = await startServer({});
    await expect(server.listen({ host, port: 0 })).rejects.toMatchObject({
      code: "UNPROTECTED_HOST",
    });
  });

  test.for([
    [{}, 200],
    [{ origin: "http://localhost:3000" }, 200],
    [{ origin: "http://127.0.0.1:5173" }, 200],
    [{ origin: "http://[::1]:5173", host: "[::1]:8123" }, 200],
    [{ origin: "https://app.example" }, 200],
    [{ host: "agent.internal" }, 200],
    [{ origin: "https://other.example" }, 403],
    [{ origin: "http://localhost.other.example" }, 403],
    [{ origin: "http://127.0.0.1.other.example" }, 403],
    [{ origin: "null" }, 403],
    [{ host: "other.example:8123" }, 403],
    [{ host: "other.example", origin: "http://other.example" }, 403],
    [{ "sec-fetch-site": "cross-site", "sec-fetch-dest": "script" }, 403],
  ])("a request with %j gets %i", async ([headers, status]) => {
    const { url } = await startServer(
      {},
      { allowedOrigins: ["https://app.example"], allowedHosts: ["agent.internal"] },
    );
    expect(await getInfoStatus(url, headers)).toBe(status);
    expect(await getInfoStatus(url, headers, "OPTIONS")).toBe(status === 200 ? 204 : 403);
  });
});

describe("with an API key", () => {
  test("every route but the health check needs it", async () => {
    const { url, client } = await startServer({ agent: compileTwoSteps() }, { apiKey: "s3cret" });
    expect(await client.assistants.count()).toBe(1);
    expect(await getInfoStatus(url, {})).toBe(401);
    expect(await getInfoStatus(url, { "x-api-key": "s3cre" })).toBe(401);
    expect(
      await getInfoStatus(url, { authorization: "Bearer s3cret", host: "agent.example" }),
    ).toBe(200);
    expect(await getInfoStatus(url, { authorization: `Basic ${btoa("me:s3cret")}` })).toBe(200);
    expect((await fetch(`${url}/ok`)).status).toBe(200);
  });

  test("an empty key is rejected", async () => {
    await expect(createServer({ graphs: {}, database: ":memory:", apiKey: "" })).rejects.toThrow(
      "The API key is empty",
    );
  });
});

describe.for(DATABASES)("with an auth function, on $name", ({ skip, startServer }) => {
  const it = test.skipIf(skip);

  async function startWithTwoUsers(graphs) {
    const started = await startServer(graphs, {
      authenticate: (request) => request.headers.get("x-user"),
    });
    const createUserClient = (user) =>
      createClient(started.url, { defaultHeaders: { "x-user": user } });
    return {
      ...started,
      as: createUserClient,
      ann: createUserClient("ann.a"),
      bob: createUserClient("ann"),
    };
  }

  it("no route reaches another user's thread, run or assistant", async () => {
    const { graph, waitUntilBlocked, release } = compileBlockingGraph();
    const { ann, bob, client, post, server } = await startWithTwoUsers({ agent: graph });
    await expect(client.threads.search()).rejects.toMatchObject({ status: 401 });
    const { assistant_id } = await ann.assistants.create({ graphId: "agent" });
    const thread = await createThread(ann);
    const run = await ann.runs.create(thread, "agent", withInput("hold"));
    const stateless = await ann.runs.create(null, "agent", withInput("hold"));
    await waitUntilBlocked(2);
    const ownThread = await createThread(bob);
    const { checkpoint } = await ann.threads.getState(thread);

    const { threads, runs, assistants } = bob;
    for (const call of [
      ...["get", "copy", "delete", "getState", "getHistory", "update"].map(
        (method) => () => threads[method](thread),
      ),
      () => threads.getState(thread, checkpoint),
      () => threads.getState(ownThread, checkpoint),
      () => threads.updateState(thread, { values: {} }),
      () => threads.patchState(thread, {}),
      () => Array.fromAsync(threads.joinStream(thread)),
      ...["create", "wait"].map((method) => () => runs[method](thread, "agent", withInput())),
      () => Array.fromAsync(runs.stream(thread, "agent", withInput())),
      () => runs.list(thread),
      ...[thread, ownThread].flatMap((id) =>
        ["get", "join", "cancel", "delete"].map((method) => () => runs[method](id, run.run_id)),
      ),
      ...[run, stateless].map(
        ({ run_id }) =>
          () =>
            Array.fromAsync(runs.joinStream(null, run_id)),
      ),
      ...["get", "getGraph", "getVersions", "delete"].map(
        (method) => () => assistants[method](assistant_id),
      ),
      () => assistants.update(assistant_id, {}),
      () => runs.create(ownThread, assistant_id, withInput()),
    ]) {
      await expect(call(), String(call)).rejects.toMatchObject({ status: 404 });
    }
    await expect(
      threads.create({ threadId: thread, ifExists: "do_nothing" }),
    ).rejects.toMatchObject({ status: 409 });
    await expect(
      runs.create(thread, "agent", { ...withInput(), ifNotExists: "create" }),
    ).rejects.toMatchObject({ status: 409 });
    for (const method of [
      "run.start",
      "input.respond",
      "state.get",
      "state.listCheckpoints",
      "state.fork",
    ]) {
      const params = {
        assistant_id: "agent",
        interrupt_id: "0".repeat(32),
        checkpoint_id: checkpoint.checkpoint_id,
      };
      const { status } = await post(
        `/threads/${thread}/commands`,
        { id: 1, method, params },
        { "x-user": "ann" },
      );
      expect(status, method).toBe(method === "run.start" ? 409 : 404);
    }
    const events = await post(
      `/threads/${thread}/stream/events`,
      { channels: ["values", "lifecycle"] },
      { "x-user": "ann" },
    );
    expect(await threads.search({ ids: [thread] })).toEqual([]);
    expect([await threads.count(), await assistants.count()]).toEqual([1, 1]);
    expect(await threads.prune([thread])).toEqual({ pruned_count: 0 });
    await runs.cancelMany({ status: "all" });
    await runs.cancelMany({ threadId: thread, runIds: [run.run_id] });

    // A thread_id in the config does not give access to the other user's thread either.
    const config = { configurable: { thread_id: thread } };
    expect(await runs.wait(ownThread, "agent", { ...withInput(), config })).toEqual({
      log: ["first", "last"],
    });
    release();
    expect(await ann.runs.join(thread, run.run_id)).toEqual({ log: ["hold", "first", "last"] });
    await server.close();
    expect(await events.text()).not.toContain("data:");
  });

  it("each user has a store of their own, through the API and in nodes", async () => {
    const recall = async (_state, { store }) => ({
      log: (await store.search([])).map(({ value }) => value.of),
    });
    const { ann, bob } = await startWithTwoUsers({
      agent: compileChain({ inner: compileChain({ recall }) }),
    });
    await ann.store.putItem(["notes"], "1", { of: "ann" });
    expect(await bob.store.getItem(["notes"], "1")).toBeNull();
    expect(await bob.store.listNamespaces({ prefix: ["*"] })).toEqual({ namespaces: [] });
    await bob.store.deleteItem(["notes"], "1");
    await bob.store.putItem(["notes"], "1", { of: "bob" });

    expect((await ann.store.searchItems([])).items).toMatchObject([
      { namespace: ["notes"], value: { of: "ann" } },
    ]);
    expect(await ann.store.listNamespaces({ maxDepth: 1 })).toEqual({ namespaces: [["notes"]] });
    expect(await bob.runs.wait(null, "agent", withInput())).toEqual({ log: ["bob"] });
    await expect(bob.store.putItem([], "1", {})).rejects.toMatchObject({ status: 422 });
  });

  it("a store compiled into a graph or subgraph is also isolated by user", async () => {
    const store = new InMemoryStore();
    const keep = async ({ log: [name] }, { store }) => {
      await store.put(["notes"], name, { name });
      return { log: (await store.search([])).map(({ value }) => value.name) };
    };
    const inner = compileChain({ keep }, { store });
    const graphs = {
      nested: compileChain({ inner }),
      invoked: compileChain({ call: (state) => inner.invoke(state) }),
      configured: compileChain({ keep }).withConfig({ store }),
    };
    const { as: createUserClient } = await startWithTwoUsers(graphs);
    for (const graph of Object.keys(graphs)) {
      for (const user of ["ann", "Ann", "a%", "*"]) {
        const { log } = await createUserClient(user).runs.wait(null, graph, withInput(user));
        expect(new Set(log), graph).toEqual(new Set([user]));
      }
    }
  });

  it("route counts cover only the caller's own threads", async () => {
    const { ann, url } = await startWithTwoUsers({ agent: compileTwoSteps() });
    await ann.runs.wait(await createThread(ann), "agent", withInput());
    const fetchRouteCounts = async (user) =>
      (await fetch(`${url}/assistants/agent/routes`, { headers: { "x-user": user } })).json();
    expect((await fetchRouteCounts("ann.a")).threads).toBe(1);
    expect(await fetchRouteCounts("ann")).toEqual({ threads: 0, routes: [] });
  });

  it("a router that runs for a state update receives the user", async () => {
    const agent = new StateGraph(LogState)
      .addNode({ a: createLogNode("a"), ann: createLogNode("ann") })
      .addEdge(START, "a")
      .addConditionalEdges("a", (_, { configurable }) => configurable.langgraph_auth_user_id, [
        "ann",
      ])
      .addEdge("ann", END)
      .compile();
    const { bob } = await startWithTwoUsers({ agent });
    const updates = [{ values: {}, asNode: "a" }];
    const { thread_id } = await bob.threads.create({ supersteps: [{ updates }] });
    await bob.threads.updateState(thread_id, updates[0]);
    expect((await bob.threads.getState(thread_id)).next).toEqual(["ann"]);
  });

  it("a client cannot override the user that a node receives", async () => {
    const who = (_state, { configurable, metadata }) => ({
      log: [configurable.langgraph_auth_user.identity, metadata.run_id === "mine"],
    });
    const { bob } = await startWithTwoUsers({ agent: compileChain({ who }) });
    expect(
      await bob.runs.wait(null, "agent", { ...withInput(), metadata: { run_id: "mine" } }),
    ).toEqual({ log: ["ann", false] });
    for (const key of ["langgraph_auth_user", "langgraph_auth_user_id", "__pregel_read"]) {
      const config = { configurable: { [key]: "root" } };
      await expect(bob.runs.wait(null, "agent", { ...withInput(), config })).rejects.toThrow(
        `may not set \\"${key}`,
      );
      await expect(bob.assistants.create({ graphId: "agent", config })).rejects.toMatchObject({
        status: 422,
      });
    }
  });
});

describe("limits", () => {
  const run = (fields) => ({ assistant_id: "agent", input: {}, ...fields });

  test.for([
    ["maxBodyBytes", 413, "/runs", run({ input: { log: ["x".repeat(11 * 1024 * 1024)] } })],
    ["maxNesting", 422, "/runs", `${"[".repeat(1_000_000)}${"]".repeat(1_000_000)}`],
    ["maxPageSize", 422, "/threads/search", { limit: 1001 }],
    ["maxPageSize", 422, "/store/items/search", { limit: 1001 }],
    ["maxPageSize", 422, "/runs/batch", Array(1001).fill(run())],
    [
      "maxFilterFields",
      422,
      "/threads/search",
      { metadata: Object.fromEntries(Array.from({ length: 2000 }, (_, key) => [key, 1])) },
    ],
    [
      "maxMetadataBytes",
      422,
      "/threads",
      { metadata: { ["k".repeat(1_000_000)]: { ...Array(100_000).fill(1) } } },
    ],
    ["maxFilterFields", 422, "/threads/search", { extract: { ...Array(101).fill("values") } }],
    [
      "maxPageSize",
      422,
      "/threads",
      { supersteps: Array(2).fill({ updates: Array(501).fill({}) }) },
    ],
    ["maxSteps", 422, "/runs", run({ config: { recursion_limit: 10_001 } })],
  ])("%s is refused with %i at %s", async ([name, status, path, body]) => {
    const { post } = await startServer({ agent: compileTwoSteps() });
    const response = await post(path, body);
    expect([response.status, (await response.json()).message]).toEqual([
      status,
      expect.stringContaining(name),
    ]);
  });

  test("a chunked body over the limit is rejected before its end", async () => {
    const { url } = await startServer({}, { limits: { maxBodyBytes: 1000 } });
    const status = await new Promise((resolve) => {
      const upload = request(`${url}/threads`, { method: "POST" }, (response) => {
        resolve(response.statusCode);
        upload.destroy();
      });
      upload.on("error", () => {}).write("x".repeat(2000));
    });
    expect(status).toBe(413);
  });

  test("runs past a thread's or the server's queue are refused, until runs finish", async () => {
    const { graph, release, waitUntilBlocked } = compileBlockingGraph();
    const { client } = await startServer(
      { agent: graph },
      { limits: { maxQueuedRuns: 2, maxActiveRuns: 4 } },
    );
    const create = (thread, word = "next") =>
      client.runs.create(thread, "agent", { ...withInput(word), ifNotExists: "create" });
    await create("a", "hold");
    const last = await create("a");
    await expect(create("a")).rejects.toThrow(/429.*maxQueuedRuns/);
    await create("b", "hold");
    await create("b");
    await expect(create("c")).rejects.toThrow(/429.*maxActiveRuns/);
    await waitUntilBlocked(2);
    release();
    await waitUntil(async () => (await getRunStatus(client, last)) === "success");
    expect((await create("a")).status).toBe("pending");
  });

  test("concurrent requests cannot exceed maxActiveRuns, and a batch is atomic", async () => {
    const { client, post } = await startServer(
      { agent: compileTwoSteps() },
      { limits: { maxActiveRuns: 5 } },
    );
    const delayedRun = run({ after_seconds: 1000, on_completion: "keep" });
    for (const [status, last] of [
      [422, [{ ...delayedRun, multitask_strategy: "later" }]],
      [422, [{ ...delayedRun, input: null, command: { resume: "yes" } }]],
      [429, Array(5).fill(delayedRun)],
    ]) {
      expect((await post("/runs/batch", [delayedRun, ...last])).status).toBe(status);
    }
    expect(await client.threads.count()).toBe(0);

    const responses = await Promise.all(
      Array.from({ length: 40 }, () => post("/runs", delayedRun)),
    );
    expect(responses.filter(({ ok }) => ok)).toHaveLength(5);
    expect(await client.threads.count()).toBe(5);
  });
});

test.for([
  ["{", 400, "not valid JSON"],
  ["[]", 422, "must be an object"],
  [{}, 422, "assistant_id is required"],
  [
    { assistant_id: "agent", multitask_strategy: "later" },
    422,
    "multitask_strategy must be one of",
  ],
  [{ assistant_id: "agent", config: { tags: [1] } }, 422, "config.tags[0] must be a string"],
  [{ assistant_id: "agent", stream_mode: "event" }, 422, "not supported"],
  [{ assistant_id: "agent", stream_mode: "events" }, 422, "edgewise/langchain"],
  [{ assistant_id: "agent", input: { lg_name: "Command" } }, 422, "as command"],
])("the body %j is refused with its cause", async ([body, status, message]) => {
  const { post } = await startServer({ agent: compileChain({ ask: createInterruptNode("ok?") }) });
  const response = await post("/runs", body);
  expect([response.status, (await response.json()).message]).toEqual([
    status,
    expect.stringContaining(message),
  ]);
});

test.for([false, true])(
  "errors carry a stack only with the inspector (%s), and logs no message",
  async (inspector) => {
    const fail = ({ log }) => {
      throw new Error(`Cannot use\n    at ${log[0]}`);
    };
    const { client, logs } = await startServer({ agent: compileChain({ fail }) }, { inspector });
    const thread = await createThread(client);
    const streamMode = ["tasks", "debug", "checkpoints"];
    const responses = [
      await Array.fromAsync(
        client.runs.stream(thread, "agent", { ...withInput("secret"), streamMode }),
      ),
      await client.runs.wait(thread, "agent", { raiseError: false }),
      // The checkpoint that the run starts from has a failed task.
      await Array.fromAsync(client.runs.stream(thread, "agent", { streamMode })),
      await client.threads.get(thread),
      await client.threads.getState(thread),
      await client.threads.getHistory(thread),
    ];
    expect(
      responses.map((response) =>
        JSON.stringify(response).includes(basename(import.meta.filename)),
      ),
    ).toEqual(responses.map(() => inspector));
    expect(logs.find(({ event }) => event === "run.failed").frames).toContain(
      basename(import.meta.filename),
    );
    expect(JSON.stringify(logs)).not.toContain("secret");
  },
);
