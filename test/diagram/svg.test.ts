import { END, MemorySaver, Send, START, StateGraph } from "edgewise";
import { drawMermaid } from "edgewise/diagram";
import { describe, expect, test } from "vitest";
import { attachDiagnostics } from "../../src/diagram/attach-diagnostics.ts";
import { describeGraph } from "../../src/diagram/describe.ts";
import { getFailedDefinition } from "../../src/graph/call-sites.ts";
import {
  buildAgentGraph,
  buildApprovalGraph,
  buildSingleNodeGraph,
  buildTriageGraph,
  compileChain,
  getSvgTexts,
  noop,
  State,
} from "./graphs.ts";

const countOccurrences = (text, substring) => text.split(substring).length - 1;
const createNodeNames = (length) => Array.from({ length }, (_, index) => `n${index}`);

const readHistory = (graph, config) => Array.fromAsync(graph.getStateHistory(config));

// `npx vitest run test/diagram --update` regenerates them.
test.each([
  ["triage", buildTriageGraph().compile()],
  ["approval", buildApprovalGraph().compile({ interruptBefore: ["sign"] })],
])("docs/images/%s.svg matches the renderer's output", async (name, graph) => {
  await expect(await graph.getGraph().drawSvg()).toMatchFileSnapshot(
    `../../docs/images/${name}.svg`,
  );
});

test("conditional edges are dashed and labelled, and labels to one target share a line", async () => {
  const svg = await buildAgentGraph().compile().getGraph().drawSvg();
  expect(getSvgTexts(svg, "label")).toEqual(["call", "done", "stuck"]);
  expect([countOccurrences(svg, 'class="edge'), countOccurrences(svg, "stroke-dasharray")]).toEqual(
    [4, 2],
  );
});

test("joins, Sends, deferred nodes and pauses are named", async () => {
  const svg = await buildApprovalGraph()
    .compile({ interruptAfter: ["sign"] })
    .getGraph()
    .drawSvg();
  expect(getSvgTexts(svg)).toEqual(
    expect.arrayContaining(["all", "Send", "deferred", "may interrupt", "pauses after"]),
  );
});

test("branches that start together are side by side, whatever their lengths", async () => {
  const svg = await buildApprovalGraph().compile().getGraph().drawSvg();
  const getY = (name) => new RegExp(` y="([\\d.]+)"[^>]*>${name}<`).exec(svg)[1];
  expect(getY("summarize")).toBe(getY("finance"));
});

test("branches are ordered from left to right as they were declared", async () => {
  const getOrder = async (builder, names) => {
    const svg = await builder.compile().getGraph().drawSvg();
    const getX = (name) => Number(new RegExp(`<text x="([\\d.]+)"[^>]*>${name}<`).exec(svg)[1]);
    return names.toSorted((a, b) => getX(a) - getX(b)).join();
  };
  expect(await getOrder(buildTriageGraph(), ["general", "billing", "technical"])).toBe(
    "billing,technical,general",
  );
  expect(await getOrder(buildApprovalGraph(), ["finance", "summarize", "legal"])).toBe(
    "legal,finance,summarize",
  );
});

test("a long name wraps, and is not truncated", async () => {
  const name = `${"word_".repeat(20)}${"x".repeat(80)}`;
  const lines = getSvgTexts(
    await buildSingleNodeGraph(name, noop).compile().getGraph().drawSvg(),
    "node",
  );
  expect(lines.length).toBeGreaterThan(3);
  expect(lines.join("")).toBe(name);
});

test("invisible characters are escaped", async () => {
  const svg = await buildSingleNodeGraph(" a\0\n\ud800", noop).compile().getGraph().drawSvg();
  expect(getSvgTexts(svg, "node")).toEqual(["\\u0020a\\u0000\\u000a\\ud800"]);
});

