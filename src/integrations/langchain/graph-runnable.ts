import { Runnable, type RunnableConfig } from "@langchain/core/runnables";
import { extendGraphs } from "../../graph/extensions.ts";
import type { Interceptor } from "../../runtime/hooks.ts";
import type { RunConfig } from "../../runtime/run-config.ts";
import { DEFAULT_GRAPH_NAME, externalTraces, startGraphTrace } from "./callbacks.ts";
import { toChainValues } from "./trace-lifecycle.ts";

/** The members of a compiled graph that `GraphRunnable` uses. */
interface Graph {
  readonly name: string | undefined;
  readonly defaults: RunConfig | undefined;
  invoke(input: unknown, config?: RunConfig): Promise<unknown>;
  stream(input: unknown, config?: RunConfig): Promise<AsyncIterable<unknown>>;
}

/** Adapts a graph to LangChain's Runnable, so that it can delegate methods such as `pipe`. */
class GraphRunnable extends Runnable {
  override lc_namespace = ["edgewise"];
  readonly #graph: Graph;

  constructor(graph: Graph) {
    super();
    this.#graph = graph;
    this.name = graph.name ?? DEFAULT_GRAPH_NAME;
  }

  invoke(input: unknown, config?: RunnableConfig): Promise<unknown> {
    return this.#graph.invoke(input, config);
  }

  /**
   * A run can finish before its chunks are consumed, and `streamEvents` drops the chunks of a trace
   * that has ended. This method therefore ends the graph's trace itself, after the last chunk.
   */
  override async *_streamIterator(
    input: unknown,
    config: RunnableConfig & RunConfig = {},
  ): AsyncGenerator<unknown> {
    const trace = await startGraphTrace(this.getName(), input, config);
    if (!trace) return yield* await this.#graph.stream(input, config);
    const callbacks = trace.getChild();
    externalTraces.set(callbacks, trace);
    let output: unknown;
    let hasFailed = false;
    // Subgraphs finish before their parent, so the last assignment is the root graph's output.
    const outputRecorder: Interceptor = {
      async wrapRun(_run, _input, next) {
        output = await next();
        return output;
      },
    };
    const interceptors = [...(config.interceptors ?? []), outputRecorder];
    try {
      yield* await this.#graph.stream(input, { ...config, callbacks, interceptors });
    } catch (error) {
      hasFailed = true;
      await trace.handleChainError(error);
      throw error;
    } finally {
      if (!hasFailed) await trace.handleChainEnd(toChainValues(output, "output"));
    }
  }
}

const DELEGATED_METHODS = [
  "getName",
  "pipe",
  "pick",
  "assign",
  "transform",
  "asTool",
  "withRetry",
  "withFallbacks",
  "toJSON",
] as const;

/** Adds LangChain's Runnable interface to every compiled graph. */
export function installRunnableMethods(): void {
  const methods = DELEGATED_METHODS.map((name) => [
    name,
    function (this: Graph, ...args: unknown[]): unknown {
      return Reflect.apply(Runnable.prototype[name], new GraphRunnable(this), args);
    },
  ]);
  extendGraphs({
    lc_runnable: true,
    lc_serializable: false,
    lc_id: ["edgewise", "CompiledStateGraph"],
    ...Object.fromEntries(methods),
    streamEvents(this: Graph, input: unknown, options: RunConfig = {}, filter?: unknown): unknown {
      // LangChain's default `recursionLimit` would otherwise override one set by `withConfig`.
      const recursionLimit = options.recursionLimit ?? this.defaults?.recursionLimit;
      const args = [input, { ...options, recursionLimit }, filter];
      return Reflect.apply(Runnable.prototype.streamEvents, new GraphRunnable(this), args);
    },
  });
}
