/** The JSON bodies of the HTTP API's responses. Field names are those of LangGraph's SDK. */
import type { Route } from "../core/plan/plan.ts";
import type { PlainObject } from "../core/values/plain-object.ts";

/** An error of a request, a run or a task, or a diagnostic from loading a graph's source. */
export interface WireError {
  readonly message: string;
  readonly name?: string | undefined;
  readonly code?: string | undefined;
  /** A source location, such as `graph.ts:12:3`. */
  readonly location?: string | undefined;
  /** Present only when the inspector is enabled. */
  readonly stack?: string | undefined;
}

/** The body of `GET /info`. */
export interface WireServerInfo {
  readonly server: "edgewise";
  readonly flags: Readonly<Record<string, boolean>>;
  readonly graphs: readonly string[];
  /** Incremented each time the graphs are reloaded. */
  readonly revision: number;
  /** The diagnostics of the latest reload, if it failed. */
  readonly faults: readonly WireError[];
  /** The server sends all of its limits. Clients depend on these two. */
  readonly limits: { readonly maxPageSize: number; readonly maxSteps: number };
}

/** The body of `GET /assistants/:id/schemas`. `Schema` is the reader's type for a JSON Schema. */
export interface WireGraphSchemas<Schema = object> {
  readonly graph_id: string;
  readonly input_schema: Schema;
  readonly output_schema: Schema;
  readonly state_schema: Schema;
  readonly context_schema: Schema | null;
  readonly config_schema: Schema | null;
}

/** The body of `GET /assistants/:id/routes`. */
export interface WireRouteCounts {
  /** The number of threads that were counted. */
  readonly threads: number;
  readonly routes: readonly WireRouteCount[];
}

export interface WireRouteCount extends Route {
  /** The names of the enclosing subgraph nodes, outermost first. */
  readonly graph: readonly string[];
  readonly count: number;
}

export type WireThreadStatus = "idle" | "busy" | "interrupted" | "error";

/** The SDK's `Thread`. Timestamps are in ISO 8601. */
export interface WireThread {
  readonly thread_id: string;
  readonly status: WireThreadStatus;
  readonly metadata: PlainObject & { readonly graph_id?: string; readonly assistant_id?: string };
  readonly values: PlainObject;
  /** The pending interrupts, by task id. */
  readonly interrupts: Readonly<Record<string, readonly WireInterrupt[]>>;
  /** The error of the latest run. */
  readonly error: WireError | null;
  /** A prefix of the text in the state. */
  readonly preview: string;
  readonly config: PlainObject;
  readonly created_at: string;
  readonly updated_at: string;
  readonly state_updated_at: string;
}

/** The SDK's `Checkpoint`: the address of a checkpoint, without its state. */
export interface WireCheckpoint {
  readonly thread_id: string;
  readonly checkpoint_ns: string;
  /** `null` addresses the latest checkpoint in `checkpoint_ns`. */
  readonly checkpoint_id: string | null;
  readonly checkpoint_map: Readonly<Record<string, string>> | null;
}

export interface WireCheckpointMetadata {
  readonly step: number;
  readonly source: "input" | "loop" | "update" | "fork";
  /** The checkpoint id of each enclosing graph, by namespace. */
  readonly parents: Readonly<Record<string, string>>;
}

/** The SDK's `ThreadState`, extended with `status`, `routes` and `waiting`. */
export interface WireState {
  readonly values: PlainObject;
  /** The nodes of `tasks`. At the latest checkpoint, only those that have not finished. */
  readonly next: readonly string[];
  /** The tasks of the step that follows this checkpoint. */
  readonly tasks: readonly WireTask[];
  readonly interrupts: readonly WireInterrupt[];
  /** Empty for a thread that has no checkpoint. */
  readonly metadata: Partial<WireCheckpointMetadata>;
  readonly created_at: string | null;
  readonly checkpoint: WireCheckpoint;
  readonly parent_checkpoint: WireCheckpoint | null;
  readonly status: string;
  /** The routes that led to this checkpoint. */
  readonly routes: readonly Route[];
  /** The joins and deferred nodes that are scheduled but blocked. */
  readonly waiting: readonly { readonly node: string; readonly waits_for: readonly string[] }[];
}

/** The SDK's `ThreadTask`, extended with `failure` and timing. */
export interface WireTask {
  readonly id: string;
  readonly name: string;
  /** Starts with `__pregel_push` for a task that a Send created. */
  readonly path: readonly unknown[];
  readonly interrupts: readonly WireInterrupt[];
  /** The task's update. Absent when the request selects `task_summaries`. */
  readonly result?: PlainObject | null | undefined;
  /** `failure` as JSON text: the SDK types this field as a string, and its hooks parse it. */
  readonly error: string | null;
  readonly failure?: WireError | undefined;
  /** The address of the task's subgraph. */
  readonly checkpoint: WireCheckpoint | null;
  /** The state of the task's subgraph, if the request set `subgraphs`. */
  readonly state: WireState | null;
  /** In ISO 8601. Like `duration` and `attempts`, absent until the task has ended once. */
  readonly started_at?: string | undefined;
  /** In milliseconds. */
  readonly duration?: number | undefined;
  readonly attempts?: number | undefined;
}

export interface WireInterrupt {
  readonly id: string;
  readonly value: unknown;
  /** The JSON Schema of the resume value. */
  readonly response_schema?: object;
}
