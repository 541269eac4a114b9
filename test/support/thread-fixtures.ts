import { join } from "node:path";
import { SqliteSaver } from "edgewise/sqlite";
import { onTestFinished } from "vitest";
import { strictFixture } from "./graph-fixtures.ts";
import { langGraphFixture } from "./langgraph-fixture.ts";
import { createTempDirectory } from "./temp-directory.ts";

/** Extends a graph fixture with shorthand for running a graph on one thread. */
export function createThreadFixture(fixture, createSaver = () => new fixture.MemorySaver()) {
  /** Compiles `builder`, and returns the graph's methods bound to the thread "t". */
  function createThread(builder, { checkpointer = createSaver(), ...compileOptions } = {}) {
    const graph = builder.compile({ checkpointer, ...compileOptions });
    const config = { configurable: { thread_id: "t" } };
    const invoke = (input, options) => graph.invoke(input, { ...config, ...options });
    return {
      graph,
      config,
      checkpointer,
      invoke,
      resume: (resume, options) => invoke(new fixture.Command({ resume }), options),
      collectStream: async (input, options) =>
        Array.fromAsync(await graph.stream(input, { ...config, ...options })),
      getState: (options) => graph.getState(config, options),
      getHistory: (options) => Array.fromAsync(graph.getStateHistory(config, options)),
      updateState: (values, asNode) => graph.updateState(config, values, asNode),
    };
  }

  /** Returns a node that interrupts with `value`, and appends the resume value to `log`. */
  const createInterruptNode = (value) => async () => ({ log: [fixture.interrupt(value)] });

  return { ...fixture, createThread, createInterruptNode };
}

function createSqliteSaver() {
  const saver = SqliteSaver.fromConnString(join(createTempDirectory(), "threads.db"));
  onTestFinished(() => saver.end());
  return saver;
}

/** Rows for `describe.each`. */
export const saverFixtures = [
  ["MemorySaver", createThreadFixture(strictFixture)],
  ["SqliteSaver", createThreadFixture(strictFixture, createSqliteSaver)],
];

/** Rows for `describe.each`, for behaviour that LangGraph shares. */
export const saverAndLangGraphFixtures = [
  ...saverFixtures,
  ["LangGraph", createThreadFixture(langGraphFixture)],
];

export const getInterruptValues = (result) => result.__interrupt__?.map(({ value }) => value);
