import assert from "node:assert/strict";
import { fromBytes, measureLiveBytes, measureTime } from "../harness/measure.ts";
import {
  createSides,
  type Library,
  type Measurement,
  type Row,
  type Suite,
} from "../harness/suite.ts";
import { measureBundleSize, measureImportTime } from "./engine/footprint.ts";
import {
  buildChain,
  buildFanOut,
  buildLadder,
  buildLoop,
  buildTriage,
  buildWriter,
} from "./engine/graphs.ts";

type Work = (library: Library) => Promise<Measurement>;

const UNLIMITED = { recursionLimit: 1e6 };
const STEPS = 1000;

/** Times a graph that counts from 0 to `count` in `steps` steps. */
function timeSteps(
  graph: Pick<ReturnType<typeof buildChain>, "invoke">,
  steps: number,
  count = steps,
) {
  return measureTime({
    units: steps,
    samples: 3,
    run: () => graph.invoke({ count: 0 }, UNLIMITED),
    check: (result) => assert.equal(result.count, count),
  });
}

const timeLoop: Work = (library) => timeSteps(buildLoop(library, STEPS), STEPS);
const timeChain =
  (nodes: number): Work =>
  (library) =>
    timeSteps(buildChain(library, nodes), nodes);
const timeLadder =
  (rungs: number): Work =>
  (library) =>
    timeSteps(buildLadder(library, rungs), rungs * 2, rungs * 3);

const timeRouting: Work = (library) => {
  const graph = buildTriage(library);
  return measureTime({
    run: () => graph.invoke({ text: "I want a refund" }),
    check: (result) => assert.equal(result.reply, "refunded"),
  });
};

const timeSends =
  (width: number): Work =>
  (library) => {
    const graph = buildFanOut(library);
    return measureTime({
      units: width,
      run: () => graph.invoke({ width }),
      check: (result) => assert.equal(result.sum, (width * (width + 1)) / 2),
    });
  };

/** Measures the memory per Send when the last task starts, while all of them are in flight. */
const measureSendMemory =
  (width: number): Work =>
  async (library) => {
    let peak = 0;
    const graph = buildFanOut(library, async ({ item }) => {
      if (item === width) peak = measureLiveBytes();
      return { sum: item };
    });
    await graph.invoke({ width: 10 });
    const before = measureLiveBytes();
    assert.equal((await graph.invoke({ width })).sum, (width * (width + 1)) / 2);
    return fromBytes((peak - before) / width);
  };

const timeStreaming =
  (streamMode: "updates" | "values"): Work =>
  (library) => {
    const graph = buildLoop(library, STEPS);
    const finalState = { count: STEPS };
    return measureTime({
      units: STEPS,
      async run() {
        const chunks = [];
        for await (const chunk of await graph.stream({ count: 0 }, { ...UNLIMITED, streamMode })) {
          chunks.push(chunk);
        }
        return chunks;
      },
      check(chunks) {
        assert.equal(chunks.length, streamMode === "values" ? STEPS + 1 : STEPS);
        assert.deepEqual(
          chunks.at(-1),
          streamMode === "values" ? finalState : { work: finalState },
        );
      },
    });
  };

const RECORDS = 10_000;
const createLargeJson = () =>
  JSON.stringify(
    Array.from({ length: RECORDS }, (_, id) => ({
      id,
      title: `Document number ${id}`,
      score: id / 7,
      tags: ["draft", `group-${id % 50}`],
      author: { name: `Author ${id % 300}`, active: id % 2 === 0 },
    })),
  );

function checkRecords(records: unknown): void {
  assert.equal((records as { id: number }[]).at(-1)?.id, RECORDS - 1);
}

const timeLargeWrite: Work = (library) => {
  const value: unknown = JSON.parse(createLargeJson());
  const graph = buildWriter(library, () => value);
  return measureTime({
    run: () => graph.invoke({ go: true }),
    check: ({ data }) => checkRecords(data),
  });
};

function timeJsonParse(): Promise<Measurement> {
  const text = createLargeJson();
  return measureTime({ run: () => JSON.parse(text), check: checkRecords });
}

/** Runs enough steps that copying the value in and out, once each, is negligible. */
const timeLoopWithData =
  (createData: () => unknown): Work =>
  (library) => {
    const steps = 200_000;
    const graph = buildLoop(library, steps);
    const data = createData();
    return measureTime({
      units: steps,
      run: () => graph.invoke({ count: 0, data }, UNLIMITED),
      check: (result) => assert.equal(result.count, steps),
    });
  };

function createPeerRow(name: string, timesLess: number, work: Work): Row {
  return { name, ...createSides(work), target: { timesLess } };
}

/** Creates a row that compares Edgewise on a large input with itself on a small one. */
function createScalingRow(name: string, large: Work, smallName: string, small: Work): Row {
  const baseline = { name: smallName, side: createSides(small).edgewise };
  return { name, edgewise: createSides(large).edgewise, baseline, target: { atMostTimes: 2 } };
}

export default {
  title: "Engine",
  rows: [
    createPeerRow("a step in a loop", 80, timeLoop),
    createPeerRow("a step in a chain of 10 nodes", 80, timeChain(10)),
    createPeerRow("a step in a chain of 200 nodes", 80, timeChain(200)),
    createScalingRow(
      "a step in a chain of 2,000 nodes",
      timeChain(2000),
      "10 nodes",
      timeChain(10),
    ),
    createPeerRow("a step in a ladder of 12 nodes", 80, timeLadder(4)),
    createPeerRow("a step in a ladder of 201 nodes", 80, timeLadder(67)),
    createScalingRow(
      "a step in a ladder of 2,001 nodes",
      timeLadder(667),
      "12 nodes",
      timeLadder(4),
    ),
    createPeerRow("one call of a small routing graph", 120, timeRouting),
    createPeerRow("a task in a fan-out of 1,000 Sends", 150, timeSends(1000)),
    createScalingRow(
      "a task in a fan-out of 100,000 Sends",
      timeSends(100_000),
      "1,000 Sends",
      timeSends(1000),
    ),
    createScalingRow(
      "the same, against a tenth as many",
      timeSends(100_000),
      "10,000 Sends",
      timeSends(10_000),
    ),
    createScalingRow(
      "memory for each of 100,000 Sends",
      measureSendMemory(100_000),
      "1,000 Sends",
      measureSendMemory(1000),
    ),
    createPeerRow("a step, streaming updates", 30, timeStreaming("updates")),
    createPeerRow("a step, streaming values", 30, timeStreaming("values")),
    {
      name: "a large value (10,000 records) written and returned",
      edgewise: createSides(timeLargeWrite).edgewise,
      baseline: { name: "`JSON.parse`", side: timeJsonParse },
      target: { atMostTimes: 2.5 },
    },
    createScalingRow(
      "a later step beside that large value",
      timeLoopWithData(() => JSON.parse(createLargeJson())),
      "small state",
      timeLoopWithData(() => []),
    ),
    {
      name: "importing the package",
      edgewise: () => measureImportTime("edgewise"),
      peer: () => measureImportTime("@langchain/langgraph"),
      target: { timesLess: 10 },
    },
    {
      name: "a one-node browser bundle, gzipped",
      edgewise: () => measureBundleSize("edgewise"),
      peer: () => measureBundleSize("@langchain/langgraph/web"),
      target: { under: 50_000 },
    },
  ],
} satisfies Suite;
