import { redirectLangGraph, wasRedirected } from "../../compat/redirect.ts";
import { quoteList } from "../../core/errors/format.ts";
import { recordCallSites } from "../../graph/call-sites.ts";
import { UsageError } from "../errors.ts";
import { stderr } from "../terminal/output.ts";
import { formatFilePath } from "../terminal/text.ts";
import {
  type GraphReference,
  type ProjectConfig,
  parseExportReference,
  readProjectConfig,
} from "./config.ts";
import { loadEnv } from "./env.ts";
import { findExportedGraphs, type Graph, type GraphsByName } from "./exported-graphs.ts";
import { type ModuleExports, ModuleLoader } from "./loader.ts";

/** The user's graphs and settings. The constructor loads the env file and installs module hooks. */
export class Project {
  config: ProjectConfig;
  readonly #fileArgument: string | undefined;
  readonly #configFiles = new Set<string>();
  readonly #loader = new ModuleLoader();
  #hasReportedRedirect = false;

  constructor(fileArgument: string | undefined) {
    this.#fileArgument = fileArgument;
    this.config = this.#loadConfig();
    recordCallSites();
    redirectLangGraph();
  }

  /** The source and configuration files that the graphs depend on, even after a failed load. */
  get files(): string[] {
    const entryFiles = this.config.graphs.map(({ file }) => file);
    return [...new Set([...this.#configFiles, ...entryFiles, ...this.#loader.files])];
  }

  /** Loads every graph, keyed by its name in langgraph.json or else by its export name. */
  async loadGraphs(): Promise<GraphsByName> {
    const graphs: GraphsByName = {};
    for (const reference of this.config.graphs)
      Object.assign(graphs, await this.loadReference(reference));
    return graphs;
  }

  /** Reads the configuration and evaluates the user's modules again. */
  async reloadGraphs(): Promise<GraphsByName> {
    this.#loader.invalidate();
    this.config = this.#loadConfig();
    return this.loadGraphs();
  }

  async loadReference(reference: GraphReference): Promise<GraphsByName> {
    const { graphName, file } = reference;
    const graphs = await findExportedGraphs(await this.#importFile(file), reference);
    return graphName === undefined ? graphs : { [graphName]: selectGraph(graphs, file) };
  }

  /** Loads the graph for a command that takes only one. Throws if the choice is ambiguous. */
  async loadSingleGraph(): Promise<Graph> {
    const { graphs: references, path } = this.config;
    if (references.length === 1) return selectGraph(await this.loadGraphs(), path);
    throw createAmbiguityError(
      path,
      references.map(({ graphName }) => `${graphName}`),
    );
  }

  /** Imports the export that `reference`, such as `"./auth.ts:auth"`, names. */
  async importExport(reference: string): Promise<unknown> {
    const { file, exportName = "default" } = parseExportReference(
      reference,
      this.config.rootDirectory,
    );
    return (await this.#importFile(file))[exportName];
  }

  async #importFile(path: string): Promise<ModuleExports> {
    try {
      return await this.#loader.importFile(path);
    } finally {
      if (wasRedirected() && !this.#hasReportedRedirect) {
        this.#hasReportedRedirect = true;
        stderr.writeLine(
          stderr.dim("Using Edgewise in place of @langchain/langgraph, with strict: false."),
        );
      }
    }
  }

  #loadConfig(): ProjectConfig {
    const config = readProjectConfig(this.#fileArgument);
    this.#configFiles.add(config.path).add(loadEnv(config.rootDirectory, config.env));
    return config;
  }
}

/** Returns the only graph, or else the one named `graph`. */
function selectGraph(graphs: GraphsByName, path: string): Graph {
  const names = Object.keys(graphs);
  const graph = graphs[names.length === 1 ? (names[0] as string) : "graph"];
  if (graph) return graph;
  throw createAmbiguityError(path, names);
}

function createAmbiguityError(path: string, graphNames: readonly string[]): UsageError {
  const displayPath = formatFilePath(path);
  return new UsageError(
    `${displayPath} has the graphs ${quoteList(graphNames)}. Specify one: ${displayPath}:${graphNames[0]}`,
  );
}
