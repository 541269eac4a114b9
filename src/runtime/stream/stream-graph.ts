import { cloneMutable, toImmutable, toReadonlyView } from "../../core/values/immutable.ts";
import type { ExecutableGraph } from "../executable-graph.ts";
import type { RunConfig } from "../run-config.ts";
import { mergeConfig } from "../run-config.ts";
import type { StreamMode } from "../run-options.ts";
import { createRun, startRun } from "../start-run.ts";
import { findInvocation } from "../task/node-api.ts";
import { validateChoice } from "../validate-config.ts";
import { ChunkObserver } from "./chunk-observer.ts";
import { ChunkQueue } from "./chunk-queue.ts";
import { GraphStream } from "./graph-stream.ts";

const STREAM_MODES: readonly StreamMode[] = [
  "values",
  "updates",
  "custom",
  "tasks",
  "debug",
  "checkpoints",
  "messages",
  "tools",
];

/** Starts a run of `graph`, and returns the stream of its chunks. */
export function streamGraph(
  graph: ExecutableGraph,
  input: unknown,
  config: RunConfig | undefined,
): GraphStream<unknown> {
  const isNested = findInvocation(config)?.isActive;
  const streamMode =
    config?.streamMode ?? graph.defaults?.streamMode ?? (isNested ? "values" : "updates");
  const subgraphs = config?.subgraphs ?? graph.defaults?.subgraphs;
  const includesMode = typeof streamMode !== "string";
  const modes = [streamMode].flat();
  for (const mode of modes) validateChoice("streamMode", mode, STREAM_MODES);

  const queue = new ChunkQueue<unknown>();
  const copyValue = graph.plan.strict ? toReadonlyView : cloneMutable;
  const observer = new ChunkObserver({ modes, subgraphs, copyValue }, (run, mode, rawPayload) => {
    // The node may mutate a custom chunk before the reader receives it.
    const payload = mode === "custom" ? cloneMutable(toImmutable(rawPayload)) : rawPayload;
    if (subgraphs) queue.push(includesMode ? [run.path, mode, payload] : [run.path, payload]);
    else queue.push(includesMode ? [mode, payload] : payload);
  });

  const run = createRun(graph, mergeConfig(config, { observers: [observer] }));
  run.consumer = queue;
  const completion = startRun(run, input).then(
    () => queue.end(),
    (error: unknown) => queue.end({ error }),
  );
  return new GraphStream({
    next: () => queue.next(),
    cancel: (reason) => {
      queue.discard();
      run.stop(reason ?? new DOMException("The stream was cancelled.", "AbortError"));
      return completion;
    },
  });
}
