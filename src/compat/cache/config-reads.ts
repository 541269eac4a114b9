/**
 * Records which parts of `config.context` and `config.configurable` a cached call reads, so that
 * its cache key can cover them. A read in a nested `task()` or subgraph counts for every call that
 * encloses it.
 */
import { isObject, isPlainObject, type PlainObject } from "../../core/values/plain-object.ts";
import type { InvocationView, RunView, TaskView } from "../../runtime/hooks.ts";
import type { Run } from "../../runtime/run.ts";
import { fingerprintValue } from "./fingerprint.ts";

type ConfigSource = "context" | "configurable";

/**
 * `"context.user"` is the value of one key. `"context"` alone is the object's key names, which
 * decide the reads of absent keys, or its whole value if it is not a plain object.
 */
export type ConfigPath = ConfigSource | `${ConfigSource}.${string}`;

/** The config paths that one call depends on, each with its value's fingerprint when first read. */
export class ConfigReads {
  readonly #run: RunView;
  readonly #fingerprints = new Map<ConfigPath, string>();

  constructor(run: RunView) {
    this.#run = run;
  }

  add(path: ConfigPath): void {
    this.#fingerprints.getOrInsertComputed(path, () => fingerprintValue(readPath(this.#run, path)));
  }

  /** Returns the entries sorted by path, so that they do not depend on the order of the reads. */
  listEntries(): [path: ConfigPath, fingerprint: string][] {
    return [...this.#fingerprints].sort(([left], [right]) => (left < right ? -1 : 1));
  }
}

/** A node is keyed by its task, so that its reads accumulate across retries. */
const readsByCall = new WeakMap<TaskView | InvocationView, ConfigReads>();
const instrumentedInvocations = new WeakSet<InvocationView>();

/** Starts recording for a node's task, or for the invocation of a `task()`. */
export function startRecording(call: TaskView | InvocationView, reads: ConfigReads): void {
  readsByCall.set(call, reads);
}

/** Adds `path` to the reads of each recording call that is or encloses `invocation`. */
export function recordRead(invocation: InvocationView | undefined, path: ConfigPath): void {
  for (const reads of listRecorders(invocation)) reads.add(path);
}

/** Makes the config of `invocation` report its reads, if any enclosing call is recording. */
export function instrumentConfig(invocation: InvocationView): void {
  if (instrumentedInvocations.has(invocation) || listRecorders(invocation).next().done) return;
  instrumentedInvocations.add(invocation);
  const { run, node } = invocation.task;
  instrumentSource(invocation, "context");
  // A subgraph node runs no user code, and its copy of `configurable` would count as a read.
  const isSubgraphNode =
    invocation.kind === "node" && run.graph.definition.nodes.get(node)?.subgraph;
  if (!isSubgraphNode) instrumentSource(invocation, "configurable");
  // Without a context, a subgraph's context schema parses `configurable`, outside any invocation.
  if (run.config.context === undefined && run.graph.definition.context) {
    recordRead(run.parent, "configurable");
    for (const key of Object.keys(Object(getSource(run, "context")))) {
      recordRead(run.parent, `configurable.${key}`);
    }
  }
}

function* listRecorders(invocation: InvocationView | undefined): Generator<ConfigReads> {
  for (let current = invocation; current; current = current.parent ?? current.task.run.parent) {
    const reads = readsByCall.get(current.kind === "node" ? current.task : current);
    if (reads) yield reads;
  }
}

function instrumentSource(invocation: InvocationView, source: ConfigSource): void {
  const original: unknown = invocation.config[source];
  let value = isPlainObject(original)
    ? createReportingCopy(invocation, source, original)
    : original;
  Object.defineProperty(invocation.config, source, {
    enumerable: true,
    configurable: true,
    get() {
      recordRead(invocation, source);
      return value;
    },
    set(newValue) {
      value = newValue;
    },
  });
}

/** Uses accessors instead of a Proxy, which `structuredClone` would reject. */
function createReportingCopy(
  invocation: InvocationView,
  source: ConfigSource,
  original: PlainObject,
): PlainObject {
  const descriptors: PropertyDescriptorMap = Object.getOwnPropertyDescriptors(original);
  for (const [key, { enumerable }] of Object.entries(descriptors)) {
    descriptors[key] = {
      enumerable,
      configurable: true,
      get() {
        recordRead(invocation, `${source}.${key}`);
        return original[key];
      },
      set: (value) => Reflect.set(original, key, value),
    };
  }
  return Object.defineProperties({}, descriptors);
}

function getSource(run: RunView, source: string): unknown {
  return source === "context" ? (run as Run).context : run.config.configurable;
}

function readPath(run: RunView, path: ConfigPath): unknown {
  const [source = "", ...keyParts] = path.split(".");
  const value = getSource(run, source);
  if (keyParts.length > 0)
    return isObject(value) ? Reflect.get(value, keyParts.join(".")) : undefined;
  return isPlainObject(value) ? { keys: Object.getOwnPropertyNames(value).sort() } : [value];
}
