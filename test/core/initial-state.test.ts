import { Annotation, END, START, StateGraph } from "edgewise";
import { describe, expect, test } from "vitest";
import { applyDefaults } from "../../src/core/step/initial-state.ts";

const State = Annotation.Root({
  first: Annotation(),
  second: Annotation({ default: () => ["default"] }),
  third: Annotation(),
});
const { plan } = new StateGraph(State).addEdge(START, END).compile();

describe("applyDefaults", () => {
  test.each([{ second: 2 }, { first: 1, second: undefined, third: 3 }, { second: 2, removed: 4 }])(
    "returns %j without copying it",
    (values) => {
      expect(applyDefaults(plan, values)).toBe(values);
    },
  );

  test("inserts a missing default in schema order, without mutating its argument", () => {
    const values = applyDefaults(plan, Object.freeze({ first: 1, third: 3 }));
    expect(JSON.stringify(values)).toBe('{"first":1,"second":["default"],"third":3}');
    expect(Object.isFrozen(values.second)).toBe(true);
  });

  test("sorts keys in schema order, followed by the keys that the schema lacks", () => {
    const values = applyDefaults(plan, { removed: 4, third: 3, second: 2 });
    expect(Object.keys(values)).toEqual(["second", "third", "removed"]);
  });
});
