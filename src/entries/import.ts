/** `edgewise/import`: imports the threads and store items that LangGraph saved. */
export {
  type ImportedGraph,
  type ImportOptions,
  type ImportProblem,
  type ImportReport,
  importThreads,
} from "../compat/threads/import.ts";