test("a background color stays inside its attribute", async () => {
  const svg = await buildTriageGraph()
    .compile()
    .getGraph()
    .drawSvg({ backgroundColor: '"/><script>' });
  expect(svg).toContain('fill="&quot;/&gt;&lt;script&gt;"');
});

describe("a path", () => {
  const config = { configurable: { thread_id: "1" } };

  test("is highlighted from a thread's history, with counts on loops", async () => {
    const graph = buildAgentGraph().compile({ checkpointer: new MemorySaver() });
    await graph.invoke({ topic: "" }, config);
    const svg = await graph.getGraph().drawSvg({ path: await readHistory(graph, config) });
    expect(getSvgTexts(svg, "label").sort()).toEqual(["call ×2", "done", "stuck", "×2"]);
    expect(countOccurrences(svg, "edge taken")).toBe(4);
  });

  test("fades untraversed edges", async () => {
    const path = [{ source: "classify", target: "billing", kind: "router", label: "refund" }];
    const svg = await buildTriageGraph().compile().getGraph().drawSvg({ path });
    expect(getSvgTexts(svg, "node taken")).toEqual(["classify", "billing"]);
    expect(getSvgTexts(svg, "label faded")).toEqual(["bug", "other"]);
  });

  test("continues inside a subgraph, given that subgraph's history", async () => {
    const graph = buildSingleNodeGraph("inner", buildAgentGraph().compile()).compile({
      checkpointer: new MemorySaver(),
    });
    await graph.invoke({ topic: "" }, config);
    const outer = await readHistory(graph, config);
    const task = outer.flatMap(({ tasks }) => tasks).find(({ name }) => name === "inner");
    const path = [...outer, ...(await readHistory(graph, task.state))];
    const svg = await graph.getGraph({ xray: true }).drawSvg({ path });
    expect(getSvgTexts(svg, "label")).toContain("call ×2");
    expect(getSvgTexts(svg, "frame taken")).toEqual(["inner"]);
    expect(getSvgTexts(await graph.getGraph().drawSvg({ path }), "label")).toEqual([]);
  });

  test("shows Sends that the router's text does not", async () => {
    const fanOut = () => [1, 2, 3].map(() => new Send("work", {}));
    const graph = new StateGraph(State)
      .addNode("work", noop)
      .addConditionalEdges(START, () => fanOut(), ["work"])
      .addEdge("work", END)
      .compile({ checkpointer: new MemorySaver() });
    await graph.invoke({ topic: "" }, config);
    expect(getSvgTexts(await graph.getGraph().drawSvg())).not.toContain("Send");
    const path = await readHistory(graph, config);
    expect(getSvgTexts(await graph.getGraph().drawSvg({ path }))).toContain("Send");
  });

  test("reaches a list join only when all of its sources have completed", async () => {
    const diagram = buildApprovalGraph().compile().getGraph();
    const path = ["finance", "legal"].map((source) => ({ source, target: "sign", kind: "join" }));
    const getVisitedNodes = async (path) =>
      getSvgTexts(await diagram.drawSvg({ path }), "node taken");
    expect(await getVisitedNodes(path.slice(0, 1))).not.toContain("sign");
    expect(await getVisitedNodes(path)).toContain("sign");
  });

  test("adds a goto that the graph does not declare", async () => {
    const path = [{ source: "billing", target: "general", kind: "goto" }];
    const svg = await buildTriageGraph().compile().getGraph().drawSvg({ path });
    expect([countOccurrences(svg, "edge taken"), countOccurrences(svg, "edge faded")]).toEqual([
      1, 7,
    ]);
  });
});

test("coverage highlights untraversed routes", async () => {
  const coverage = [
    { source: START, target: "classify", kind: "edge" },
    { source: "classify", target: "billing", kind: "router", label: "refund" },
  ];
  const svg = await buildTriageGraph().compile().getGraph().drawSvg({ coverage });
  expect(getSvgTexts(svg, "node missed")).toEqual(["technical", "general"]);
  expect(getSvgTexts(svg).slice(-2)).toEqual(["Routes taken: 2", "Never taken: 5"]);
});

