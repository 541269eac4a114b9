import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import * as langGraph from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import * as edgewise from "edgewise/langchain";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { createFixture, createLogNode, yieldEventLoop } from "../../support/graph-fixtures.ts";
import { createThreadConfig, MIGRATIONS } from "./savers.ts";

const langGraphFixture = createFixture({ ...langGraph, ToolNode });
const edgewiseFixture = createFixture(edgewise, { strict: false });

const startRun = (graph, _fixture, config) => graph.invoke({ log: ["input"] }, config);
const resumeWith =
  (resume) =>
  (graph, { Command }, config) =>
    graph.invoke(new Command({ resume }), config);
const continueRun = (graph, _fixture, config) => graph.invoke(null, config);
const withCaughtError =
  (call) =>
  (...args) =>
    call(...args).catch(({ message }) => message);
const withExitDurability = (call) => (graph, fixture, config) =>
  call(graph, fixture, { ...config, durability: "exit" });
const sendMessage = (graph, _fixture, config) =>
  graph.invoke({ messages: [new HumanMessage("Hi")] }, config);

const createInterruptNode =
  ({ interrupt }, ...prompts) =>
  () => ({ log: prompts.map((prompt) => `${prompt}=${interrupt(prompt)}`) });
/** Returns a node that invokes `inner` on an empty state, and appends its log to the parent's. */
const createSubgraphNode = (inner) => async () => ({ log: (await inner.invoke({ log: [] })).log });

function buildToolGraph(fixture, ...actions) {
  const tools = actions.map((action, index) =>
    tool(action, { name: `t${index}`, description: "", schema: z.object({}) }),
  );
  const model = ({ messages: { length } }) => {
    const tool_calls = tools.map(({ name }) => ({ id: `${length} ${name}`, name, args: {} }));
    return { messages: [new AIMessage({ content: "", tool_calls })] };
  };
  return fixture.buildGraph(
    "START > model > tools > END",
    { model, tools: new fixture.ToolNode(tools) },
    fixture.MessagesAnnotation,
  );
}

function createDeltaState({ Annotation, DeltaChannel }) {
  return Annotation.Root({
    log: new DeltaChannel((current, writes) => current.concat(...writes), { snapshotFrequency: 4 }),
  });
}

/**
 * Each scenario has a graph, and the calls to make `before` and `after` the migration. `recordEffect`
 * logs a side effect that must not repeat. The import receives the graph only if `needsGraph` is set.
 */
