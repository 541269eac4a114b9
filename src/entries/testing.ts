/** `edgewise/testing`: path tracing, route coverage, isolated runs and the conformance suites. */
export type { AnyGraph } from "../testing/compiled-graph.ts";
export {
  type ConformanceTest,
  checkpointerConformance,
  storeConformance,
} from "../testing/conformance/suites.ts";
export { type CoverageOptions, type RouteCoverage, routeCoverage } from "../testing/coverage.ts";
export { type CoverageData, CoverageError, type CoverageRow } from "../testing/coverage-report.ts";
export { PathRecorder, type TracedRun, traceRun } from "../testing/path-recorder.ts";
export { type Replacements, replaceNodes } from "../testing/replace-nodes.ts";
export {
  type NodeRun,
  type RouterRun,
  type RunNodeOptions,
  runNode,
  runRouter,
} from "../testing/run-isolated.ts";
