import { Annotation, END, interrupt, START, StateGraph } from "edgewise";
import { waitUntil } from "./test-server.ts";

export const LogState = Annotation.Root({
  log: Annotation({ reducer: (current, update) => current.concat(update), default: () => [] }),
});

/** Compiles a graph that runs `nodes` in sequence. */
export function compileChain(nodes, options = {}, state = LogState) {
  const names = Object.keys(nodes);
  return new StateGraph(state)
    .addSequence(Object.entries(nodes))
    .addEdge(START, names[0])
    .addEdge(names.at(-1), END)
    .compile(options);
}

export const createLogNode = (word) => () => ({ log: [word] });
export const createInterruptNode = (question) => () => ({
  log: [`${question} ${interrupt(question)}`],
});
export const withInput = (...log) => ({ input: { log } });

export const compileTwoSteps = () => compileChain({ a: createLogNode("a"), b: createLogNode("b") });

/** Compiles a graph whose middle node blocks on the input "hold", until `release` or an abort. */
export function compileBlockingGraph() {
  const resolvers = [];
  const graph = compileChain({
    first: createLogNode("first"),
    hold: async ({ log }, { signal }) => {
      if (log.at(-2) !== "hold") return {};
      await new Promise((resolve, reject) => {
        resolvers.push(resolve);
        signal.addEventListener("abort", () => reject(signal.reason));
      });
      return {};
    },
    last: createLogNode("last"),
  });
  return {
    graph,
    waitUntilBlocked: (count = 1) => waitUntil(() => resolvers.length >= count),
    release: () => {
      for (const resolve of resolvers.splice(0)) resolve();
    },
  };
}
