import { RunnableLambda } from "@langchain/core/runnables";
import { InMemoryCache as LangGraphCache } from "@langchain/langgraph-checkpoint";
import * as edgewise from "edgewise/langchain";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { startScriptedModel } from "../integrations/langchain/fixtures.ts";
import { describeEachCheckpointer } from "../support/checkpointer-fixtures.ts";
import { createFixture } from "../support/graph-fixtures.ts";

const { Command, getConfig, InMemoryCache, interrupt, MemorySaver, Send, START, task } = edgewise;
const { buildGraph, compileSingleNode, State, StateGraph } = createFixture(edgewise);

const buildNodeGraph = (action, cachePolicy) =>
  buildGraph("START > a > END", { a: [action, { cachePolicy }] });

/** Each returns a builder whose `value` is the cached result of `compute(config)`. */
const CACHED_FORMS = {
  "a node": (compute, policy = {}) =>
    buildNodeGraph(async (_state, config) => ({ value: await compute(config) }), policy),
  "a task": (compute, cachePolicy = {}) => {
    const cachedTask = task({ name: "cached", cachePolicy }, () => compute(getConfig()));
    return buildNodeGraph(async () => ({ value: await cachedTask() }));
  },
  "a node that calls a task": (compute, policy = {}) => {
    const innerTask = task("inner", () => compute(getConfig()));
    return buildNodeGraph(async () => ({ value: await innerTask() }), policy);
  },
  "a subgraph node": (compute, policy = {}) =>
    buildNodeGraph(
      compileSingleNode(async (_state, config) => ({ value: await compute(config) })),
      policy,
    ),
  "the target of a Send": (compute, cachePolicy = {}) =>
    buildGraph("a > END", {
      a: [async (_args, config) => ({ value: await compute(config) }), { cachePolicy }],
    }).addConditionalEdges(START, () => new Send("a", {}), ["a"]),
};

/** Compiles `builder` with a cache, and returns the `value` of one call per config. */
function invokeEach(builder, configs, options = {}) {
  const graph = builder.compile({ cache: new InMemoryCache(), ...options });
  return Array.fromAsync(configs, async (config) => (await graph.invoke({}, config)).value);
}

const forUsers = (source, ...users) => users.map((user) => ({ [source]: { user } }));
const onThread = (thread_id, context) => ({ configurable: { thread_id }, context });

describe.each(Object.entries(CACHED_FORMS))("the cache key of %s", (_form, buildCached) => {
  test.each([
    ["context", true],
    ["context", false],
    ["configurable", true],
    ["configurable", false],
  ])("covers the keys read from %s, and no others (strict: %s)", async (source, strict) => {
    const compute = vi.fn((config) => config[source].user);
    const users = ["ann", "bob", "ann", "bob"];
    const configs = users.map((user, requestId) => ({ [source]: { user, requestId } }));
    expect(await invokeEach(buildCached(compute), configs, { strict })).toEqual(users);
    expect(compute).toHaveBeenCalledTimes(2);
  });

  test("covers an absent key and an absent context", async () => {
    const builder = buildCached(({ context }) => context?.user ?? "anonymous");
    const configs = [{}, { context: {} }, ...forUsers("context", "bob"), {}];
    expect(await invokeEach(builder, configs)).toEqual([
      "anonymous",
      "anonymous",
      "bob",
      "anonymous",
    ]);
  });

  test("covers thread_id only if it is read", async () => {
    const configs = [onThread("one"), onThread("two")];
    const createOptions = () => ({ checkpointer: new MemorySaver() });
    const threadReader = buildCached(({ configurable }) => configurable.thread_id);
    expect(await invokeEach(threadReader, configs, createOptions())).toEqual(["one", "two"]);
    let callCount = 0;
    expect(
      await invokeEach(
        buildCached(() => ++callCount),
        configs,
        createOptions(),
      ),
    ).toEqual([1, 1]);
  });

  test("omits the context if the policy has a keyFunc", async () => {
    const builder = buildCached(({ context }) => context.user, { keyFunc: () => "shared" });
    expect(await invokeEach(builder, forUsers("context", "ann", "bob"))).toEqual(["ann", "ann"]);
  });

  test.each([InMemoryCache, LangGraphCache])(
    "separates closures in memory, unless they have a keyFunc (%#)",
    async (Cache) => {
      const invokeTenants = (policy) => {
        const cache = new Cache();
        return Array.fromAsync(["acme", "globex"], async (tenant) => {
          const graph = buildCached(() => tenant, policy).compile({ cache });
          return (await graph.invoke({})).value;
        });
      };
      expect(await invokeTenants({})).toEqual(["acme", "globex"]);
      expect(await invokeTenants({ keyFunc: () => "shared" })).toEqual(["acme", "acme"]);
    },
  );
});

