import { END, InMemoryStore, START, StateGraph, StateSchema } from "edgewise";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import {
  compileChain,
  compileTwoSteps,
  createInterruptNode,
  createLogNode,
  LogState,
  withInput,
} from "./graphs.ts";
import { createThread, DATABASES, getLog, waitUntil } from "./test-server.ts";

describe.for(DATABASES)("on $name", ({ skip, startServer }) => {
  const it = test.skipIf(skip);

  describe("assistants", () => {
    it("describes each graph, with its schemas and subgraphs", async () => {
      const state = new StateSchema({ topic: z.string() });
      const inner = compileChain({ draft: () => ({}) }, {}, state);
      const outer = new StateGraph(state, { context: z.object({ tone: z.string() }) })
        .addNode("write", inner)
        .addEdge(START, "write")
        .addEdge("write", END)
        .compile();
      const { client } = await startServer({ outer, other: compileTwoSteps() });

      const [assistant] = await client.assistants.search({ graphId: "outer" });
      expect(await client.assistants.get(assistant.assistant_id)).toEqual(
        await client.assistants.get("outer"),
      );
      expect(await client.assistants.count()).toBe(2);
      const getIds = async (xray) =>
        (await client.assistants.getGraph("outer", { xray })).nodes.map(({ id }) => id);
      expect(await getIds(false)).toEqual(["__start__", "write", "__end__"]);
      expect(await getIds(true)).toContain("write:draft");
      expect(await client.assistants.getSchemas("outer")).toMatchObject({
        input_schema: { properties: { topic: { type: "string" } } },
        context_schema: { properties: { tone: { type: "string" } } },
      });
      expect(Object.keys(await client.assistants.getSubgraphs("outer", { recurse: true }))).toEqual(
        ["write"],
      );
      await expect(client.assistants.get("outre")).rejects.toThrow(/Did you mean \\"outer/);
    });

    it("keeps versions, and runs with the current version's settings", async () => {
      const { client } = await startServer({
        agent: compileChain({
          look: (_state, { context, configurable }) => ({
            log: [context.tone, configurable.model],
          }),
        }),
      });
      const config = { configurable: { model: "small" } };
      const { assistant_id: id } = await client.assistants.create({
        graphId: "agent",
        name: "Dry",
        context: { tone: "dry" },
        config,
        metadata: { team: 1 },
      });
      const runAssistant = async () => (await client.runs.wait(null, id, withInput())).log;

      expect((await client.assistants.update(id, { context: { tone: "warm" } })).version).toBe(2);
      expect(await runAssistant()).toEqual(["warm", "small"]);
      await client.assistants.setLatest(id, 1);
      expect(await runAssistant()).toEqual(["dry", "small"]);
      expect((await client.assistants.getVersions(id)).map(({ version }) => version)).toEqual([
        2, 1,
      ]);
      expect(await client.assistants.search({ metadata: { team: 1 }, select: ["name"] })).toEqual([
        { name: "Dry" },
      ]);
      expect((await client.assistants.search({ limit: 1, includePagination: true })).next).toBe(
        "1",
      );

      await client.runs.wait(await createThread(client), id, withInput());
      await client.assistants.delete(id, { deleteThreads: true });
      expect([await client.assistants.count(), await client.threads.count()]).toEqual([1, 0]);
    });

    it("counts the routes that threads have taken, once each", async () => {
      const graph = new StateGraph(LogState)
        .addNode("again", createLogNode("x"))
        .addNode("check", createInterruptNode("ok?"))
        .addEdge(START, "again")
        .addConditionalEdges("again", ({ log }) => (log.length < 3 ? "more" : "enough"), {
          more: "again",
          enough: "check",
        })
        .addEdge("check", END)
        .compile();
      const { client, url } = await startServer({ agent: graph });
      for (const thread of [await createThread(client), await createThread(client)]) {
        await client.runs.wait(thread, "agent", withInput());
        await client.runs.wait(thread, "agent", { command: { resume: "yes" } });
      }
      const { routes } = await (await fetch(`${url}/assistants/agent/routes`)).json();
      expect(
        routes.map(({ source, label, count, threads }) => [label ?? source, count, threads]),
      ).toEqual([
        ["__start__", 2, 2],
        ["more", 4, 2],
        ["enough", 2, 2],
        ["check", 2, 2],
      ]);
    });
  });

  describe("threads", () => {
    it.for([
      "a:b",
      "123",
      "with space/and slash?#%",
      "'; drop table x; --",
      "線🧵",
      "search",
      "x".repeat(256),
    ])("accepts the id %s", async (threadId) => {
      const { client } = await startServer({ agent: compileTwoSteps() });
      await client.threads.create({ threadId });
      const run = await client.runs.create(threadId, "agent", withInput());
      await client.runs.join(threadId, run.run_id);
      expect(await client.threads.get(threadId)).toMatchObject({
        thread_id: threadId,
        values: { log: ["a", "b"] },
      });
      await expect(client.threads.create({ threadId })).rejects.toMatchObject({ status: 409 });
      expect(
        (await client.threads.create({ threadId, ifExists: "do_nothing" })).values.log,
      ).toEqual(["a", "b"]);
    });

    it("searches and counts by metadata, status, values, ids and text", async () => {
      const { client, post } = await startServer({
        done: compileTwoSteps(),
        asks: compileChain({ ask: createInterruptNode("ok?") }),
      });
      await client.threads.create({
        threadId: "1",
        metadata: { user: "ann", tags: { vip: true }, odd: "a\0%_" },
      });
      await client.threads.create({ threadId: "2", metadata: { user: "anna" } });
      await client.threads.create({ threadId: "3" });
      await client.runs.wait("1", "done", withInput("Refund please"));
      await client.runs.wait("2", "asks", withInput("hello\0"));
      const getIds = async (query) =>
        (await client.threads.search({ sortBy: "thread_id", sortOrder: "asc", ...query })).map(
          ({ thread_id }) => thread_id,
        );

      expect(await getIds({ metadata: { user: "ann" } })).toEqual(["1"]);
      expect(await getIds({ metadata: { tags: { vip: true }, odd: "a\0%_" } })).toEqual(["1"]);
      expect(await getIds({ metadata: { graph_id: "asks" } })).toEqual(["2"]);
      expect(await getIds({ status: "interrupted" })).toEqual(["2"]);
      expect(await getIds({ values: { log: ["hello\0"] } })).toEqual(["2"]);
      expect(await getIds({ ids: ["3", "1", "9"] })).toEqual(["1", "3"]);
      expect(await getIds({ ids: [] })).toEqual([]);
      expect(await getIds({ sortOrder: "desc", limit: 1, offset: 1 })).toEqual(["2"]);
      expect(await client.threads.count({ status: "idle" })).toBe(2);
      expect(
        await client.threads.search({
          ids: ["1"],
          select: ["thread_id"],
          extract: { last: "values.log[-1]" },
        }),
      ).toEqual([{ thread_id: "1", extracted: { last: "b" } }]);
      const byText = await post("/threads/search", { query: "REFUND", select: ["preview"] });
      expect(await byText.json()).toEqual([{ preview: "Refund please a b" }]);
    });

    it("pages history, reads old states, edits and forks", async () => {
      const { client } = await startServer({ agent: compileTwoSteps() });
      const thread = await createThread(client);
      expect(await client.threads.getState(thread)).toMatchObject({
        values: {},
        next: [],
        tasks: [],
      });
      await client.runs.wait(thread, "agent", withInput("in"));
      const history = await client.threads.getHistory(thread);
      expect(history.map(({ next }) => next)).toEqual([[], ["b"], ["a"], ["__start__"]]);
      const { checkpoint } = history[1];
      expect(history[0].parent_checkpoint).toEqual(checkpoint);
      expect(
        await client.threads.getHistory(thread, { limit: 1, before: { configurable: checkpoint } }),
      ).toEqual([history[2]]);
      expect(await client.threads.getState(thread, checkpoint)).toEqual(history[1]);
      expect(await client.threads.getState(thread, checkpoint.checkpoint_id)).toEqual(history[1]);
      await expect(client.threads.getState(thread, "unknown")).rejects.toMatchObject({
        status: 404,
      });

      const updateResult = await client.threads.updateState(thread, {
        values: { log: ["edit"] },
        checkpoint,
        asNode: "a",
      });
      const checkpointId = updateResult.configurable.checkpoint_id;
      expect((await client.runs.wait(thread, "agent", { checkpointId })).log).toEqual([
        "in",
        "a",
        "edit",
        "b",
      ]);
      expect((await client.runs.wait(thread, "agent", { checkpoint })).log).toEqual([
        "in",
        "a",
        "b",
      ]);
      await expect(
        client.threads.updateState(thread, { values: { lgo: [] } }),
      ).rejects.toMatchObject({ status: 422 });
    });

    it("shows a paused subgraph's state", async () => {
      const { client } = await startServer({
        agent: compileChain({
          inner: compileChain({ a: createLogNode("a"), ask: createInterruptNode("ok?") }),
        }),
      });
      const thread = await createThread(client);
      await client.runs.wait(thread, "agent", withInput());
      const [task] = (await client.threads.getState(thread, undefined, { subgraphs: true })).tasks;
      expect(task.state).toMatchObject({ values: { log: ["a"] }, next: ["ask"] });
      expect(
        await client.threads.getHistory(thread, {
          checkpoint: { checkpoint_ns: task.checkpoint.checkpoint_ns },
        }),
      ).toHaveLength(3);
    });

    it("copies, updates, seeds, prunes and deletes", async () => {
      const { client } = await startServer({
        agent: compileChain({ a: createLogNode("a"), ask: createInterruptNode("ok?") }),
      });
      const supersteps = [{ updates: [{ values: { log: ["seed"] }, asNode: "a" }] }];
      const { thread_id: thread } = await client.threads.create({
        graphId: "agent",
        metadata: { a: 1 },
        supersteps,
      });
      await client.runs.wait(thread, "agent");
      expect((await client.threads.update(thread, { metadata: { b: 2 } })).metadata).toMatchObject({
        a: 1,
        b: 2,
      });
      await client.threads.patchState(thread, { c: 3 });

      const copy = await client.threads.copy(thread);
      expect(copy).toMatchObject({ status: "interrupted", metadata: { a: 1, b: 2, c: 3 } });
      expect(
        (await client.runs.wait(copy.thread_id, "agent", { command: { resume: "yes" } })).log,
      ).toEqual(["seed", "ok? yes"]);
      expect(await getLog(client, thread)).toEqual(["seed"]);

      await client.threads.prune([copy.thread_id], { strategy: "keep_latest" });
      expect(await client.threads.getHistory(copy.thread_id)).toHaveLength(1);
      await client.threads.delete(thread);
      await expect(client.threads.get(thread)).rejects.toMatchObject({ status: 404 });
    });

    it("deletes a thread once its ttl has passed, and a stateless run's", async () => {
      const { client, runMaintenance } = await startServer(
        { agent: compileTwoSteps() },
        { limits: { eventLifetime: 1 } },
      );
      await client.threads.create({ threadId: "brief", ttl: 0.001 });
      await client.threads.create({ threadId: "lasting", ttl: 60 });
      const { thread_id, run_id } = await client.runs.create(null, "agent", withInput());
      await waitUntil(async () => {
        runMaintenance();
        const { status } = await client.runs.get(thread_id, run_id).catch((error) => error);
        return status === 404 && (await client.threads.count()) === 1;
      });
      expect(await client.threads.search()).toMatchObject([{ thread_id: "lasting" }]);
    });

    it("serializes non-JSON values in a readable form", async () => {
      const writeNonJson = () => ({
        log: [10n, new Date(0), new Map([["k", 1]]), new Uint8Array([1, 2]), Number.NaN],
      });
      const { client } = await startServer({ agent: compileChain({ writeNonJson }) });
      expect((await client.runs.wait(null, "agent", withInput())).log).toEqual([
        "10",
        "1970-01-01T00:00:00.000Z",
        [["k", 1]],
        "AQI=",
        null,
      ]);
    });
  });

  describe("the store", () => {
    it("puts, gets, searches, lists and deletes", async () => {
      const {
        client: { store },
      } = await startServer({});
      await store.putItem(["notes", "ann"], "1", { topic: "tea" });
      await store.putItem(["notes", "bob"], "2", { topic: "jam" });
      expect(await store.getItem(["notes", "ann"], "1")).toMatchObject({
        value: { topic: "tea" },
        createdAt: expect.any(String),
      });
      expect(
        (await store.searchItems(["notes"], { filter: { topic: "jam" } })).items,
      ).toMatchObject([{ key: "2" }]);
      expect(await store.listNamespaces({ suffix: ["bob"] })).toEqual({
        namespaces: [["notes", "bob"]],
      });
      await store.deleteItem(["notes", "ann"], "1");
      expect(await store.getItem(["notes", "ann"], "1")).toBeNull();
      await expect(store.putItem([], "1", {})).rejects.toMatchObject({ status: 422 });
    });

    it("replaces a graph's in-memory store, so that its items persist", async () => {
      const remember = (_state, { store }) => store.put(["notes"], "1", { seen: true });
      const first = await startServer({
        agent: compileChain({ remember }, { store: new InMemoryStore() }),
      });
      await first.client.runs.wait(null, "agent", withInput());
      await first.server.close();
      const { client } = await startServer({}, { database: first.database });
      expect((await client.store.getItem(["notes"], "1")).value).toEqual({ seen: true });
    });
  });

  it("reports that crons and webhooks are not supported", async () => {
    const { client } = await startServer({ agent: compileTwoSteps() });
    const schedule = { schedule: "* * * * *" };
    for (const call of [
      () => client.crons.create("agent", schedule),
      () => client.crons.createForThread("t", "agent", schedule),
      () => client.crons.search(),
      () => client.crons.delete("c"),
      () => client.runs.create(null, "agent", { webhook: "/hook" }),
    ]) {
      await expect(call()).rejects.toThrow(/are not supported/);
    }
  });
});
