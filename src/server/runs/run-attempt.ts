/**
 * One attempt to execute a run. It holds the thread's lease from before the claim until the outcome
 * is stored, so only one process at a time decides whether the input has been applied. A process
 * that resumes after a freeze is fenced off by both the lease and the run's epoch.
 */
import { isGraphDrained } from "../../core/errors/control-flow.ts";
import { EdgewiseError } from "../../core/errors/edgewise-error.ts";
import { errorOrigin } from "../../core/errors/error-origin.ts";
import { toRunFailure } from "../../protocol/failure.ts";
import type { CancelAction } from "../../protocol/requests/run-requests.ts";
import type { BaseStore } from "../../runtime/base-store.ts";
import type { ThreadStatus } from "../../runtime/checkpoint.ts";
import type { ThreadAccess, ThreadWriter } from "../../runtime/persistence-port.ts";
import type { RunConfig } from "../../runtime/run-config.ts";
import type { RunControl } from "../../runtime/run-options.ts";
import { createTerminalEvents } from "../events/run-event.ts";
import { bindStorage, type Graph } from "../graphs.ts";
import { getErrorLogFields } from "../log.ts";
import type { Services } from "../services.ts";
import type { QueuedRun } from "../tables/run-queue.ts";
import type { RunOutcome } from "../tables/run-table.ts";
import { createExcerpt } from "../tables/search-index.ts";
import type { ThreadUpdate } from "../tables/thread-table.ts";
import { getOwnerStore } from "../user-store.ts";
import { EventRecorder } from "./event-recorder.ts";
import { findStartPoint } from "./recovery.ts";
import { buildRunConfig, type RunRequest } from "./run-request.ts";

/** Longer than it takes for a dead process's lease to expire. */
const LEASE_TIMEOUT_MS = 15_000;

export class RunAttempt {
  readonly #services: Services;
  readonly #control: RunControl;
  readonly #request: RunRequest;
  readonly #thread: ThreadAccess;
  readonly #abortController = new AbortController();
  #run: QueuedRun;
  #cancelAction: CancelAction | undefined;
  /** A failure of the process or the database. It causes a retry instead of failing the run. */
  #transientFailure: { readonly error: unknown } | undefined;
  /** The status with which the engine released the thread. `undefined` if it changed nothing. */
  #threadStatus: ThreadStatus | undefined;

  constructor(services: Services, run: QueuedRun, control: RunControl) {
    this.#services = services;
    this.#run = run;
    this.#control = control;
    this.#request = JSON.parse(run.request);
    this.#thread = services.checkpointer.thread(run.thread_id);
  }

  cancel(action: CancelAction): void {
    this.#cancelAction = action;
    this.#abortController.abort(new EdgewiseError("RUN_CANCELLED", "The run was cancelled."));
  }

  /** Aborts immediately, and leaves the run active for another attempt. */
  abandon(error: unknown): void {
    this.#transientFailure ??= { error };
    this.#abortController.abort(error);
  }

