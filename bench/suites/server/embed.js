// LangGraph's `createEmbedServer`, with checkpoints in the SQLite file of argv, or else in memory.
import { serve } from "@hono/node-server";
import * as langgraph from "@langchain/langgraph";
import { createEmbedServer } from "@langchain/langgraph-api/experimental/embed";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { defineGraphs } from "./define-graphs.js";

const [path] = process.argv.slice(2);
const threadsById = new Map();
const { fetch } = createEmbedServer({
  graph: defineGraphs(langgraph),
  checkpointer: path ? SqliteSaver.fromConnString(path) : new langgraph.MemorySaver(),
  threads: {
    get: async (id) => threadsById.get(id),
    set: async (id, { metadata }) => threadsById.set(id, { thread_id: id, metadata }).get(id),
    delete: async (id) => void threadsById.delete(id),
  },
});
serve({ fetch, port: 0, hostname: "127.0.0.1" }, ({ port }) =>
  console.log(`http://127.0.0.1:${port}`),
);