describe("config reads", () => {
  const buildCachedNode = CACHED_FORMS["a node"];

  test.each([
    ["a spread", ({ context }) => ({ ...context }).user],
    ["structuredClone", ({ context }) => structuredClone(context).user],
    ["a Runnable", () => RunnableLambda.from((_input, { context }) => context.user).invoke(0)],
    [
      "an invoked graph",
      async () =>
        (await compileSingleNode((_state, { context }) => ({ value: context.user })).invoke({}))
          .value,
    ],
  ])("include those through %s", async (_title, compute) => {
    const users = ["ann", "bob", "ann"];
    expect(await invokeEach(buildCachedNode(compute), forUsers("context", ...users))).toEqual(
      users,
    );
  });

  test("include a key that only some calls read", async () => {
    const compute = vi.fn(({ context }) => (context.isPrivate ? context.user : "public"));
    const contexts = [
      [false, "ann"],
      [true, "ann"],
      [true, "bob"],
      [true, "ann"],
    ];
    const configs = contexts.map(([isPrivate, user]) => ({ context: { isPrivate, user } }));
    expect(await invokeEach(buildCachedNode(compute), configs)).toEqual([
      "public",
      "ann",
      "bob",
      "ann",
    ]);
    expect(compute).toHaveBeenCalledTimes(3);
  });

  test("include those of a nested task that hit the cache", async () => {
    const getUser = task({ name: "getUser", cachePolicy: {} }, () => getConfig().context.user);
    const builder = buildGraph("START > warm > a > END", {
      warm: async () => void (await getUser()),
      a: [async () => ({ value: await getUser() }), { cachePolicy: {} }],
    });
    expect(await invokeEach(builder, forUsers("context", "ann", "bob"))).toEqual(["ann", "bob"]);
  });

  test("include those of a task that a retry replays", async () => {
    const getUser = task("getUser", () => getConfig().context.user);
    const action = async (_state, { executionInfo }) => {
      const value = await getUser();
      if (executionInfo.nodeAttempt === 1) throw new Error("Transient.");
      return { value };
    };
    const retryPolicy = { initialInterval: 0, jitter: false };
    const builder = buildGraph("START > a > END", {
      a: [action, { cachePolicy: {}, retryPolicy }],
    });
    expect(await invokeEach(builder, forUsers("context", "ann", "bob"))).toEqual(["ann", "bob"]);
  });

  test.each(["context", "configurable"])(
    "include what a subgraph's context schema takes from %s",
    async (source) => {
      const child = new StateGraph(State, z.object({ user: z.string() }))
        .addNode("read", (_state, { context }) => ({ value: context.user }))
        .addEdge(START, "read")
        .addEdge("read", edgewise.END)
        .compile();
      expect(await invokeEach(buildNodeGraph(child, {}), forUsers(source, "ann", "bob"))).toEqual([
        "ann",
        "bob",
      ]);
    },
  );

  test("compare data by value, and other objects by identity", async () => {
    class Client {
      #tenant;
      constructor(tenant) {
        this.#tenant = tenant;
      }
      getTenant() {
        return this.#tenant;
      }
    }
    const compute = vi.fn(
      ({ context: { client, scope } }) => `${client.getTenant()} ${[...scope.roles]}`,
    );
    const [acme, globex] = [new Client("acme"), new Client("globex")];
    const contexts = [
      [acme, "read"],
      [globex, "read"],
      [acme, "write"],
      [acme, "read"],
    ];
    const configs = contexts.map(([client, role]) => ({
      context: { client, scope: { roles: new Set([role]) } },
    }));
    expect(await invokeEach(buildCachedNode(compute), configs)).toEqual([
      "acme read",
      "globex read",
      "acme write",
      "acme read",
    ]);
    expect(compute).toHaveBeenCalledTimes(3);
  });

  test("detect a change to a context that is a class instance", async () => {
    const context = new (class Session {})();
    const graph = buildCachedNode((config) => config.context.user).compile({
      cache: new InMemoryCache(),
    });
    for (const user of ["ann", "bob"]) {
      context.user = user;
      expect((await graph.invoke({}, { context })).value).toBe(user);
    }
  });

  test("do not stop threads from sharing a model's reply", async () => {
    const { model, requests } = await startScriptedModel("openai", "First.", "Second.");
    const builder = buildCachedNode(async () => (await model.invoke("Hi")).text);
    const configs = [onThread("one", { user: "ann" }), onThread("two", { user: "bob" })];
    expect(await invokeEach(builder, configs, { checkpointer: new MemorySaver() })).toEqual([
      "First.",
      "First.",
    ]);
    expect(requests).toHaveLength(1);
  });
});

