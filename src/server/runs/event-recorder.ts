import {
  createProtocolObservers,
  type ProtocolEvent,
} from "../../protocol/events/protocol-observer.ts";
import { type JsonObject, stringifyWireJson } from "../../protocol/json.ts";
import type { WireStreamMode } from "../../protocol/requests/run-requests.ts";
import { toWireState } from "../../protocol/state.ts";
import type { Checkpoint } from "../../runtime/checkpoint.ts";
import type { Observer, RunView, TaskView } from "../../runtime/hooks.ts";
import type { StreamMode } from "../../runtime/run-options.ts";
import type { Interrupt, StateSnapshot } from "../../runtime/state-snapshot.ts";
import { ChunkObserver } from "../../runtime/stream/chunk-observer.ts";
import { getFirstEventId, type RunEvent } from "../events/run-event.ts";
import type { Services } from "../services.ts";
import type { QueuedRun } from "../tables/run-queue.ts";
import { RouteCounts } from "./route-counts.ts";
import { getResumedInterruptIds, type RunRequest } from "./run-request.ts";

/** For a run without `stream_mode`. `checkpoints` and `debug` are omitted: they repeat the state. */
const DEFAULT_MODES: readonly WireStreamMode[] = [
  "values",
  "updates",
  "messages-tuple",
  "custom",
  "tasks",
  "tools",
  "steps",
  "progress",
];

const ENGINE_MODES: Readonly<Partial<Record<WireStreamMode, StreamMode>>> = {
  values: "values",
  updates: "updates",
  messages: "messages",
  "messages-tuple": "messages",
  custom: "custom",
  tasks: "tasks",
  tools: "tools",
  debug: "debug",
};

/** These events are identical in run streams and in the thread protocol, so they are stored once. */
const SHARED_EVENTS = new Set(["values", "tasks"]);

/** An `entrypoint` unwraps its graph's chunks to plain values. A symbol means "omit this chunk". */
type ChunkMapper = (mode: string, payload: unknown) => unknown;

/** Appends one attempt's events to the event log, and tracks the attempt's progress. */
export class EventRecorder implements Observer {
  readonly observers: readonly Observer[];
  readonly routeCounts: RouteCounts;
  /** The root graph's latest checkpoint. */
  checkpointId: string | undefined;
  /** The root graph's latest saved state, which excludes untracked keys. */
  values: unknown;
  hasPaused = false;
  readonly #services: Services;
  readonly #run: QueuedRun;
  readonly #request: RunRequest;
  readonly #modes: readonly WireStreamMode[];
  readonly #mapChunk: ChunkMapper;
  #nextEventId: number;
  #isStopped = false;

  constructor(services: Services, run: QueuedRun, request: RunRequest) {
    this.#services = services;
    this.#run = run;
    this.#request = request;
    this.routeCounts = new RouteCounts(run.routes);
    const graph = services.graphs.find(run.graph_id) as { viewOfChunk?: ChunkMapper } | undefined;
    this.#mapChunk = graph?.viewOfChunk ?? ((_mode, payload) => payload);
    this.#nextEventId = getFirstEventId(run.epoch);
    this.#modes = request.stream_mode ?? DEFAULT_MODES;

    const engineModes = this.#modes.flatMap((mode) => ENGINE_MODES[mode] ?? []);
    const observers = createProtocolObservers(engineModes, (event) =>
      this.#addProtocolEvent(event),
    );
    const runOnlyModes = engineModes.filter((mode) => !SHARED_EVENTS.has(mode));
    if (runOnlyModes.length > 0) {
      observers.push(
        new ChunkObserver({ modes: runOnlyModes, subgraphs: true }, ({ path }, mode, chunk) =>
          this.#addEvent("run", mode, path, this.#toWireChunk(mode, chunk)),
        ),
      );
    }
    this.observers = [...observers, this];
  }

