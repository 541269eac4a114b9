/** The builder and the compiled graph that a program gets when it imports LangGraph. */
import { quote } from "../core/errors/format.ts";
import { GraphValueError } from "../core/errors/graph-errors.ts";
import { INTERRUPT } from "../core/plan/reserved-names.ts";
import type { Field, StateValues } from "../core/schema/field.ts";
import { isPlainObject } from "../core/values/plain-object.ts";
import type { DrawableGraph } from "../diagram/drawable-graph.ts";
import { CompiledStateGraph } from "../graph/compiled-state-graph.ts";
import { StateGraph } from "../graph/state-graph.ts";
import type { CompileOptions } from "../graph/types/graph-init.ts";
import { SSE_CONTENT_TYPE } from "../protocol/sse.ts";
import type { Interceptor } from "../runtime/hooks.ts";
import type { RunConfig } from "../runtime/run-config.ts";
import { mergeConfig } from "../runtime/run-config.ts";
import type { GraphStream } from "../runtime/stream/graph-stream.ts";
import { PREGEL_CONFIGURABLE } from "./direct-writes.ts";
import { mapPayloads, type StreamOpener, streamAsSse } from "./stream-transforms.ts";

interface LangGraphStreamConfig extends RunConfig {
  encoding?: string | undefined;
  /** The state keys to include in `values` and `updates` chunks. */
  outputKeys?: readonly string[] | undefined;
}

class NonStrictBuilder extends StateGraph {
  /** The second argument of each `addNode` call, by node name. */
  readonly actions = new Map<unknown, unknown>();

  /** The fields of every schema of the graph, by key. */
  get channels(): Record<string, Field> {
    const { state, input, output, nodes } = this.definition;
    const tables = [state, input, output, ...nodes.values().map((node) => node.input ?? [])];
    return Object.fromEntries(tables.flatMap((table) => [...table]));
  }

  override addNode(...args: unknown[]): never {
    this.actions.set(args[0], args[1]);
    return Reflect.apply(super.addNode, this, args) as never;
  }

  override compile(options?: CompileOptions): never {
    const graph = super.compile({ ...options, strict: options?.strict ?? false });
    const defaults = { configurable: PREGEL_CONFIGURABLE };
    return new NonStrictGraph({ ...graph, defaults }, this, graph.description) as never;
  }
}

class NonStrictGraph extends CompiledStateGraph {
  /** The keys of the output schema. `deepagents` passes them to `stream` as `outputKeys`. */
  get outputChannels(): string[] {
    return [...this.definition.output.keys()];
  }

  override stream(input: never, config?: LangGraphStreamConfig): Promise<never> {
    const { encoding, outputKeys, ...runConfig } = config ?? {};
    const openAllKeys: StreamOpener = (config) => super.stream(input, config as never);
    const openStream: StreamOpener = outputKeys
      ? (config) => streamKeys(this, outputKeys, openAllKeys, config)
      : openAllKeys;
    if (encoding === SSE_CONTENT_TYPE) return streamAsSse(openStream, runConfig) as Promise<never>;
    // The runtime rejects any other encoding.
    return openStream({ ...runConfig, ...(encoding && { encoding }) }) as Promise<never>;
  }

  /** Adds each node's `data`. A swarm finds an agent's handoff tools in `nodes.tools.data`. */
  override getGraph(...args: Parameters<CompiledStateGraph["getGraph"]>): DrawableGraph {
    const drawable = super.getGraph(...args);
    const { actions } = this.builder as NonStrictBuilder;
    for (const node of Object.values(drawable.nodes)) {
      Object.defineProperty(node, "data", { value: actions.get(node.id) });
    }
    return drawable;
  }
}

/** Restricts the `values` and `updates` chunks of `graph`, but not of its subgraphs, to `outputKeys`. */
async function streamKeys(
  graph: NonStrictGraph,
  outputKeys: readonly string[],
  openStream: StreamOpener,
  config: RunConfig,
): Promise<GraphStream<unknown>> {
  validateOutputKeys(graph, outputKeys);
  const keys = new Set([...outputKeys, INTERRUPT]);
  const pickKeys = (values: unknown): unknown => {
    // A node that writes several times has an array of updates.
    if (Array.isArray(values)) return values.map(pickKeys);
    if (!isPlainObject(values)) return values;
    return Object.fromEntries(Object.entries(values).filter(([key]) => keys.has(key)));
  };
  // The graph's own namespace is not empty if a node streams it.
  let ownDepth: number | undefined;
  const depthRecorder: Interceptor = {
    wrapRun(run, _input, next) {
      ownDepth ??= run.path.length;
      return next();
    },
  };
  const source = await openStream(mergeConfig(config, { interceptors: [depthRecorder] }));
  return mapPayloads(source, { ...graph.defaults, ...config }, (mode, payload, namespace) => {
    if (namespace && namespace.length !== ownDepth) return payload;
    if (mode === "values") return pickKeys(payload);
    if (mode !== "updates") return payload;
    return Object.fromEntries(
      Object.entries(payload as StateValues).map(([node, update]) => [
        node,
        graph.definition.nodes.has(node) ? pickKeys(update) : update,
      ]),
    );
  });
}

function validateOutputKeys({ plan }: NonStrictGraph, outputKeys: readonly string[]): void {
  if (!Array.isArray(outputKeys)) {
    throw new GraphValueError("INVALID_CONFIG", "outputKeys must be an array of state keys.");
  }
  const unknownKey = outputKeys.find((key) => !plan.fields.has(key));
  if (unknownKey === undefined) return;
  throw new GraphValueError(
    "INVALID_CONFIG",
    `outputKeys contains ${quote(String(unknownKey))}, which is not a state key. Remove it.`,
  );
}

/** A `StateGraph` whose `strict` option defaults to false. */
export const NonStrictStateGraph = NonStrictBuilder as unknown as typeof StateGraph;
