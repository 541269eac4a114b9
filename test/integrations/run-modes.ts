export const threadConfig = { configurable: { thread_id: "t" } };

/** Streams a graph to its end, and returns the chunks. */
export const streamChunks = async (graph, input, config) =>
  Array.fromAsync(await graph.stream(input, config));

/** The two ways to get a graph's final state. With `stream`, its models also stream their replies. */
export const runModes = {
  invoke: (graph, input, config) => graph.invoke(input, config),
  async stream(graph, input, config) {
    const streamMode = ["messages", "values"];
    const chunks = await streamChunks(graph, input, { ...config, streamMode });
    return chunks.findLast(([mode]) => mode === "values")[1];
  },
};