  /** Finishes the run, or releases it if the process is stopping. Rejects if it was abandoned. */
  async execute(): Promise<void> {
    const { cluster, includeStacks, log } = this.#services;
    const startTime = performance.now();
    const writer = await this.#thread.open({
      busyTimeout: LEASE_TIMEOUT_MS,
      onLeaseLost: (error) => this.abandon(error),
    });
    let outcome: RunOutcome | undefined;
    try {
      outcome = await this.#executeUnderLease(writer);
    } finally {
      // This precedes the terminal events, so that a client that receives them finds the lease free.
      await writer.close(this.#threadStatus);
    }
    if (!outcome) return;
    const { thread_id } = this.#run;
    for (const event of createTerminalEvents(this.#run, outcome, includeStacks))
      cluster.eventLog.append(thread_id, event);
    const ms = Math.round(performance.now() - startTime);
    log({ level: "info", event: "run.ended", ...this.#logFields, status: outcome.status, ms });
    await cluster.eventLog.flush(thread_id);
  }

  get #logFields(): Record<string, string | number> {
    const { id, thread_id, graph_id, attempts } = this.#run;
    return { run_id: id, thread_id, graph_id, attempt: attempts };
  }

  /** Returns `undefined` unless this attempt ended the run. */
  async #executeUnderLease(writer: ThreadWriter): Promise<RunOutcome | undefined> {
    const { runQueue, cluster, log } = this.#services;
    const run = await runQueue.claim(this.#run, writer.version);
    if (!run) return undefined;
    this.#run = run;
    if (run.cancel) this.cancel(run.cancel);
    log({ level: "info", event: "run.started", ...this.#logFields });

    const recorder = new EventRecorder(this.#services, run, this.#request);
    recorder.start();
    const result = await this.#invokeGraph(writer, recorder).catch((error) =>
      this.#handleError(error),
    );
    const lastEventId = recorder.stop();
    await Promise.all([writer.flush(), cluster.eventLog.flush(run.thread_id)]);
    if (this.#transientFailure) throw this.#transientFailure.error;

    if (!result) {
      await runQueue.release(run, { routes: recorder.routeCounts.serialize() });
      return undefined;
    }
    const outcome = { ...result, checkpointId: recorder.checkpointId, lastEventId };
    const isStored =
      outcome.status === "rollback"
        ? await writer.rollback(run.version as number).then(() => runQueue.deleteRolledBack(run))
        : await runQueue.finish(run, outcome, this.#buildThreadUpdate(outcome, recorder));
    return isStored ? outcome : undefined;
  }

  async #invokeGraph(writer: ThreadWriter, recorder: EventRecorder): Promise<RunOutcome> {
    const { graphs, tracing } = this.#services;
    const { signal } = this.#abortController;
    signal.throwIfAborted();
    const servedGraph = graphs.get(this.#run.graph_id);
    const thread = this.#createLeasedThread(writer);
    const store = getOwnerStore(servedGraph.store as BaseStore, this.#run.owner);
    const graph = bindStorage(servedGraph, { thread: () => thread }, store);
    const startPoint = await findStartPoint(this.#services, this.#run, this.#request, thread);
    if (startPoint === "paused") return { status: "success", paused: true };
    const config = {
      ...buildRunConfig(this.#run, this.#request, startPoint.checkpointId),
      signal,
      control: this.#control,
      observers: tracing ? [tracing.tracing, ...recorder.observers] : recorder.observers,
    };
    const invoke = this.#request.stream_mode?.includes("events")
      ? () => recordLangChainEvents(graph, startPoint.input, config, recorder)
      : () => graph.invoke(startPoint.input, config);
    await (tracing ? tracing.runInTraceContext(this.#request.trace, invoke) : invoke());
    return { status: "success", paused: recorder.hasPaused };
  }

  /** Returns the run's outcome, or `undefined` if another attempt must continue the run. */
  #handleError(error: unknown): RunOutcome | undefined {
    if (this.#cancelAction)
      return { status: this.#cancelAction === "rollback" ? "rollback" : "interrupted" };
    if (this.#transientFailure || isGraphDrained(error)) return undefined;
    const fields = {
      ...this.#logFields,
      node: errorOrigin(error)?.node,
      ...getErrorLogFields(error),
    };
    this.#services.log({ level: "error", event: "run.failed", ...fields });
    return { status: "error", failure: toRunFailure(error) };
  }

  #buildThreadUpdate({ paused, failure }: RunOutcome, recorder: EventRecorder): ThreadUpdate {
    // A rejected resume value leaves the thread unchanged.
    if (failure?.pending_ids) return {};
    const isInterrupted = paused || this.#threadStatus === "interrupted";
    return {
      status: isInterrupted ? "interrupted" : failure ? "error" : "idle",
      failure: failure && JSON.stringify(failure),
      routes: recorder.routeCounts.serialize(),
      ...(recorder.values !== undefined && createExcerpt(recorder.values)),
    };
  }

  /** Returns a thread that lets the engine use this attempt's lease, but not release it. */
  #createLeasedThread(writer: ThreadWriter): ThreadAccess {
    const read: ThreadWriter["read"] = (namespace, checkpointId) =>
      writer.read(namespace, checkpointId).catch((error) => {
        // A read error is retried as an outage, except on the last attempt, where it fails the run.
        if (this.#run.crashes < this.#services.limits.maxCrashes - 1) this.abandon(error);
        throw error;
      });
    const leasedWriter: ThreadWriter = {
      version: writer.version,
      read,
      put: (checkpoint, parent) => writer.put(checkpoint, parent),
      record: (checkpoint, record) => writer.record(checkpoint, record),
      flush: () => writer.flush(),
      rollback: (version) => writer.rollback(version),
      close: async (status) => {
        this.#threadStatus = status;
        await writer.flush();
      },
    };
    return { ...this.#thread, read, isLocked: async () => false, open: async () => leasedWriter };
  }
}

/**
 * Runs `graph` through `streamEvents` v2, for the stream mode `events`. `signal` is bound to the
 * graph, because LangChain would reject on an abort before the engine has released the thread.
 */
async function recordLangChainEvents(
  graph: Graph,
  input: unknown,
  config: RunConfig,
  recorder: EventRecorder,
): Promise<void> {
  const { runId, runName, tags, metadata, ...graphConfig } = config;
  const options = { runId, runName, tags, metadata, version: "v2" } as const;
  for await (const event of graph.withConfig(graphConfig).streamEvents(input, options))
    recorder.addLangChainEvent(event);
}
