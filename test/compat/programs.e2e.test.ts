import { describe, expect, test } from "vitest";
import { compileProgram, REGISTER_FLAGS, runNode } from "./program-runner.ts";

const programPath = await compileProgram("all-suites");
const [langGraph, edgewise] = await Promise.all([
  runNode(programPath),
  runNode(...REGISTER_FLAGS, programPath),
]);
const { differences, ...sharedSuites } = langGraph;

describe.each(Object.keys(sharedSuites))("%s behaves the same on both libraries", (suite) => {
  test.each(Object.entries(sharedSuites[suite]))("%s", (name, expected) => {
    expect(expected.failure, "on LangGraph").toBeUndefined();
    expect(edgewise[suite][name].failure, "on Edgewise").toBeUndefined();
    expect(edgewise[suite][name]).toEqual(expected);
  });
});

describe("documented differences", () => {
  test.each([
    ["the result preserves the identity of an input object", "identity", true, false],
    ["a value contains itself", "cycle", "accepted", "VALUE_TOO_DEEP"],
    ["a function is saved", "savedFunction", "accepted", "UNSTORABLE_VALUE"],
    [
      "parallel calls of a subgraph with checkpointer: true",
      "parallelSharedSubgraph",
      "accepted",
      "SUBGRAPH_IN_USE",
    ],
    ["an unknown checkpoint_id", "unknownCheckpoint", "accepted", "UNKNOWN_CHECKPOINT"],
    ["a node edits its own thread", "ownThread", "accepted", "OWN_THREAD"],
    ["updateState after parallel nodes", "parallelUpdate", "InvalidUpdateError", "accepted"],
    ["an unknown stream mode", "unknownMode", "accepted", "INVALID_CONFIG"],
    ["a call's breakpoint names no node", "unknownBreakpoint", "accepted", "INVALID_CONFIG"],
    ["an unknown option of a ToolNode", "unknownOption", "accepted", "UNSUPPORTED_OPTION"],
    ["the router of a cached node", "router", "left", "end"],
    ["two graphs share a cache and a node's name", "sameNodeName", "first", "second"],
    ["a cached node reads the context", "cachedContext", ["ann", "ann"], ["ann", "bob"]],
    ["cached nodes are closures", "cachedClosure", ["acme", "acme"], ["acme", "globex"]],
    ["a cached node interrupts", "cachedResumeValue", "yes", "Approve?"],
    ["cached inputs differ only inside a Set", "sets", 1, 2],
    [
      "a cached task's chunk",
      "cachedTask",
      { slow: 1, __metadata__: { cached: true } },
      { slow: 1 },
    ],
    ["checkpoints of an entrypoint's call", "history", 2, 3],
    ["v3's subgraphs, when a plain node calls a model", "subgraphs", ["agent"], []],
    ["a model's message under v3", "content", [{ type: "text", text: "Hi." }], "Hi."],
    ["tool results streamed for a handoff", "handoff", 0, 1],
    ["a tool throws", "toolError", "Error: No.\n Please fix your mistakes.", "Error: No."],
    [
      "the checkpoint keys in a node's config",
      "namespace",
      [true, true, true],
      [false, true, false],
    ],
    ["the exported writer()", "writer", [], ["hi"]],
  ])("%s", (_title, name, langGraphResult, edgewiseResult) => {
    expect(differences[name].result, "on LangGraph").toEqual(langGraphResult);
    expect(edgewise.differences[name].result, "on Edgewise").toEqual(edgewiseResult);
  });
});
