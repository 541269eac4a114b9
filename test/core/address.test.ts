import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  appendCallPath,
  appendNamespaceLevel,
  appendOrdinal,
  appendSubgraphTask,
  EDIT_RECORD_KEY,
  formatCallLabel,
  formatInterruptPath,
  formatRecordKey,
  formatRouterPath,
  formatStableKey,
  getRelativeNodePath,
  getStableKeyNode,
  hasNamespaceSeparator,
  hasTaskId,
  INLINE_SUFFIX,
  joinNamespace,
  joinNodePath,
  listEnclosingPaths,
  namespaceToNodePath,
  parseNamespace,
  parseRecordKey,
  RETRIED_SUFFIX,
  splitNamespace,
  splitNodePath,
  stripTaskIds,
} from "../../src/core/address.ts";

// The expected strings are those of storage format 1.

describe("namespaces", () => {
  test("formats each level as label:taskId, followed by a nonzero ordinal", () => {
    const outer = appendNamespaceLevel("", "outer", "id1");
    expect(appendOrdinal(outer, 0)).toBe("outer:id1");
    expect(appendNamespaceLevel(appendOrdinal(outer, 2), "inner", "id2")).toBe(
      "outer:id1|2|inner:id2",
    );
    expect(appendNamespaceLevel("outer", "inner")).toBe("outer|inner");
  });

  test.each([
    ["", []],
    ["a:id", [{ label: "a", taskId: "id", ordinal: 0 }]],
    ["a:id|12", [{ label: "a", taskId: "id", ordinal: 12 }]],
    [
      "a|1|b",
      [
        { label: "a", ordinal: 1 },
        { label: "b", ordinal: 0 },
      ],
    ],
    ["7", [{ label: "7", ordinal: 0 }]],
    [
      "a:x|7:y",
      [
        { label: "a", taskId: "x", ordinal: 0 },
        { label: "7", taskId: "y", ordinal: 0 },
      ],
    ],
    [
      "a|2nd",
      [
        { label: "a", ordinal: 0 },
        { label: "2nd", ordinal: 0 },
      ],
    ],
  ])("parses %j", (namespace, expectedLevels) => {
    expect(parseNamespace(namespace)).toEqual(expectedLevels);
  });

  test("round-trips any levels whose labels are valid node names", () => {
    const label = fc
      .string({ minLength: 1, unit: "binary" })
      .filter((name) => !hasNamespaceSeparator(name));
    const level = fc.record({ label, taskId: fc.uuid(), ordinal: fc.nat(20) });
    const property = fc.property(fc.array(level), (levels) => {
      const namespace = levels.reduce(
        (parent, { label, taskId, ordinal }) =>
          appendOrdinal(appendNamespaceLevel(parent, label, taskId), ordinal),
        "",
      );
      expect(parseNamespace(namespace)).toEqual(levels);
      expect(joinNamespace(splitNamespace(namespace))).toBe(namespace);
    });
    fc.assert(property, { seed: 1 });
  });

  test("splits into segments, with an ordinal as a separate segment", () => {
    expect(splitNamespace("")).toEqual([]);
    expect(splitNamespace("a:x|1|b:y")).toEqual(["a:x", "1", "b:y"]);
  });

  test("detects and strips task ids", () => {
    expect(["", "a|1", "a|b:y"].map(hasTaskId)).toEqual([false, false, true]);
    expect(stripTaskIds("a:x|1|b:y")).toBe("a|1|b");
  });
});

describe("node paths", () => {
  test("joins and splits names, with an empty path for the root graph", () => {
    expect(joinNodePath("", "node")).toBe("node");
    expect(joinNodePath("outer:inner", "node")).toBe("outer:inner:node");
    expect(splitNodePath("outer:node")).toEqual(["outer", "node"]);
    expect(splitNodePath("")).toEqual([]);
  });

  test("omits the task ids and ordinals of a namespace", () => {
    expect(namespaceToNodePath("outer:x|1|inner:y")).toBe("outer:inner");
    expect(namespaceToNodePath("")).toBe("");
  });

  test.each([
    ["a:b:c", "a", "b:c"],
    ["a:b", "a:b", ""],
    ["a:b", "", "a:b"],
    ["ab:c", "a", undefined],
    ["a", "a:b", undefined],
  ])("%j relative to %j is %j", (path, ancestor, expectedPath) => {
    expect(getRelativeNodePath(path, ancestor)).toBe(expectedPath);
  });
});

describe("call paths and record keys", () => {
  test("formats nested calls and routers", () => {
    const outerPath = appendCallPath("", formatCallLabel("charge"), 0);
    const innerPath = appendCallPath(outerPath, formatCallLabel("tool", "call_1"), 3);
    expect(formatRecordKey(2)).toBe("2");
    expect(formatRecordKey(2, innerPath)).toBe("2/charge:0/tool:call_1:3");
    expect([0, 1].map(formatRouterPath)).toEqual(["?router", "?router1"]);
  });

  test("escapes every separator in a call's name and key", () => {
    expect(formatCallLabel("%/:", "|#?")).toBe("%25%2f%3a:%7c%23%3f");
  });

  test.each([
    ["0", { taskIndex: 0, callPath: "" }],
    ["12/charge:0", { taskIndex: 12, callPath: "/charge:0" }],
    ["3/retried", { taskIndex: 3, callPath: RETRIED_SUFFIX }],
    ["3/inline", { taskIndex: 3, callPath: INLINE_SUFFIX }],
    ["3?router/check:0", { taskIndex: 3, callPath: "?router/check:0" }],
  ])("parses the record key %j", (key, expectedKey) => {
    expect(parseRecordKey(key)).toEqual(expectedKey);
  });

  test("assigns the edit record to no task", () => {
    expect(EDIT_RECORD_KEY).toBe("edit");
    expect(parseRecordKey(EDIT_RECORD_KEY)).toBeUndefined();
  });
});

describe("stable keys and interrupt paths", () => {
  test("a stable key contains the step, the task index and the node", () => {
    expect(formatStableKey(3, 0, "review")).toBe("3:0:review");
    expect(getStableKeyNode("3:0:review")).toBe("review");
  });

  test("an interrupt path has the path of each enclosing caller as a prefix", () => {
    const taskPath = appendSubgraphTask("/load:0", 1, "3:0:review");
    const interruptPath = formatInterruptPath(appendCallPath(taskPath, "ask", 0), 2);
    expect(interruptPath).toBe("/load:0|1|3:0:review/ask:0#2");
    expect(listEnclosingPaths(interruptPath)).toEqual([
      "",
      "/load:0",
      "/load:0|1",
      "/load:0|1|3:0:review",
      "/load:0|1|3:0:review/ask:0",
    ]);
  });
});
