/** The graphs that both servers serve, built with either library. */
export function defineGraphs({ Annotation, END, START, StateGraph }) {
  const State = Annotation.Root({ count: Annotation(), items: Annotation() });
  const chain = (nodes) => {
    const names = Object.keys(nodes);
    return new StateGraph(State)
      .addSequence(Object.entries(nodes))
      .addEdge(START, names[0])
      .addEdge(names.at(-1), END)
      .compile();
  };
  const add = async ({ count }) => ({ count: count + 1 });
  return {
    three: chain({ a: add, b: add, c: add }),
    talking: chain({
      async talk({ count }, { writer }) {
        for (let token = 0; token < count; token++) {
          writer({ token });
          await new Promise(setImmediate);
        }
        return {};
      },
    }),
    waiting: chain({
      wait(_state, { writer, signal }) {
        writer({ pid: process.pid });
        return new Promise((_, reject) =>
          signal.addEventListener("abort", () => reject(signal.reason)),
        );
      },
    }),
  };
}
