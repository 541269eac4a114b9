/**
 * Produces the events of LangGraph's thread protocol (`@langchain/protocol`) from a run. The caller
 * adds ids and transport. It also emits the root run's lifecycle, since it may retry that run.
 */

import { appendNamespaceLevel } from "../../core/address.ts";
import { isGraphBubbleUp, isParentCommand } from "../../core/errors/control-flow.ts";
import { getErrorMessage } from "../../core/errors/format.ts";
import type {
  Interceptor,
  InvocationView,
  Observer,
  RunView,
  TaskOutcome,
  TaskView,
} from "../../runtime/hooks.ts";
import type { StreamMode } from "../../runtime/run-options.ts";
import type { Interrupt } from "../../runtime/state-snapshot.ts";
import { ChunkObserver } from "../../runtime/stream/chunk-observer.ts";
import { isJsonObject, type JsonObject, stringifyWireJson } from "../json.ts";
import { MESSAGE_END, MessageEventEncoder, type MessageLike } from "./message-events.ts";

export interface ProtocolEvent {
  readonly method: string;
  readonly namespace: readonly string[];
  readonly node?: string | undefined;
  /** Can reference the engine's own values, so it must not be mutated. */
  readonly data: unknown;
}

type EmitEvent = (event: ProtocolEvent) => void;

/** Returns observers that emit lifecycle, checkpoint and input events, and the events of `modes`. */
export function createProtocolObservers(modes: readonly StreamMode[], emit: EmitEvent): Observer[] {
  const chunkModes = modes.filter((mode) => ["values", "updates", "tasks"].includes(mode));
  const chunkObserver = new ChunkObserver(
    { modes: chunkModes, subgraphs: true },
    ({ path: namespace, config }, mode, payload) => {
      const data = payload as JsonObject;
      if ("__interrupt__" in data) return;
      // Clients identify a subagent by the `lc_agent_name` in the metadata of its tasks.
      if (mode === "tasks" && "input" in data) data.metadata = config.metadata ?? {};
      if (mode !== "updates") return emit({ method: mode, namespace, data });
      for (const [node, values] of Object.entries(data)) {
        if (node !== "__metadata__")
          emit({ method: mode, namespace, node, data: { node, values: values ?? {} } });
      }
    },
  );
  return [new ProtocolObserver(modes, emit), chunkObserver];
}

class ProtocolObserver implements Observer {
  readonly interceptor: Interceptor = {
    wrapRun: (run, _input, next) =>
      run.parent ? this.#wrapSubgraph(run, run.parent, next) : next(),
  };
  readonly #modes: readonly StreamMode[];
  readonly #emit: EmitEvent;
  /** The unfinished messages, by task and message id. Each ends with its task at the latest. */
  readonly #openMessages = new Map<TaskView, Map<unknown, MessageEventEncoder>>();

  constructor(modes: readonly StreamMode[], emit: EmitEvent) {
    this.#modes = modes;
    this.#emit = emit;
  }

  stepEnded(run: RunView): void {
    this.#emitCheckpoint(run);
  }

  resumed(run: RunView): void {
    this.#emitCheckpoint(run);
  }

  paused({ parent }: RunView, interrupts: readonly Interrupt[]): void {
    if (parent) return;
    for (const { id, value, response_schema } of interrupts) {
      const data = { interrupt_id: id, payload: value, response_schema };
      this.#emit({ method: "input.requested", namespace: [], data });
    }
  }

  isSubscribed(_invocation: InvocationView, mode: StreamMode): boolean {
    return this.#modes.includes(mode);
  }

  emitted(invocation: InvocationView, mode: StreamMode, payload: unknown): void {
    if (mode === MESSAGE_END) this.#finishMessage(invocation.task, payload as MessageLike);
    if (!this.#modes.includes(mode)) return;
    if (mode === "messages") this.#addChunk(invocation, (payload as [MessageLike])[0]);
    else if (mode === "tools")
      this.#emit({
        method: mode,
        ...getEventSource(invocation),
        data: toToolEvent(payload as JsonObject),
      });
    else if (mode === "custom") {
      const isNamed =
        isJsonObject(payload) && typeof payload.name === "string" && "payload" in payload;
      const data = isNamed ? payload : { payload };
      this.#emit({ method: mode, namespace: invocation.task.run.path, data });
    }
  }

  taskEnded(task: TaskView, outcome: TaskOutcome): void {
    for (const encoder of this.#openMessages.get(task)?.values() ?? []) {
      if (outcome.status === "failed") encoder.fail(getErrorMessage(outcome.error));
      else encoder.finish();
    }
    this.#openMessages.delete(task);
  }

  /** Must precede the `values` event, because clients pair a checkpoint with the next state. */
  #emitCheckpoint({ path, checkpoint }: RunView): void {
    if (checkpoint === undefined) return;
    const { id, parentId, step, source } = checkpoint;
    const data = { id, parent_id: parentId, step, source };
    this.#emit({ method: "checkpoints", namespace: path, data });
  }

  async #wrapSubgraph(
    run: RunView,
    caller: InvocationView,
    next: () => Promise<unknown>,
  ): Promise<unknown> {
    const graph_name = caller.task.node;
    const emitLifecycle = (event: string, error?: string): void =>
      this.#emit({ method: "lifecycle", namespace: run.path, data: { event, graph_name, error } });
    emitLifecycle("started");
    try {
      const result = await next();
      emitLifecycle("completed");
      return result;
    } catch (error) {
      if (isGraphBubbleUp(error))
        emitLifecycle(isParentCommand(error) ? "completed" : "interrupted");
      else emitLifecycle("failed", getErrorMessage(error));
      throw error;
    }
  }

  #finishMessage(task: TaskView, message: MessageLike): void {
    const encoders = this.#openMessages.get(task);
    encoders?.get(message.id)?.finish(message.response_metadata);
    encoders?.delete(message.id);
  }

  #addChunk(invocation: InvocationView, chunk: MessageLike): void {
    // Tool results are sent on the `tools` channel.
    if ((chunk.type ?? chunk.role) === "tool") return;
    const encoders = this.#openMessages.getOrInsertComputed(invocation.task, () => new Map());
    const encoder = encoders.getOrInsertComputed(chunk.id, () => {
      const source = getEventSource(invocation);
      // Clients separate the concurrent messages of one node by `run_id`.
      return new MessageEventEncoder(chunk, (data) =>
        this.#emit({ method: "messages", ...source, data: { ...data, run_id: chunk.id } }),
      );
    });
    encoder.addChunk(chunk);
  }
}

function getEventSource({ task, id }: InvocationView): Pick<ProtocolEvent, "namespace" | "node"> {
  return {
    namespace: [...task.run.path, appendNamespaceLevel("", task.node, id)],
    node: task.node,
  };
}

function toToolEvent(chunk: JsonObject): JsonObject {
  const { event, toolCallId, name, input, data, output, error } = chunk;
  const tool_call_id = toolCallId ?? name;
  switch (event) {
    case "on_tool_start":
      return { event: "tool-started", tool_call_id, tool_name: name, input };
    case "on_tool_end":
      return { event: "tool-finished", tool_call_id, output };
    case "on_tool_error":
      return { event: "tool-error", tool_call_id, message: getErrorMessage(error) };
    default: {
      const delta = typeof data === "string" ? data : stringifyWireJson(data);
      return { event: "tool-output-delta", tool_call_id, delta };
    }
  }
}