test("an external cache shares entries between functions with equal source, per context", async () => {
  const storage = new InMemoryCache();
  const cache = { get: (keys) => storage.get(keys), set: (entries) => storage.set(entries) };
  const compute = vi.fn(({ context }) => context.user);
  for (const user of ["ann", "bob", "ann"]) {
    const graph = CACHED_FORMS["a node"](compute).compile({ cache });
    expect((await graph.invoke({}, { context: { user } })).value).toBe(user);
  }
  expect(compute).toHaveBeenCalledTimes(2);
});

describeEachCheckpointer("a cached call", ({ createStorage }) => {
  const compileOnThreads = (builder) =>
    builder.compile({ cache: new InMemoryCache(), checkpointer: createStorage()() });

  describe.each(Object.entries(CACHED_FORMS))("of %s", (_form, buildCached) => {
    test.each([{}, { keyFunc: () => "shared" }])(
      "never shares a resume value (%#)",
      async (policy) => {
        const graph = compileOnThreads(buildCached(() => interrupt("Approve?"), policy));
        for (const [threadId, resume] of [
          ["one", "yes"],
          ["two", "no"],
        ]) {
          expect((await graph.invoke({}, onThread(threadId))).__interrupt__).toHaveLength(1);
          expect((await graph.invoke(new Command({ resume }), onThread(threadId))).value).toBe(
            resume,
          );
        }
      },
    );

    test("is not cached if it catches its interrupt", async () => {
      const graph = compileOnThreads(
        buildCached(() => Promise.try(interrupt, "Approve?").catch(() => "skipped")),
      );
      for (const threadId of ["one", "two"]) {
        expect((await graph.invoke({}, onThread(threadId))).__interrupt__).toHaveLength(1);
      }
    });

    test("uses its resume value even if another thread has filled the cache", async () => {
      let needsApproval = true;
      const graph = compileOnThreads(
        buildCached(() => (needsApproval ? interrupt("Approve?") : "automatic")),
      );
      await graph.invoke({}, onThread("one"));
      needsApproval = false;
      await graph.invoke({}, onThread("two"));
      needsApproval = true;
      expect((await graph.invoke(new Command({ resume: "no" }), onThread("one"))).value).toBe("no");
    });
  });

  test.each([
    [
      "a task",
      (getUser, finish) => {
        const userTask = task("getUser", () => getUser(getConfig()));
        return async () => finish({ value: await userTask() });
      },
    ],
    [
      "a subgraph",
      (getUser, finish) =>
        buildGraph("START > read > finish > END", {
          read: (_state, config) => ({ value: getUser(config) }),
          finish: () => finish({}),
        }).compile(),
    ],
  ])("is not cached after %s replays work from a failed run", async (_title, createAction) => {
    const finish = vi.fn(async (update) => update).mockRejectedValueOnce(new Error("Transient."));
    const graph = compileOnThreads(
      buildNodeGraph(
        createAction(({ context }) => context.user, finish),
        {},
      ),
    );
    await expect(graph.invoke({}, onThread("one", { user: "ann" }))).rejects.toThrow("Transient.");
    expect((await graph.invoke(null, onThread("one", { user: "ann" }))).value).toBe("ann");
    expect((await graph.invoke({}, onThread("two", { user: "bob" }))).value).toBe("bob");
  });

  test("is cached if only its node was interrupted", async () => {
    const compute = vi.fn(() => "result");
    const cachedTask = task({ name: "cached", cachePolicy: {} }, compute);
    const graph = compileOnThreads(
      buildNodeGraph(async () => ({ other: interrupt("Go?"), value: await cachedTask() })),
    );
    for (const threadId of ["one", "two"]) {
      await graph.invoke({}, onThread(threadId));
      await graph.invoke(new Command({ resume: "yes" }), onThread(threadId));
    }
    expect(compute).toHaveBeenCalledOnce();
  });

  test("is matched on a replay by the task's key", async () => {
    const charge = vi.fn(({ id }) => `charged ${id}`);
    const chargeTask = task({ name: "charge", key: ({ id }) => id, cachePolicy: {} }, charge);
    let nonce = 0;
    const graph = compileOnThreads(
      buildNodeGraph(async () => ({
        value: await chargeTask({ id: 7, nonce: nonce++ }),
        other: interrupt("Go?"),
      })),
    );
    await graph.invoke({}, onThread("one"));
    expect((await graph.invoke(new Command({ resume: "yes" }), onThread("one"))).value).toBe(
      "charged 7",
    );
    expect(charge).toHaveBeenCalledOnce();
  });
});
