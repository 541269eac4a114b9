import {
  Annotation,
  Command,
  EdgewiseError,
  END,
  InvalidEdgeError,
  isCommand,
  isSend,
  Send,
  START,
  StateGraph,
} from "edgewise";
import { describe, expect, onTestFinished, test } from "vitest";
import { getFailedDefinition, recordCallSites } from "../../src/graph/call-sites.ts";
import { extendGraphs } from "../../src/graph/extensions.ts";

const State = Annotation.Root({
  log: Annotation<string[]>({ reducer: (a, b) => a.concat(b), default: () => [] }),
});
const createLogNode = (word: string) => () => ({ log: [word] });
const buildSingleNode = (action = createLogNode("a"), name = "a") =>
  new StateGraph(State).addNode(name, action).addEdge(START, name).addEdge(name, END);

function captureSyncError(run: () => unknown) {
  try {
    run();
  } catch (error) {
    return error;
  }
  throw new Error("Expected the action to throw, but it succeeded.");
}

describe("adding nodes and edges", () => {
  test("every overload adds its nodes and edges", async () => {
    const graph = new StateGraph(State)
      .addEdge("a", "b")
      .addNode({ a: createLogNode("a"), b: { invoke: async () => ({ log: ["b"] }) } })
      .addNode([["c", () => new Command({ update: { log: ["c"] }, goto: "d" }), { ends: ["d"] }]])
      .addSequence({ d: createLogNode("d"), e: createLogNode("e") })
      .addSequence([
        ["f", createLogNode("f")],
        ["g", createLogNode("g")],
      ])
      .addConditionalEdges({ source: "b", path: () => "on", pathMap: { on: "c" } })
      .addConditionalEdges("e", { invoke: () => "f" }, ["f"])
      .setEntryPoint("a")
      .setFinishPoint("g")
      .compile();
    expect(await graph.invoke({})).toEqual({ log: [..."abcdefg"] });
  });

  test("an object's invoke is called on the object", async () => {
    const greeter = {
      word: "hello",
      invoke() {
        return { log: [this.word] };
      },
    };
    expect(await buildSingleNode(greeter).compile().invoke({})).toEqual({ log: ["hello"] });
  });

  test.each([
    [
      "a duplicate node name",
      (builder) => builder.addNode("a", createLogNode("")),
      'already a node named "a"',
    ],
    [
      "START as a name",
      (builder) => builder.addNode(START, createLogNode("")),
      '"__start__" is reserved',
    ],
    [
      "END as a name",
      (builder) => builder.addNode(END, createLogNode("")),
      '"__end__" is reserved',
    ],
    [
      "a pipe in a name",
      (builder) => builder.addNode("x|y", createLogNode("")),
      'contains "|" or ":"',
    ],
    [
      "a colon in a name",
      (builder) => builder.addNode("x:y", createLogNode("")),
      'contains "|" or ":"',
    ],
    ["an empty name", (builder) => builder.addNode("", createLogNode("")), "but is empty"],
    [
      "a function with no name before it",
      (builder) => builder.addNode(createLogNode("")),
      "but is a function",
    ],
    ["no action", (builder) => builder.addNode("b"), "must be a function or have an invoke method"],
    [
      "an uncompiled graph",
      (builder) => builder.addNode("b", buildSingleNode()),
      "Call its compile() first",
    ],
    ["an empty sequence", (builder) => builder.addSequence([]), "at least one node"],
    [
      "a sequence of bare functions",
      (builder) => builder.addSequence([createLogNode("")]),
      "[[name, action, options]]",
    ],
    [
      "ends that are not an array",
      (builder) => builder.addNode("b", createLogNode(""), { ends: "a" }),
      "array of node names",
    ],
    [
      "an unknown join",
      (builder) => builder.addNode("b", createLogNode(""), { join: "some" }),
      '"all" or "any"',
    ],
    [
      "an input that is not a schema",
      (builder) => builder.addNode("b", createLogNode(""), { input: 1 }),
      'of node "b"',
    ],
    [
      "a list join with no sources",
      (builder) => builder.addEdge([], "a"),
      "a list of at least one",
    ],
    [
      "a list of targets",
      (builder) => builder.addEdge("a", ["b", "c"]),
      "one edge for each target",
    ],
    [
      "a router that is a name",
      (builder) => builder.addConditionalEdges("a", "b"),
      'The router of "a" must',
    ],
    [
      "a path map of functions",
      (builder) =>
        builder.addConditionalEdges("a", createLogNode(""), { label: createLogNode("") }),
      "path map",
    ],
  ])("rejects %s immediately", (_, call, message) => {
    const error = captureSyncError(() => call(buildSingleNode()));
    expect(error).toBeInstanceOf(EdgewiseError);
    expect(error.message).toContain(message);
  });
});

