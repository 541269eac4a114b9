import { hash } from "node:crypto";
import { quote, suggestName } from "../core/errors/format.ts";
import { GraphValueError } from "../core/errors/graph-errors.ts";
import { CompiledStateGraph } from "../graph/compiled-state-graph.ts";
import { InMemoryStore } from "../persistence/backends/memory/in-memory-store.ts";
import type { Checkpointer } from "../persistence/checkpointer.ts";
import type { IndexConfig } from "../persistence/store/vector-index.ts";
import type { BaseStore } from "../runtime/base-store.ts";
import type { CheckpointProvider } from "../runtime/persistence-port.ts";
import { ApiError } from "./api-error.ts";
import type { Assistant } from "./tables/assistant-table.ts";

/** A compiled graph with any state type. */
// biome-ignore lint/suspicious/noExplicitAny: one server holds graphs of many types.
export type Graph = CompiledStateGraph<any, any, any, any, any, any>;

/** A diagnostic from a failed reload of the graphs. */
export interface LoadFault {
  readonly message: string;
  readonly code?: string | undefined;
  readonly node?: string | undefined;
  readonly target?: string | undefined;
  /** A source location, such as `graph.ts:12:3`. */
  readonly location?: string | undefined;
  readonly stack?: string | undefined;
}

const PROCESS_START_TIME = new Date().toISOString();

/** The served graphs by name, each with a read-only default assistant. */
export class GraphRegistry {
  /** Incremented each time the graphs or the faults are replaced. */
  revision = 0;
  faults: readonly LoadFault[] = [];
  defaultAssistants: readonly Assistant[] = [];
  /** The store of the `/store` routes, and of each graph that has no persistent store. */
  readonly store: BaseStore;
  readonly #checkpointer: Checkpointer;
  readonly #overridesGraphStores: boolean;
  #graphs = new Map<string, Graph>();

  constructor(checkpointer: Checkpointer, store: BaseStore, overridesGraphStores: boolean) {
    this.#checkpointer = checkpointer;
    this.store = store;
    this.#overridesGraphStores = overridesGraphStores;
  }

  get names(): string[] {
    return [...this.#graphs.keys()];
  }

  replace(graphs: Readonly<Record<string, Graph>>): void {
    const entries = Object.entries(graphs).map(([name, graph]) => {
      if (!(graph instanceof CompiledStateGraph)) {
        throw new GraphValueError(
          "NOT_A_GRAPH",
          `${quote(name)} is not a compiled graph, so it cannot be served. Call compile() on it.`,
        );
      }
      const store = (!this.#overridesGraphStores && getPersistentStore(graph)) || this.store;
      return [name, bindStorage(graph, this.#checkpointer, store)] as const;
    });
    this.#graphs = new Map(entries);
    this.defaultAssistants = this.names.map(createDefaultAssistant);
    this.setFaults([]);
  }

  setFaults(faults: readonly LoadFault[]): void {
    this.faults = faults;
    this.revision++;
  }

  find(name: string): Graph | undefined {
    return this.#graphs.get(name);
  }

  /** Like `find`, but throws a 404 that suggests a served name. */
  get(name: string): Graph {
    const graph = this.#graphs.get(name);
    if (graph) return graph;
    const hint = suggestName(name, this.names, "graphs");
    throw new ApiError(404, "NOT_FOUND", `There is no graph or assistant ${quote(name)}. ${hint}`);
  }

  /** Returns the name of a thread's graph. A thread without one uses the only served graph. */
  resolveName({ graph_id }: { readonly graph_id: string | null }): string | undefined {
    return graph_id ?? (this.#graphs.size === 1 ? this.names[0] : undefined);
  }

  findDefaultAssistant(idOrGraphName: string): Assistant | undefined {
    return this.defaultAssistants.find(
      ({ assistant_id, graph_id }) => idOrGraphName === assistant_id || idOrGraphName === graph_id,
    );
  }
}

/** An `InMemoryStore` does not count: it is lost on restart, and is not shared between workers. */
function getPersistentStore(graph: Graph): BaseStore | undefined {
  const store = getConfiguredStore(graph);
  return store instanceof InMemoryStore ? undefined : store;
}

function getConfiguredStore({ defaults, store }: Graph): BaseStore | undefined {
  return defaults?.store ?? store;
}

/** Returns the first persistent store in `graphs`, and the first index of an in-memory store. */
export function findGraphStores(graphs: Readonly<Record<string, Graph>>): {
  persistentStore: BaseStore | undefined;
  index: IndexConfig | undefined;
} {
  const compiledGraphs = Object.values(graphs).filter(
    (graph) => graph instanceof CompiledStateGraph,
  );
  return {
    persistentStore: compiledGraphs.map(getPersistentStore).find(Boolean),
    index: compiledGraphs
      .map(getConfiguredStore)
      .map((store) => (store instanceof InMemoryStore ? store.indexConfig : undefined))
      .find(Boolean),
  };
}

/** Returns a copy of `graph` that uses `checkpointer` and `store`. */
export function bindStorage(
  graph: Graph,
  checkpointer: CheckpointProvider,
  store: BaseStore,
): Graph {
  // A store from an earlier `withConfig` would take precedence over the `store` property.
  const copy = graph.withConfig({ store });
  copy.checkpointer = checkpointer as Checkpointer;
  copy.store = store;
  return copy;
}

function createDefaultAssistant(name: string): Assistant {
  // The id must be the same in every process, and clients expect a UUID.
  const digest = hash("sha256", name);
  return {
    assistant_id: digest.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5"),
    graph_id: name,
    name,
    description: null,
    config: {},
    context: {},
    metadata: { created_by: "system" },
    version: 1,
    created_at: PROCESS_START_TIME,
    updated_at: PROCESS_START_TIME,
  };
}
