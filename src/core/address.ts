/**
 * Parses and formats the strings that identify a graph, node, task or call within a run. All of
 * them except node paths are stored or hashed into ids, so their syntax must never change.
 *
 * | Address        | Example                   | Identifies                                  |
 * | -------------- | ------------------------- | ------------------------------------------- |
 * | namespace      | `outer:ID|1|inner:ID`     | a subgraph run, and its checkpoint log      |
 * | node path      | `outer:inner:node`        | a node in a subgraph, independent of a run  |
 * | call path      | `/charge:0/notify:1`      | a `task()` call or a router within one task |
 * | record key     | `2/charge:0`              | a task record within one checkpoint         |
 * | stable key     | `3:0:node`                | a task within a run, also after a fork      |
 * | interrupt path | `|0|3:0:node/charge:0#1`  | an `interrupt()` call within a root task    |
 */

// Namespaces

/** One subgraph invocation in a namespace: `label:taskId`, then `|ordinal` unless that is 0. */
export interface NamespaceLevel {
  /** The name of the node or `task()` that invoked the subgraph. */
  readonly label: string;
  /** Absent for a subgraph with `checkpointer: true`, whose calls all share one namespace. */
  readonly taskId?: string | undefined;
  /** The number of graphs that the same node or call had already invoked. */
  readonly ordinal: number;
}

const NAMESPACE_LEVEL = /([^|:]+)(?::([^|]*))?(?:\|([1-9]\d*)(?![^|]))?/g;

/** Returns the levels of `namespace`, outermost first. The root graph's namespace is `""`. */
export function parseNamespace(namespace: string): NamespaceLevel[] {
  return Array.from(namespace.matchAll(NAMESPACE_LEVEL), ([, label = "", taskId, ordinal = 0]) => ({
    label,
    taskId,
    ordinal: Number(ordinal),
  }));
}

/** Returns the namespace of the first graph that the task `label` invokes within `namespace`. */
export function appendNamespaceLevel(namespace: string, label: string, taskId?: string): string {
  const segment = taskId === undefined ? label : `${label}:${taskId}`;
  return namespace === "" ? segment : `${namespace}|${segment}`;
}

/** Sets the ordinal of the last level of `namespace`. */
export function appendOrdinal(namespace: string, ordinal: number): string {
  return ordinal > 0 ? `${namespace}|${ordinal}` : namespace;
}

/** Returns the array form that streams use, in which an ordinal is a separate segment. */
export function splitNamespace(namespace: string): string[] {
  return namespace === "" ? [] : namespace.split("|");
}

/** The inverse of `splitNamespace`. */
export function joinNamespace(segments: readonly string[]): string {
  return segments.join("|");
}

/** Whether a namespace or segment contains a task id, and so belongs to a single call. */
export function hasTaskId(namespace: string): boolean {
  return namespace.includes(":");
}

/** Returns the namespace that a subgraph with `checkpointer: true` has at the same location. */
export function stripTaskIds(namespace: string): string {
  return namespace.replace(/:[^|]*/g, "");
}

/** Whether `name` contains a namespace separator, which makes it invalid as a node name. */
export function hasNamespaceSeparator(name: string): boolean {
  return /[|:]/.test(name);
}

// Node paths

/** Joins node names or node paths, outermost first. `""`, the root graph's path, is skipped. */
export function joinNodePath(...paths: readonly string[]): string {
  return paths.filter((path) => path !== "").join(":");
}

/** Returns the node names in `path`, outermost first. */
export function splitNodePath(path: string): string[] {
  return path === "" ? [] : path.split(":");
}

/** Returns the path of the node whose subgraph runs in `namespace`. */
export function namespaceToNodePath(namespace: string): string {
  return joinNodePath(...parseNamespace(namespace).map(({ label }) => label));
}

/**
 * Returns `path` relative to `ancestor`: `""` if they are equal, and `undefined` if `path` is
 * outside `ancestor`.
 */
export function getRelativeNodePath(path: string, ancestor: string): string | undefined {
  if (ancestor === "") return path;
  return `${path}:`.startsWith(`${ancestor}:`) ? path.slice(ancestor.length + 1) : undefined;
}

