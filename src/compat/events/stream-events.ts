/** Implements `graph.streamEvents(input, { version: "v3" })` with the server's protocol events. */
import { getErrorMessage } from "../../core/errors/format.ts";
import { INTERRUPT } from "../../core/plan/reserved-names.ts";
import { cloneMutable, toImmutable } from "../../core/values/immutable.ts";
import { CompiledStateGraph } from "../../graph/compiled-state-graph.ts";
import { extendGraphs } from "../../graph/extensions.ts";
import { createProtocolObservers } from "../../protocol/events/protocol-observer.ts";
import { SSE_CONTENT_TYPE } from "../../protocol/sse.ts";
import type { Observer } from "../../runtime/hooks.ts";
import type { RunConfig } from "../../runtime/run-config.ts";
import { mergeConfig } from "../../runtime/run-config.ts";
import type { GraphStream } from "../../runtime/stream/graph-stream.ts";
import { unwrapState } from "../entrypoint/entrypoint-graph.ts";
import { formatEventName, SKIP_CHUNK, toSseStream } from "../stream-transforms.ts";
import { GraphRunStream, type RunSource } from "./run-stream.ts";
import {
  isNativeTransformer,
  type TransformerFactory,
  TransformerPipeline,
} from "./transformer.ts";

/** The projections of a list of transformers, as one object. */
export type InferExtensions<Factories> = Factories extends readonly [
  () => { init(): infer Projection },
  ...infer Rest,
]
  ? Projection & InferExtensions<Rest>
  : unknown;

interface V3Options<Factories = readonly TransformerFactory[]> {
  version: "v3";
  transformers?: Factories | undefined;
}

declare module "../../graph/extensions.ts" {
  interface GraphExtensions<Input, Output, Config> {
    /** Starts a run, and returns its events as server-sent events. */
    streamEvents(
      input: Input,
      options: Config & V3Options & { encoding: "text/event-stream" },
    ): Promise<GraphStream<Uint8Array>>;
    /** Starts a run, and returns views of its messages, states, subgraphs and result. */
    streamEvents<const Factories extends readonly TransformerFactory[] = []>(
      input: Input,
      options: Config & V3Options<Factories>,
    ): Promise<GraphRunStream<Output, InferExtensions<Factories> & Record<string, unknown>>>;
  }
}

declare module "../../graph/types/graph-init.ts" {
  interface CompileOptions<Strict extends boolean> {
    /** Applied in each `streamEvents` v3 call, before the call's own transformers. */
    readonly transformers?: readonly TransformerFactory[] | undefined;
  }
}

const STREAM_MODES = ["values", "updates", "messages", "tools", "custom", "tasks"] as const;

type V3Config = RunConfig & V3Options & { encoding?: string };

/** Adds version 3 to the `streamEvents` method that the LangChain integration installed. */
export function installStreamEventsV3(): void {
  const streamEventsV2 = CompiledStateGraph.prototype.streamEvents;
  extendGraphs({
    streamEvents(this: CompiledStateGraph, input: unknown, config?: V3Config, ...rest: unknown[]) {
      if (config?.version === "v3") return streamEventsV3(this, input, config);
      return Reflect.apply(streamEventsV2, this, [input, config, ...rest]);
    },
  });
}

async function streamEventsV3(
  graph: CompiledStateGraph,
  input: unknown,
  { version, transformers = [], encoding, streamMode, ...config }: V3Config,
): Promise<unknown> {
  const pipeline = new TransformerPipeline();
  const nativeProjections = {};
  const extensions = {};
  const graphTransformers = (graph.options as Partial<V3Options>).transformers ?? [];
  for (const createTransformer of [...graphTransformers, ...transformers]) {
    const transformer = createTransformer();
    const target = isNativeTransformer(transformer) ? nativeProjections : extensions;
    Object.assign(target, pipeline.addTransformer(transformer));
  }
  const source = startRun(graph, input, config, pipeline);
  const run = Object.assign(new GraphRunStream(source, extensions), nativeProjections);
  if (encoding !== SSE_CONTENT_TYPE) return run;
  return toSseStream(
    run[Symbol.asyncIterator](),
    ({ method, params }) => [
      formatEventName(method, params.namespace),
      JSON.stringify(params.data),
    ],
    (reason) => run.abort(reason),
  );
}

function startRun(
  graph: CompiledStateGraph,
  input: unknown,
  callConfig: RunConfig,
  pipeline: TransformerPipeline,
): RunSource {
  const controller = new AbortController();
  const emit: TransformerPipeline["emit"] = (method, namespace, data, node) => {
    try {
      pipeline.emit(method, namespace, cloneMutable(toImmutable(data)), node);
    } catch (error) {
      // A transformer's error must abort the run, and must not be attributed to the current node.
      controller.abort(error);
    }
  };
  const emitLifecycle = (event: string, details?: object): void =>
    emit("lifecycle", [], { event, graph_name: "root", ...details });
  const interruptObserver: Observer = {
    paused(run, interrupts) {
      const isRootRun = run.config.observers?.includes(interruptObserver);
      if (isRootRun)
        source.interrupts = [...(source.interrupts ?? []), ...cloneMutable(interrupts)];
      emit("updates", [...run.path], { node: INTERRUPT, values: interrupts }, INTERRUPT);
      emit("values", [...run.path], { [INTERRUPT]: interrupts });
    },
  };
  const protocolObservers = createProtocolObservers(STREAM_MODES, (event) => {
    const { method, namespace, node } = event;
    const data = method === "values" ? unwrapState(event.data) : event.data;
    if (data !== SKIP_CHUNK && method !== "input.requested")
      emit(method, [...namespace], data, node);
  });
  const config = mergeConfig(callConfig, {
    observers: [...protocolObservers, interruptObserver],
    signal: controller.signal,
  });

  async function invokeGraph(): Promise<unknown> {
    try {
      emitLifecycle("running");
      const output = await graph.invoke(input as never, config);
      emitLifecycle("completed");
      controller.signal.throwIfAborted();
      await pipeline.close();
      return output;
    } catch (error) {
      emitLifecycle("failed", { error: getErrorMessage(error) });
      pipeline.fail(error);
      throw error;
    }
  }
  const result = Promise.resolve().then(invokeGraph);
  // Every view of the run throws the error, so the caller need not await `result`.
  result.catch(() => {});
  const source: RunSource = { pipeline, controller, signal: config.signal as AbortSignal, result };
  return source;
}
