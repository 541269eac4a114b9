import assert from "node:assert/strict";
import { fromSeconds, measureTime, readClock } from "../harness/measure.ts";
import { createSides, type Library, libraries, type Row, type Suite } from "../harness/suite.ts";

const NODE_COUNT = 200;

/** Maps the labels of node `index`'s router to target indexes. An index past the end means END. */
type Topology = (index: number) => Record<string, number>;

const TOPOLOGIES: Record<string, Topology> = {
  "branches and loops": (index): Record<string, number> => {
    const stage = index - (index % 5);
    if (index === stage) return { a: index + 1, b: index + 2, c: index + 3 };
    return index === stage + 4 ? { next: index + 1, again: stage } : { done: stage + 4 };
  },
  "an exit from each": (index) => ({ next: index + 1, stop: NODE_COUNT }),
  "jumps all over": (index) => ({ next: index + 1, jump: (index * 7919) % NODE_COUNT }),
};

function buildGraph({ Annotation, StateGraph, START, END }: Library, topology: Topology) {
  const getNodeName = (index: number) => (index < NODE_COUNT ? `node_${index}` : END);
  const nodes = Array.from(
    { length: NODE_COUNT },
    (_, index) => [getNodeName(index), () => ({})] as const,
  );
  const builder = new StateGraph(Annotation.Root({ label: Annotation<string>() }))
    .addNode(Object.fromEntries(nodes))
    .addEdge(START, getNodeName(0));
  for (let index = 0; index < NODE_COUNT; index++) {
    const targets = Object.entries(topology(index)).map(([label, to]) => [label, getNodeName(to)]);
    builder.addConditionalEdges(
      getNodeName(index),
      (state) => state.label,
      Object.fromEntries(targets),
    );
  }
  return builder.compile();
}

/** Times one cold call, including the import of the renderer, as a user would experience it. */
function createFirstImageRow(format: "SVG" | "PNG", title: string, topology: Topology): Row {
  return {
    name: `the first ${format} of ${NODE_COUNT} nodes, ${title}`,
    target: { under: 2 },
    async edgewise() {
      const graph = buildGraph(await libraries.edgewise(), topology);
      const start = readClock();
      const drawable = graph.getGraph();
      const image = await (format === "SVG" ? drawable.drawSvg() : drawable.drawMermaidPng());
      const elapsed = readClock() - start;
      if (typeof image === "string") assert.ok(image.includes(`>node_${NODE_COUNT - 1}<`));
      else assert.ok(image.size > 50_000);
      return fromSeconds(elapsed);
    },
  };
}

export default {
  title: "Diagrams",
  rows: [
    {
      name: `Mermaid text of ${NODE_COUNT} nodes`,
      ...createSides((library) => {
        const graph = buildGraph(library, TOPOLOGIES["branches and loops"] as Topology);
        return measureTime({
          run: async () => (await graph.getGraphAsync()).drawMermaid(),
          check: (text) => assert.ok(text.includes(`node_${NODE_COUNT - 1}`)),
        });
      }),
    },
    ...(["SVG", "PNG"] as const).flatMap((format) =>
      Object.entries(TOPOLOGIES).map(([title, topology]) =>
        createFirstImageRow(format, title, topology),
      ),
    ),
  ],
} satisfies Suite;