const SCENARIOS = {
  "a finished thread runs another turn": {
    build: (fixture) => fixture.buildGraph("START > a > b > END"),
    before: [startRun, startRun],
    after: [startRun],
  },
  "earlier resume values are preserved": {
    build: (fixture) =>
      fixture.buildGraph("START > a > b > END", {
        a: createInterruptNode(fixture, "one", "two", "three"),
      }),
    before: [startRun, resumeWith("1")],
    after: [resumeWith("2"), resumeWith("3")],
  },
  "finished siblings do not run again, and keep their routes and Sends": {
    build: (fixture, recordEffect) =>
      fixture.buildGraph("START > a > END, START > b, START > quiet > END, c > END, w > END", {
        a: createInterruptNode(fixture, "go?"),
        b: [
          () =>
            new fixture.Command({
              update: { log: [recordEffect("b")], value: 1 },
              goto: ["c", new fixture.Send("w", 7)],
            }),
          { ends: ["c", "w"] },
        ],
        quiet: () => void recordEffect("quiet"),
        w: (n) => ({ log: [n] }),
      }),
    before: [startRun],
    after: [resumeWith("yes")],
  },
  "one of a dozen Sends is paused": {
    build: (fixture, recordEffect) =>
      fixture
        .buildGraph("w > END", {
          w: (n) => ({ log: [n === 10 ? fixture.interrupt(n) : recordEffect(n)] }),
        })
        .addConditionalEdges(
          fixture.START,
          () => Array.from({ length: 12 }, (_, n) => new fixture.Send("w", n)),
          ["w"],
        ),
    before: [startRun],
    after: [resumeWith("ten")],
  },
  "a list join is partly satisfied, and a node is deferred": {
    build: (fixture) =>
      fixture.buildGraph("START > a, START > b > c > d, a + d > join > END, a > last > END", {
        c: createInterruptNode(fixture, "c?"),
        last: [() => ({ log: ["last"] }), { defer: true }],
      }),
    before: [startRun],
    after: [resumeWith("yes")],
  },
  "a node failed while its sibling finished": {
    build: (fixture, recordEffect, effects) =>
      fixture.buildGraph("START > a > c > END, START > b > END", {
        a: () => ({ log: [recordEffect("a")] }),
        b: async () => {
          await yieldEventLoop(20);
          if (!effects.includes("failure")) throw new Error(recordEffect("failure"));
          return { log: ["b"] };
        },
      }),
    before: [withCaughtError(startRun)],
    after: [continueRun],
  },
  "a node failed after it was resumed": {
    build: (fixture, recordEffect, effects) =>
      fixture.compileSingleNode(() => {
        const log = [fixture.interrupt("go?")];
        if (!effects.includes("failure")) throw new Error(recordEffect("failure"));
        return { log };
      }).builder,
    before: [startRun, withCaughtError(resumeWith("yes"))],
    after: [continueRun],
  },
  "paused two subgraphs deep, after a resume and a finished subgraph": {
    build: (fixture, recordEffect) => {
      const inner = fixture
        .buildGraph("START > x > y > END", {
          x: () => ({ log: [recordEffect("x")] }),
          y: createInterruptNode(fixture, "one", "two"),
        })
        .compile();
      const finishedGraph = fixture.compileSingleNode(() => ({ log: [recordEffect("done")] }));
      const middle = fixture
        .buildGraph("START > m > inner > END", { inner: createSubgraphNode(inner) })
        .compile();
      const a = async () => ({
        log: [
          fixture.interrupt("own"),
          ...(await finishedGraph.invoke({})).log,
          ...(await middle.invoke({})).log,
        ],
      });
      return fixture.buildGraph("START > a > END", { a });
    },
    before: [startRun, resumeWith("0"), resumeWith("1")],
    after: [resumeWith("2")],
  },
  "stopped at a subgraph's breakpoint": {
    build: (fixture, recordEffect) => {
      const inner = fixture.buildGraph("START > x > y > END", {
        x: () => ({ log: [recordEffect("x")] }),
      });
      return fixture.buildGraph("START > a > END", {
        a: createSubgraphNode(inner.compile({ interruptBefore: ["y"] })),
      });
    },
    before: [startRun],
    after: [continueRun],
  },
  "a stateful subgraph": {
    build: (fixture) => {
      const inner = fixture.buildGraph("START > x > y > END", {
        y: createInterruptNode(fixture, "y?"),
      });
      return fixture.buildGraph("START > a > END", {
        a: createSubgraphNode(inner.compile({ checkpointer: true })),
      });
    },
    before: [startRun, resumeWith("1"), startRun],
    after: [resumeWith("2"), startRun, resumeWith("3")],
  },
  'saved with durability: "exit"': {
    build: (fixture) => {
      const nodes = { x: () => ({ value: "x" }), y: () => ({ other: fixture.interrupt("y?") }) };
      const schema = fixture.Annotation.Root({
        value: fixture.Annotation(),
        other: fixture.Annotation(),
      });
      return fixture.buildGraph("START > a > inner > END", {
        inner: fixture.buildGraph("START > x > y > END", nodes, schema).compile(),
      });
    },
    before: [withExitDurability(startRun)],
    after: [resumeWith("yes")],
  },
  "some task() calls have finished, and one is interrupted": {
    build: (fixture, recordEffect) => {
      const charge = fixture.task("charge", async (n) => recordEffect(n));
      const confirm = fixture.task("con/firm", async () => [
        await charge(3),
        fixture.interrupt("sure?"),
      ]);
      return fixture.compileSingleNode(async () => ({
        log: [...(await Promise.all([charge(1), charge(2)])), await confirm(), await charge(4)],
      })).builder;
    },
    before: [startRun],
    after: [resumeWith("yes")],
  },
  "a tool interrupts twice": {
    build: (fixture) =>
      buildToolGraph(
        fixture,
        () => "plain",
        () => `${fixture.interrupt("one")} ${fixture.interrupt("two")}`,
      ),
    before: [sendMessage, resumeWith("1")],
    after: [resumeWith("2")],
  },
  "a graph inside a tool interrupts": {
    build: (fixture, recordEffect) => {
      const inner = fixture
        .buildGraph("START > x > y > END", {
          x: () => ({ log: [recordEffect("x")] }),
          y: createInterruptNode(fixture, "y?"),
        })
        .compile();
      return buildToolGraph(fixture, async () => (await inner.invoke({})).log.join());
    },
    before: [sendMessage],
    after: [resumeWith("yes")],
  },
  "a stateful subgraph inside a tool": {
    build: (fixture) => {
      const inner = fixture.buildGraph("START > x > END").compile({ checkpointer: true });
      return buildToolGraph(fixture, async () => (await inner.invoke({})).log.join());
    },
    before: [sendMessage],
    after: [sendMessage],
  },
  "a stateful subgraph inside nested task() calls": {
    build: (fixture) => {
      const inner = fixture.buildGraph("START > x > END").compile({ checkpointer: true });
      const recall = fixture.task("recall", async () => (await inner.invoke({})).log.join());
      const outer = fixture.task("outer", () => recall());
      return fixture.compileSingleNode(async () => ({ log: [await recall(), await outer()] }))
        .builder;
    },
    before: [startRun, startRun],
    after: [startRun],
  },
  "a stateful subgraph inside a task() inside a tool": {
    build: (fixture) => {
      const inner = fixture.buildGraph("START > x > END").compile({ checkpointer: true });
      const recall = fixture.task("recall", async () => (await inner.invoke({})).log.join());
      return buildToolGraph(fixture, () => recall());
    },
    before: [sendMessage],
    after: [sendMessage],
  },
  'a list join has sources with a "+" in their names': {
    build: (fixture) =>
      fixture
        .buildGraph("START > first > ask, j > END", {
          ask: createInterruptNode(fixture, "half?"),
          j: createInterruptNode(fixture, "full?"),
          "c++": createLogNode("c++"),
          "a+b": createLogNode("a+b"),
        })
        .addEdge(fixture.START, "c++")
        .addEdge("ask", "a+b")
        .addEdge(["c++", "a+b"], "j"),
    before: [startRun],
    after: [resumeWith("1"), resumeWith("2")],
  },
  'a list join of names with a "+" is satisfied': {
    build: (fixture) =>
      fixture
        .buildGraph("START > c, j > END", {
          j: createInterruptNode(fixture, "full?"),
          "c++": createLogNode("c++"),
        })
        .addEdge(fixture.START, "c++")
        .addEdge(["c", "c++"], "j"),
    before: [startRun],
    after: [resumeWith("1")],
  },
  "the state was edited while paused": {
    build: (fixture) =>
      fixture.buildGraph("START > a > b > c > END", { b: createInterruptNode(fixture, "b?") }),
    before: [
      startRun,
      (graph, _fixture, config) => graph.updateState(config, { log: ["edit"] }, "b").then(() => {}),
    ],
    after: [continueRun],
  },
  "edited after the migration, as the node that ran last": {
    build: (fixture) =>
      fixture.buildGraph("START > a > b > END", { b: createInterruptNode(fixture, "b?") }),
    before: [startRun, resumeWith("1")],
    after: [
      (graph, _fixture, config) => graph.updateState(config, { log: ["edit"] }).then(() => {}),
      startRun,
    ],
  },
  "forked from a past checkpoint": {
    build: (fixture) => fixture.buildGraph("START > a > b > c > END"),
    before: [startRun],
    after: [
      async (graph, _fixture, config) =>
        graph.invoke(null, (await Array.fromAsync(graph.getStateHistory(config)))[2].config),
      startRun,
    ],
  },
  "a delta key is rebuilt across snapshots and an Overwrite": {
    build: (fixture) =>
      fixture.buildGraph(
        "START > a > b > ask > END, a > c > END",
        {
          ask: ({ log }) => ({
            log:
              log.length > 6 && log[0] !== "reset"
                ? new fixture.Overwrite(["reset"])
                : [fixture.interrupt("?")],
          }),
        },
        createDeltaState(fixture),
      ),
    before: [startRun, resumeWith("1"), startRun, startRun],
    after: [resumeWith("2"), startRun],
    needsGraph: true,
  },
  "delta messages were written as plain data, in a graph and in one that it invokes": {
    build: (fixture) => {
      const State = new fixture.StateSchema({ messages: fixture.MessagesDeltaValue });
      const createReplyNode = (getContent) => () => ({
        messages: [{ role: "assistant", content: getContent() }],
      });
      const nodes = {
        x: createReplyNode(() => "x"),
        y: createReplyNode(() => fixture.interrupt("y?")),
      };
      const inner = fixture.buildGraph("START > x > y > END", nodes, State).compile();
      return fixture.buildGraph(
        "START > x > call > END",
        { x: nodes.x, call: (state) => inner.invoke(state) },
        State,
      );
    },
    before: [sendMessage, resumeWith("1"), sendMessage],
    after: [resumeWith("2")],
    needsGraph: true,
  },
  "a subgraph's state was edited while it was paused": {
    build: (fixture) => {
      const schema = fixture.Annotation.Root({
        value: fixture.Annotation(),
        other: fixture.Annotation(),
      });
      const nodes = { x: () => ({}), y: () => ({ other: "y" }) };
      const inner = fixture
        .buildGraph("START > x > y > END", nodes, schema)
        .compile({ interruptBefore: ["y"] });
      return fixture.buildGraph("START > inner > END", { inner });
    },
    before: [
      startRun,
      async (graph, _fixture, config) => {
        const [task] = (await graph.getState(config)).tasks;
        await graph.updateState(task.state, { value: "edited" });
      },
    ],
    after: [continueRun],
  },
  "a list join is reached in the same step as its node's edge": {
    build: (fixture) =>
      fixture.buildGraph("START > a > j > END, START > b, a + b > j", {
        j: createInterruptNode(fixture, "j?"),
      }),
    before: [startRun],
    after: [resumeWith("1")],
  },
  'a delta key was saved with durability: "exit"': {
    build: (fixture) =>
      fixture.buildGraph(
        "START > a > b > END",
        { b: createInterruptNode(fixture, "b?") },
        createDeltaState(fixture),
      ),
    before: [withExitDurability(startRun)],
    after: [resumeWith("1"), startRun],
    needsGraph: true,
  },
  "non-JSON values are restored": {
    build: (fixture) =>
      fixture.buildGraph("START > a > b > END", {
        a: () => ({
          value: {
            map: new Map([["k", new Set([1])]]),
            none: undefined,
            pattern: /a/g,
            bytes: new Uint8Array([1]),
            text: "\0é",
          },
          log: [
            new ToolMessage({ id: "m", content: "c", tool_call_id: "1", artifact: { a: [1] } }),
          ],
        }),
        b: createInterruptNode(fixture, "b?"),
      }),
    before: [startRun],
    after: [resumeWith("yes")],
  },
  "an entrypoint is paused in its second call": {
    compile: (fixture, recordEffect, checkpointer) => {
      const double = fixture.task("double", async (n) => recordEffect(n * 2));
      return fixture.entrypoint({ name: "flow", checkpointer }, async (n) => [
        fixture.getPreviousState(),
        await double(n),
        fixture.interrupt("ok?"),
      ]);
    },
    before: [
      (graph, _fixture, config) => graph.invoke(1, config),
      resumeWith("a"),
      (graph, _fixture, config) => graph.invoke(2, config),
    ],
    after: [resumeWith("b"), (graph, _fixture, config) => graph.invoke(3, config), resumeWith("c")],
    needsGraph: true,
  },
};

