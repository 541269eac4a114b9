import { describe, expect, test } from "vitest";
import { createLogNode, strictFixture } from "../support/graph-fixtures.ts";

const { Command, END, Send, START, buildGraph } = strictFixture;
const getVisitOrder = async (builder) => (await builder.compile().invoke({})).log.join(" ");
const countVisits = (log, name) => log.filter((entry) => entry === name).length;

describe("a join node", () => {
  test("runs once, after the longest branch, and sees the writes of all branches", async () => {
    const builder = buildGraph("START > a > j > END, START > b > c > d > j", {
      j: ({ log }) => ({ log: [`j(${log.join("")})`] }),
    });
    expect(await getVisitOrder(builder)).toBe("a b c d j(abcd)");
  });

  test("waits when its immediate dominator also has a direct edge to it", async () => {
    expect(await getVisitOrder(buildGraph("START > s > j > END, s > a > b > j"))).toBe("s a b j");
  });

  test("does not wait for a branch that was not taken", async () => {
    const builder = buildGraph("a > j > END, b > c > j");
    expect(await getVisitOrder(builder.addConditionalEdges(START, () => "a", ["a", "b"]))).toBe(
      "a j",
    );
  });

  test("does not wait for work that cannot reach it", async () => {
    const builder = buildGraph("START > a > j > END, START > b > j, START > x > y > z > END");
    expect(await getVisitOrder(builder)).toBe("a b x j y z");
  });

  test("runs first when its last branch routes elsewhere, so that later nodes see its writes", async () => {
    const builder = buildGraph("START > a > j > END, START > b > c, after > END", {
      after: ({ log }) => ({ log: [`after(${log.join("")})`] }),
    }).addConditionalEdges("c", () => "after", ["j", "after"]);
    expect(await getVisitOrder(builder)).toBe("a b c j after(abcj)");
  });

  test("waits for a branch that loops before it arrives", async () => {
    const builder = buildGraph("START > a > j > END, START > b");
    builder.addConditionalEdges("b", ({ log }) => (countVisits(log, "b") < 3 ? "b" : "j"), [
      "b",
      "j",
    ]);
    expect(await getVisitOrder(builder)).toBe("a b b b j");
  });

  test("waits for Sends", async () => {
    const builder = buildGraph("START > a > j > END, START > b, w > j");
    builder.addConditionalEdges("b", () => [new Send("w", {}), new Send("w", {})], ["w"]);
    expect(await getVisitOrder(builder)).toBe("a b w w j");
  });

  test("waits for a Command whose ends lead to it", async () => {
    const c = [() => new Command({ update: { log: ["c"] }, goto: "j" }), { ends: ["j"] }];
    expect(await getVisitOrder(buildGraph("START > a > j > END, START > b > c", { c }))).toBe(
      "a b c j",
    );
  });

  test("runs once on each iteration of a loop around its immediate dominator", async () => {
    const builder = buildGraph("START > s > a > j, s > b > c > j");
    builder.addConditionalEdges("j", ({ log }) => (countVisits(log, "j") < 2 ? "s" : END), [
      "s",
      END,
    ]);
    expect(await getVisitOrder(builder)).toBe("s a b c j s a b c j");
  });

  test("may be a supervisor, which waits for workers of unequal length", async () => {
    const builder = buildGraph("START > supervisor, a > supervisor, b > c > supervisor");
    const route = ({ log }) => (countVisits(log, "supervisor") < 2 ? ["a", "b"] : END);
    builder.addConditionalEdges("supervisor", route, ["a", "b", END]);
    expect(await getVisitOrder(builder)).toBe("supervisor a b c supervisor");
  });

  test("is not blocked when a Send triggers it", async () => {
    const builder = buildGraph("START > a, START > b > c > j > END");
    builder.addConditionalEdges("a", () => new Send("j", {}), ["j"]);
    expect(await getVisitOrder(builder)).toBe("a b c j j");
  });

  test('runs for each arrival with join: "any"', async () => {
    const j = [createLogNode("j"), { join: "any" }];
    expect(await getVisitOrder(buildGraph("START > a > j > END, START > b > c > j", { j }))).toBe(
      "a b c j j",
    );
  });
});

describe("a join runs once", () => {
  test("when a router with no declared targets names it", async () => {
    const builder = buildGraph("START > a > j > END, START > b > c").addConditionalEdges(
      "c",
      () => "j",
    );
    expect(await getVisitOrder(builder)).toBe("a b c j");
  });

  test("when a router with no declared targets leads to one of its branches", async () => {
    const builder = buildGraph("START > a > j > END, START > b, c > d > j").addConditionalEdges(
      "b",
      () => "c",
    );
    expect(await getVisitOrder(builder)).toBe("a b c d j");
  });

  test.each([
    [1, "a b c j"],
    [2, "a b c j c j"],
  ])(
    "in each of %i iterations, with a back edge into a branch",
    async (iterationCount, expectedOrder) => {
      const route = ({ log }) => (countVisits(log, "j") < iterationCount ? "c" : END);
      const builder = buildGraph("START > a > j, START > b > c > j").addConditionalEdges(
        "j",
        route,
        ["c", END],
      );
      expect(await getVisitOrder(builder)).toBe(expectedOrder);
    },
  );
});

describe("the limits of the join rule", () => {
  const computedTarget = "j";
  const buildWithOpaqueRouter = (options) =>
    buildGraph("START > a > j > END, START > b > c", {
      j: [createLogNode("j"), options],
    }).addConditionalEdges("c", () => computedTarget.toLowerCase());

  test("a router that computes an undeclared target runs the join twice, unless it is deferred", async () => {
    expect(await getVisitOrder(buildWithOpaqueRouter({}))).toBe("a b c j j");
    expect(await getVisitOrder(buildWithOpaqueRouter({ defer: true }))).toBe("a b c j");
  });
});
