import * as fc from "fast-check";

/** Deliberately unsorted, because writes are applied in the code-point order of node names. */
export const NODE_NAMES = ["m", "c", "x", "a", "Q", "k", "b2", "b10"];

/** Returns an arbitrary that is true for one in `denominator` values, and shrinks to false. */
const createBiasedBoolean = (denominator) =>
  fc.nat(denominator - 1).map((value) => value === denominator - 1);

function createBlueprintArbitrary(maxNodeCount, maxDepth) {
  const subgraph =
    maxDepth > 0 &&
    fc.record({
      usage: fc.constantFrom("node", "call"),
      blueprint: createBlueprintArbitrary(3, maxDepth - 1),
    });
  const node = fc.record({
    /** How the node routes to its targets. "both" is a static edge plus a router. */
    routing: fc.constantFrom("edges", "edges", "map", "list", "goto", "send", "gotoSend", "both"),
    /** Selects a predecessor among the earlier nodes, so that START reaches every node. */
    predecessor: fc.nat(20),
    extraTargets: fc.array(fc.nat(20), { maxLength: 2 }),
    /** Seeds the node's routing decisions. */
    seed: fc.nat(1000),
    writes: fc.constantFrom("log", "log", "log", "all", "nothing"),
    hasInterrupt: createBiasedBoolean(3),
    isDeferred: createBiasedBoolean(5),
    /** Whether the node is also the target of a list join of two earlier nodes. */
    hasListJoin: createBiasedBoolean(4),
    /** The graph that the node is or invokes. With `goto` routing, it returns a parent Command. */
    subgraph: subgraph
      ? fc.oneof({ arbitrary: fc.constant(null), weight: 3 }, subgraph)
      : fc.constant(null),
  });
  return fc.array(node, { minLength: 1, maxLength: maxNodeCount, size: "max" });
}

/** Generates graphs as plain data, which `buildRandomGraph` builds on either library. */
export const blueprintArbitrary = createBlueprintArbitrary(NODE_NAMES.length, 2);

/** Returns fast-check options with a fixed seed. EDGEWISE_FUZZ multiplies `runCount`. */
export const createPropertyOptions = (runCount) => ({
  seed: 20270101,
  numRuns: runCount * Number(process.env.EDGEWISE_FUZZ ?? 1),
});