  start(): void {
    const { id, thread_id, graph_id, attempts } = this.#run;
    this.#addEvent("run", "metadata", [], { run_id: id, thread_id, attempt: attempts });
    this.#addEvent("thread", "lifecycle", [], { event: "running", graph_name: graph_id });
    const interrupt_ids = getResumedInterruptIds(this.#request.command);
    if (interrupt_ids.length > 0) this.#addEvent("thread", "input.answered", [], { interrupt_ids });
  }

  /** Returns the last event's id. Later events, from a node that ignores its signal, are dropped. */
  stop(): number {
    this.#isStopped = true;
    return this.#nextEventId - 1;
  }

  /** Adds an event of `streamEvents`, in which a tool's error is a string that includes its stack. */
  addLangChainEvent(event: { readonly data: { readonly error?: unknown } }): void {
    const { error } = event.data;
    const shouldRedact = typeof error === "string" && !this.#services.includeStacks;
    const data = shouldRedact
      ? { ...event.data, error: error.replace(/\n {4}at .*/g, "") }
      : event.data;
    this.#addEvent("run", "events", [], { ...event, data });
  }

  checkpointed(run: RunView, getSnapshot: () => StateSnapshot, checkpoint: Checkpoint): void {
    const { id, parentId, step, source, tasks, routes } = checkpoint;
    if (!run.parent) this.checkpointId = id;
    if (this.#modes.includes("steps")) {
      const next = tasks.map(({ node }) => node);
      const payload = { checkpoint_id: id, parent_id: parentId, step, source, next, routes };
      this.#addEvent("run", "steps", run.path, payload);
    }
    if (this.#modes.includes("checkpoints"))
      this.#addEvent("run", "checkpoints", run.path, this.#toCheckpointPayload(getSnapshot()));
  }

  taskStarted(task: TaskView): void {
    this.#addProgressEvent(task, true);
  }

  taskEnded(task: TaskView): void {
    this.#addProgressEvent(task, false);
  }

  stepEnded(run: RunView): void {
    this.routeCounts.addStep(run);
    if (!run.parent) this.values = run.checkpoint?.values;
  }

  paused({ parent, path }: RunView, interrupts: readonly Interrupt[]): void {
    if (!parent) this.hasPaused = true;
    if (this.#modes.includes("values"))
      this.#addEvent("run", "values", path, { __interrupt__: interrupts });
  }

  /** A `debug` chunk can contain a snapshot, whose task errors have stacks that must be redacted. */
  #toWireChunk(mode: StreamMode, chunk: unknown): unknown {
    const debugChunk = chunk as { type: string; payload: StateSnapshot };
    if (mode !== "debug" || debugChunk.type !== "checkpoint") return this.#mapChunk(mode, chunk);
    return { ...debugChunk, payload: this.#toCheckpointPayload(debugChunk.payload) };
  }

  #toCheckpointPayload(snapshot: StateSnapshot): JsonObject {
    const state = toWireState(snapshot, { includeStacks: this.#services.includeStacks });
    return { ...state, config: snapshot.config, parent_config: snapshot.parentConfig };
  }

  /** `progress` is the `tasks` mode without the input and the result. */
  #addProgressEvent({ run, id, node }: TaskView, isRunning: boolean): void {
    if (this.#modes.includes("progress"))
      this.#addEvent("run", "progress", run.path, { id, name: node, running: isRunning });
  }

  #addProtocolEvent({ method, namespace, node, data }: ProtocolEvent): void {
    const payload = method === "values" ? this.#mapChunk(method, data) : data;
    if (typeof payload === "symbol") return;
    this.#addEvent(SHARED_EVENTS.has(method) ? "both" : "thread", method, namespace, payload, node);
    if (method !== "lifecycle" || !this.#modes.includes("lifecycle")) return;
    const { event, error: message } = data as JsonObject;
    const error = message === undefined ? undefined : { error: "Error", message };
    this.#addEvent("run", method, namespace, { event, namespace, error });
  }

  #addEvent(
    audience: RunEvent["audience"],
    name: string,
    namespace: readonly string[],
    payload: unknown,
    node?: string,
  ): void {
    if (this.#isStopped) return;
    const { id: runId, thread_id } = this.#run;
    const data = stringifyWireJson(payload);
    const id = this.#nextEventId++;
    const event = { id, runId, audience, name, namespace, node, time: Date.now(), data };
    this.#services.cluster.eventLog.append(thread_id, event);
  }
}
