/** Finds the graphs among a module's exports. */
import { basename, extname } from "node:path";
import { describeType, quote, suggestName } from "../../core/errors/format.ts";
import { isObject } from "../../core/values/plain-object.ts";
import { CompiledStateGraph } from "../../graph/compiled-state-graph.ts";
import { StateGraph } from "../../graph/state-graph.ts";
import { UsageError } from "../errors.ts";
import { formatFilePath } from "../terminal/text.ts";
import type { ExportReference } from "./config.ts";
import type { ModuleExports } from "./loader.ts";

export type Graph = CompiledStateGraph<Record<string, unknown>, unknown, string>;
export type GraphsByName = Record<string, Graph>;

/** Returns the graph that `exportName` names, or every graph. A default export is named for `file`. */
export async function findExportedGraphs(
  moduleExports: ModuleExports,
  { file, exportName }: ExportReference,
): Promise<GraphsByName> {
  const defaultName = basename(file, extname(file));
  const exportsByName = new Map(Object.entries(moduleExports));
  // After `module.exports = graph`, the exports object is itself the graph.
  const defaultGraph = getCompiledGraph(moduleExports.default) ?? getCompiledGraph(moduleExports);
  if (defaultGraph && exportName === undefined) return { [defaultName]: defaultGraph };
  if (defaultGraph) exportsByName.set("default", defaultGraph);

  const names = exportName === undefined ? findGraphExportNames(exportsByName) : [exportName];
  if (names.length === 0) {
    const fix = "Add: export const graph = builder.compile()";
    throw new UsageError(`${formatFilePath(file)} exports no graph. ${fix}`);
  }
  const graphs: GraphsByName = {};
  for (const name of names) {
    if (!exportsByName.has(name)) {
      const hint = suggestName(name, exportsByName.keys(), "exports");
      throw new UsageError(`${formatFilePath(file)} has no export ${quote(name)}. ${hint}`);
    }
    const label = `Export ${quote(name)} of ${formatFilePath(file)}`;
    graphs[name === "default" ? defaultName : name] = await resolveGraph(
      exportsByName.get(name),
      label,
    );
  }
  return graphs;
}

/** A function may have side effects, so it is a candidate only if named `graph` or `default`. */
function findGraphExportNames(exportsByName: ReadonlyMap<string, unknown>): string[] {
  const names = [...exportsByName.keys()];
  const candidatesByPriority = [
    names.filter((name) => getCompiledGraph(exportsByName.get(name))),
    names.filter((name) => exportsByName.get(name) instanceof StateGraph),
    ["graph", "default"].filter((name) => exportsByName.has(name)).slice(0, 1),
  ];
  return candidatesByPriority.find((candidates) => candidates.length > 0) ?? [];
}

/** Returns `value` if it is a compiled graph, or its graph if it is an agent from `langchain`. */
function getCompiledGraph(value: unknown): Graph | undefined {
  if (value instanceof CompiledStateGraph) return value as Graph;
  const { graph, invoke } = (isObject(value) ? value : {}) as ModuleExports;
  return invoke && graph instanceof CompiledStateGraph ? (graph as Graph) : undefined;
}

/** Calls, awaits and compiles `exportValue` as necessary. `label` names it in error messages. */
async function resolveGraph(exportValue: unknown, label: string): Promise<Graph> {
  const isFactory = typeof exportValue === "function";
  const value = await (isFactory ? exportValue({ configurable: {} }) : exportValue);
  const graph = getCompiledGraph(value instanceof StateGraph ? value.compile() : value);
  if (graph) return graph;
  const verb = isFactory ? "returns" : "is";
  if (isObject(value) && "invoke" in value && "builder" in value) {
    throw new UsageError(
      `${label} ${verb} a graph from another copy of Edgewise, or from LangGraph. ` +
        "`npm ls edgewise` lists the copies; keep one.",
    );
  }
  throw new UsageError(`${label} ${verb} ${describeType(value)}, not a graph.`);
}
