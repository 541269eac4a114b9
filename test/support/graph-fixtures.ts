import * as edgewise from "edgewise";

/**
 * Returns the exports of `library`, with shorthand for building graphs. `compileDefaults` are passed
 * to every `compile()`. A test that also runs on LangGraph's fixture verifies its own expectations.
 */
export function createFixture(library, compileDefaults = {}) {
  const { Annotation, START, END } = library;

  class StateGraph extends library.StateGraph {
    compile(options) {
      return super.compile({ ...compileDefaults, ...options });
    }
  }

  const createListField = () =>
    Annotation({ reducer: (current, update) => [...current, ...update], default: () => [] });
  const State = Annotation.Root({
    log: createListField(),
    value: Annotation(),
    other: Annotation(),
  });

  /**
   * Returns a builder for `paths` such as "START > a > END, a > b, a + b > join", where `+` is a list
   * join. `nodes` maps a name to its action or to `[action, options]`. By default a node appends its
   * name to `log`.
   */
  function buildGraph(paths, nodes = {}, schema = State) {
    const terminals = { START, END };
    const parsedPaths = paths
      .split(",")
      .map((path) => path.split(">").map((group) => group.split("+").map((name) => name.trim())));
    const builder = new StateGraph(schema);
    for (const name of new Set([...parsedPaths.flat(2), ...Object.keys(nodes)])) {
      if (name && !(name in terminals)) {
        builder.addNode(name, ...[nodes[name] ?? createLogNode(name)].flat());
      }
    }
    for (const path of parsedPaths) {
      for (const [index, [target]] of path.slice(1).entries()) {
        const sources = path[index].map((name) => terminals[name] ?? name);
        builder.addEdge(sources.length > 1 ? sources : sources[0], terminals[target] ?? target);
      }
    }
    return builder;
  }

  /** Compiles a graph with one node, named "a". */
  const compileSingleNode = (action, options = {}, schema = State) =>
    buildGraph("START > a > END", { a: [action, options] }, schema).compile();

  return { ...library, StateGraph, State, createListField, buildGraph, compileSingleNode };
}

export const strictFixture = createFixture(edgewise);
export const nonStrictFixture = createFixture(edgewise, { strict: false });

/** Returns a node that appends `entry` to `log`. */
export const createLogNode = (entry) => async () => ({ log: [entry] });

export const createThrowingNode = (error) => async () => {
  throw error;
};

/** Resolves after `iterationCount` event loop iterations, each of which drains all microtasks. */
export async function yieldEventLoop(iterationCount = 1) {
  for (let index = 0; index < iterationCount; index++) await new Promise(setImmediate);
}

/** Resolves with the abort reason of `signal`. */
export const waitForAbort = (signal) =>
  new Promise((resolve) => {
    if (signal.aborted) resolve(signal.reason);
    signal.addEventListener("abort", () => resolve(signal.reason));
  });

/** Returns the error that `action` throws or rejects with. */
export async function captureError(action) {
  try {
    await action();
  } catch (error) {
    return error;
  }
  throw new Error("Expected the action to throw, but it succeeded.");
}