/** Omits the ids, which differ between runs, and exposes the class of each message. */
function normalizeResult(result) {
  if (result?.__interrupt__) return { interrupts: result.__interrupt__.map(({ value }) => value) };
  const normalizeItem = (item) =>
    item?.getType ? [item.constructor, item.content, item.artifact, item.tool_call_id] : item;
  if (result?.messages) return result.messages.map(normalizeItem);
  return result?.log ? { ...result, log: result.log.map(normalizeItem) } : result;
}

/** Without `migrate`, makes all the calls on LangGraph. */
async function runScenario({ build, compile, before, after, needsGraph }, langGraphSaver, migrate) {
  const effects = [];
  const recordEffect = (effect) => effects.push(effect) && effect;
  const compileGraph = (fixture, checkpointer) =>
    compile?.(fixture, recordEffect, checkpointer) ??
    build(fixture, recordEffect, effects).compile({ checkpointer });
  let graph = compileGraph(langGraphFixture, langGraphSaver);
  let lastResult: unknown;
  for (const call of before)
    lastResult = await call(graph, langGraphFixture, createThreadConfig("t"));

  const fixture = migrate ? edgewiseFixture : langGraphFixture;
  if (migrate) {
    // Compiling also registers task names, so the graph is compiled even if the import omits it.
    const graphs = [compileGraph(fixture)];
    graph = compileGraph(fixture, await migrate({ graphs: needsGraph ? graphs : [] }));
    expect((await graph.getState(createThreadConfig("t"))).interrupts).toEqual(
      lastResult?.__interrupt__ ?? [],
    );
  }
  const results = [];
  for (const call of after)
    results.push(normalizeResult(await call(graph, fixture, createThreadConfig("t"))));
  return { results, effects };
}

describe.for(MIGRATIONS)(
  "a LangGraph thread, %s, gives LangGraph's result",
  ([, setUp, isSkipped]) => {
    test.skipIf(isSkipped).each(Object.entries(SCENARIOS))("%s", async (_name, scenario) => {
      const { langGraphSaver, migrate } = await setUp();
      const expected = await runScenario(scenario, new langGraph.MemorySaver());
      expect(await runScenario(scenario, langGraphSaver, migrate)).toEqual(expected);
    });
  },
);