describe("policies", () => {
  test.each([
    [{ timeout: 0 }, 'timeout of node "b" must be a number of milliseconds above 0, but is 0'],
    [{ timeout: "5s" }, "but is a string"],
    [{ timeout: { idleTimeout: Number.NaN } }, "timeout.idleTimeout"],
    [{ retryPolicy: 3 }, "must be an object"],
    [{ retryPolicy: { maxAttempts: 0 } }, "retryPolicy.maxAttempts"],
    [{ retryPolicy: { maxAttempt: 2 } }, 'Did you mean "maxAttempts"?'],
    [{ errorHandler: "recover" }, "must be a function"],
  ])("rejects %j", (options, message) => {
    const error = captureSyncError(() =>
      buildSingleNode().addNode("b", createLogNode(""), options),
    );
    expect(error).toMatchObject({ code: "INVALID_POLICY", node: "b" });
    expect(error.message).toContain(message);
  });

  test("defaults apply to earlier and later nodes, unless a node overrides them", () => {
    const { nodes } = buildSingleNode()
      .setNodeDefaults({ timeout: 5 })
      .setNodeDefaults({ retryPolicy: { maxAttempts: 2 } })
      .addNode("b", createLogNode(""), { timeout: 9 }).definition;
    expect(nodes.get("a")).toMatchObject({ timeout: 5, retryPolicy: { maxAttempts: 2 } });
    expect(nodes.get("b")).toMatchObject({ timeout: 9, retryPolicy: { maxAttempts: 2 } });
  });
});

describe("compile", () => {
  test("later calls do not alter a compiled graph", async () => {
    const builder = buildSingleNode();
    const first = builder.compile();
    builder.addNode("b", createLogNode("b")).addEdge("a", "b").addEdge("b", END);
    expect([...first.definition.nodes.keys()]).toEqual(["a"]);
    expect(first.definition.edges).toHaveLength(2);
    expect(await first.invoke({})).toEqual({ log: ["a"] });
    expect(await builder.compile().invoke({})).toEqual({ log: ["a", "b"] });
  });

  test("its error is associated with the invalid definition", () => {
    const error = captureSyncError(() => buildSingleNode().addEdge("a", "missing").compile());
    expect(error).toBeInstanceOf(InvalidEdgeError);
    expect(getFailedDefinition(error).edges.at(-1).target).toBe("missing");
    expect(getFailedDefinition(new Error())).toBeUndefined();
  });

  test("call sites are recorded only on request", () => {
    expect(buildSingleNode().definition.edges[0].site).toBeUndefined();
    recordCallSites();
    onTestFinished(() => recordCallSites(false));
    const { nodes, edges, routers } = buildSingleNode().addConditionalEdges(
      "a",
      () => END,
    ).definition;
    for (const { site } of [nodes.get("a"), edges[0], routers[0]]) {
      expect(site.stack).toContain("builder.test.ts");
    }
  });
});

describe("a compiled graph", () => {
  test("withConfig returns a copy, and does not change the original", async () => {
    const graph = buildSingleNode((_, config) => ({ log: [JSON.stringify(config.tags)] })).compile({
      name: "tagger",
      description: "Reports its tags.",
    });
    const copy = graph.withConfig({ tags: ["x"] });
    expect(copy).toMatchObject({ name: "tagger", description: "Reports its tags." });
    expect(await copy.invoke({})).toEqual({ log: ['["x"]'] });
    expect(await graph.invoke({})).toEqual({ log: ["[]"] });
  });

  test("lists its subgraphs by path", async () => {
    const leaf = buildSingleNode().compile();
    const middle = buildSingleNode(leaf, "leaf").compile();
    const top = buildSingleNode(middle, "middle")
      .addNode("caller", (state) => leaf.invoke(state), { subgraphs: [leaf] })
      .addEdge("middle", "caller")
      .addEdge("caller", END)
      .compile();
    const getNamespaces = (entries) => [...entries].map(([path]) => path);
    expect(getNamespaces(top.getSubgraphs())).toEqual(["middle", "caller"]);
    expect(getNamespaces(top.getSubgraphs(undefined, true))).toEqual([
      "middle",
      "middle|leaf",
      "caller",
    ]);
    expect((await top.getSubgraphsAsync("middle|leaf", true).next()).value[1]).toBe(leaf);
  });

  test("names the import that its LangChain methods need", () => {
    const graph = buildSingleNode().compile();
    expect(() => graph.streamEvents({})).toThrow('import "edgewise/langchain"');
    expect(() => graph.pipe(graph)).toThrow('import "edgewise/langchain"');
  });

  test("gains what an integration adds, even after it was compiled", () => {
    const graph = buildSingleNode().compile({ name: "early" });
    extendGraphs({
      get title() {
        return this.name.toUpperCase();
      },
    });
    expect(graph.title).toBe("EARLY");
  });
});

test("Commands and Sends of another package are recognised, and parsed JSON is not", async () => {
  const langGraph = await import("@langchain/langgraph");
  expect(isCommand(new langGraph.Command({ goto: "a" }))).toBe(true);
  expect(isSend(new langGraph.Send("a", {}))).toBe(true);
  const roundTripJson = (value) => JSON.parse(JSON.stringify(value));
  expect(isCommand(roundTripJson(new Command({ goto: "a" })))).toBe(false);
  expect(isSend(roundTripJson(new Send("a", {})))).toBe(false);
});