test("a graph that does not compile is drawn with its diagnostics", async () => {
  const builder = buildSingleNodeGraph("tools", noop)
    .addNode("stuck", noop)
    .addEdge(START, "stuck")
    .addEdge("tools", "tols");
  const error = await (async () => builder.compile())().catch((error) => error);
  const graph = attachDiagnostics(
    describeGraph({ definition: getFailedDefinition(error), options: {} }),
    error.faults,
  );
  const svg = await graph.drawSvg();
  expect(getSvgTexts(svg, "missing fault")).toEqual(["tols", "no such node"]);
  expect(getSvgTexts(svg, "node fault")).toEqual(["stuck [1]"]);
  expect(getSvgTexts(svg, "label fault")).toEqual(["[2]"]);
  expect(getSvgTexts(svg).join("")).toMatch(/\[1\] .*dead end.*\[2\] .*not a node/);
  expect(drawMermaid(graph)).toMatch(/style stuck stroke:#dc2626/);
});

describe("a large graph", () => {
  function describeRoutedChain(length, getTargets) {
    const builder = new StateGraph(State).addEdge(START, "n0");
    createNodeNames(length).forEach((name, index) => {
      builder
        .addNode(name, noop)
        .addConditionalEdges(name, (state) => state.topic, getTargets(index));
    });
    return builder.compile().getGraph();
  }

  test("has its longest edges replaced by references to their targets", async () => {
    const graph = describeRoutedChain(60, (index) => ({
      next: index < 59 ? `n${index + 1}` : END,
      stop: END,
    }));
    const svg = await graph.drawSvg();
    expect(new Set(getSvgTexts(svg, "reference"))).toEqual(new Set(["→ END"]));
    expect(getSvgTexts(svg, "label").filter((text) => text === "stop")).toHaveLength(60);
  });

  test("omits most edges of routers that declare no targets", async () => {
    const svg = await describeRoutedChain(40, () => undefined).drawSvg();
    expect(countOccurrences(svg, 'class="edge')).toBe(41);
    expect(countOccurrences(svg, "may go to any node")).toBe(40);
  });

  test("is drawn up to the limit, and refused past it", async () => {
    expect(
      getSvgTexts(await compileChain(createNodeNames(1198)).getGraph().drawSvg(), "node"),
    ).toHaveLength(1198);
    await expect(compileChain(createNodeNames(1199)).getGraph().drawSvg()).rejects.toMatchObject({
      code: "DIAGRAM_TOO_LARGE",
    });
  });
});

test("a path of names, or a history that was not collected, is refused with the fix", async () => {
  const graph = buildTriageGraph().compile().getGraph();
  for (const path of [["classify"], (async function* () {})()]) {
    await expect(graph.drawSvg({ path })).rejects.toThrow(/routes.*getStateHistory/);
  }
});

test("a long graph with jumps stays narrow, so that its PNG needs no shrinking", async () => {
  const names = createNodeNames(200);
  const builder = new StateGraph(State).addEdge(START, "n0");
  for (const [index, name] of names.entries()) {
    const targets = { next: names[index + 1] ?? END, jump: names[(index * 7919) % 200] };
    builder.addNode(name, noop).addConditionalEdges(name, () => "next", targets);
  }
  const [, width] = (await builder.compile().getGraph().drawSvg()).match(/width="(\d+)"/);
  expect(Number(width)).toBeLessThan(700);
});

test.each(["drawMermaid", "drawSvg", "drawMermaidPng"])("%s rejects an unknown option", (name) => {
  const diagram = compileChain(["a"]).getGraph();
  return expect(Promise.try(() => diagram[name]({ directoin: "LR" }))).rejects.toThrow(
    'Did you mean "direction"?',
  );
});