// Call paths. The call path of a node's own function is "".

/** Percent-encodes every separator, so that a user's `name` cannot alias another address. */
export function escapeSeparators(name: string): string {
  return name.replace(/[%/:|#?]/g, (separator) => `%${separator.charCodeAt(0).toString(16)}`);
}

/** Returns the label of a `task()` call. Calls with the same label have distinct indexes. */
export function formatCallLabel(name: string, key?: string): string {
  return escapeSeparators(name) + (key === undefined ? "" : `:${escapeSeparators(key)}`);
}

/** Returns the path of call number `callIndex` with this `callLabel` under `parentPath`. */
export function appendCallPath(parentPath: string, callLabel: string, callIndex: number): string {
  return `${parentPath}/${callLabel}:${callIndex}`;
}

/** The inverse of `appendCallPath`. Returns `undefined` if `callPath` does not end in a call. */
export function parseCallPath(
  callPath: string,
): { callerPath: string; label: string; index: number } | undefined {
  const [, callerPath = "", label, index] = /^(.*)\/([^/]*):(\d+)$/s.exec(callPath) ?? [];
  return label === undefined ? undefined : { callerPath, label, index: Number(index) };
}

/** The label of the graphs that user code invokes. No `task()` has it, because `?` is escaped. */
export const GRAPH_CALL_LABEL = "?graph";

/** Returns the call path of a node's router. */
export function formatRouterPath(routerIndex: number): string {
  return routerIndex === 0 ? "?router" : `?router${routerIndex}`;
}

/** The call path of a node's error handler. */
export const ERROR_HANDLER_PATH = "?handler";

// Record keys

/** The key of the record that holds the writes of `updateState`. It belongs to no task. */
export const EDIT_RECORD_KEY = "edit";

/** Follows a call path. That record marks the subgraph checkpoints that a retry abandoned. */
export const RETRIED_SUFFIX = "/retried";

/** Follows a task index. That record makes the hidden calls of an imported task run inline. */
export const INLINE_SUFFIX = "/inline";

export interface RecordKey {
  /** The index in the checkpoint's `tasks`. */
  readonly taskIndex: number;
  /** `""` for the task's own record. It includes any suffix. */
  readonly callPath: string;
}

export function formatRecordKey(taskIndex: number, callPath = ""): string {
  return `${taskIndex}${callPath}`;
}

/** Returns `undefined` for a key that belongs to no task, such as `EDIT_RECORD_KEY`. */
export function parseRecordKey(key: string): RecordKey | undefined {
  const digits = /^\d+/.exec(key)?.[0];
  if (digits === undefined) return undefined;
  return { taskIndex: Number(digits), callPath: key.slice(digits.length) };
}

// Stable keys

/** `step` is the step in which the task runs: its checkpoint's step plus 1. */
export function formatStableKey(step: number, taskIndex: number, node: string): string {
  return `${step}:${taskIndex}:${node}`;
}

/** Returns the name that the task's node had when `stableKey` was created. */
export function getStableKeyNode(stableKey: string): string | undefined {
  return stableKey.split(":")[2];
}

// Interrupt paths. They contain no ids, so they are the same after a replay or a fork.

/**
 * Returns the path of the task `stableKey` in the subgraph number `ordinal` that the code at
 * `callerPath` invoked. A call path can be appended to the result.
 */
export function appendSubgraphTask(callerPath: string, ordinal: number, stableKey: string): string {
  return `${callerPath}|${ordinal}|${stableKey}`;
}

/** Returns the path of `interrupt()` call number `index` among those with this `key`, or none. */
export function formatInterruptPath(callerPath: string, index: number, key?: string): string {
  return `${callerPath}#${key === undefined ? "" : `${escapeSeparators(key)}:`}${index}`;
}

/** Returns each prefix of `interruptPath` that ends before a separator, shortest first. */
export function listEnclosingPaths(interruptPath: string): string[] {
  return Array.from(interruptPath.matchAll(/[#/|]/g), ({ index }) => interruptPath.slice(0, index));
}
