/**
 * A node's config is a Proxy that creates each property on first access, because most nodes read
 * none. On Node 26, creating them all makes a step of the benchmark's loop over 8 times slower.
 * Getters on a prototype would be lost by `{ ...config }`.
 */
import { INVOCATION } from "../async-context.ts";
import type { InvocationFrame } from "../run.ts";
import {
  DEFAULT_RECURSION_LIMIT,
  type ExecutionInfo,
  type InterruptOptions,
  type NodeConfig,
  type RunOptions,
} from "../run-options.ts";
import { raiseInterrupt } from "./raise-interrupt.ts";

type ConfigValues = Record<string | symbol, unknown>;
type PropertyFactory = (invocation: InvocationFrame) => unknown;

const PROPERTY_FACTORIES: ReadonlyMap<string | symbol, PropertyFactory> = new Map(
  Object.entries({
    configurable: (invocation) => {
      const { checkpoint_id, checkpoint_ns, checkpoint_map, ...configurable } =
        invocation.task.run.config.configurable ?? {};
      (configurable as ConfigValues)[INVOCATION] = () => invocation;
      return configurable;
    },
    context: ({ task }) => task.run.context,
    metadata: ({ task }) => task.metadata,
    tags: ({ task }) => [...(task.run.config.tags ?? [])],
    recursionLimit: ({ task }) => task.run.config.recursionLimit ?? DEFAULT_RECURSION_LIMIT,
    maxConcurrency: ({ task }) => task.run.config.maxConcurrency,
    callbacks: ({ task }) => task.run.config.callbacks,
    signal: (invocation) => invocation.signal,
    store: ({ task }) => task.run.config.store ?? task.run.graph.store,
    control: ({ task }) => task.run.config.control,
    executionInfo: createExecutionInfo,
    writer: (invocation) => (chunk: unknown) => invocation.emit("custom", chunk),
    interrupt: (invocation) => (value: unknown, options?: InterruptOptions) =>
      raiseInterrupt(invocation, value, options),
    heartbeat: (invocation) => () => invocation.reportProgress(true),
  } satisfies Partial<Record<keyof NodeConfig | keyof RunOptions, PropertyFactory>>),
);

function createExecutionInfo({ task, id, namespace, attempts }: InvocationFrame): ExecutionInfo {
  return {
    checkpointId: task.checkpointId,
    checkpointNs: namespace,
    taskId: id,
    threadId: task.run.threadId,
    runId: task.run.config.runId,
    nodeAttempt: attempts,
    nodeFirstAttemptTime: task.startedAt || Date.now(),
  };
}

/** Creates the property `key` if it has a factory and no value. Returns all the values so far. */
function initializeProperty(invocation: InvocationFrame, key: string | symbol): ConfigValues {
  invocation.configValues ??= {};
  const values = invocation.configValues;
  const createValue = PROPERTY_FACTORIES.get(key);
  if (createValue && !Object.hasOwn(values, key)) values[key] = createValue(invocation);
  return values;
}

function initializeAll(invocation: InvocationFrame): ConfigValues {
  for (const key of PROPERTY_FACTORIES.keys()) initializeProperty(invocation, key);
  return invocation.configValues as ConfigValues;
}

class ProxyTarget {
  readonly invocation: InvocationFrame;

  constructor(invocation: InvocationFrame) {
    this.invocation = invocation;
  }

  /** Node's `console.log` bypasses the traps and inspects the target. */
  [Symbol.for("nodejs.util.inspect.custom")](this: NodeConfig): ConfigValues {
    return { ...this };
  }
}

const PROXY_HANDLER: ProxyHandler<ProxyTarget> = {
  get: ({ invocation }, key) => initializeProperty(invocation, key)[key],
  set: ({ invocation }, key, value) => {
    invocation.configValues ??= {};
    return Reflect.set(invocation.configValues, key, value);
  },
  has: ({ invocation }, key) =>
    PROPERTY_FACTORIES.has(key) || key in (invocation.configValues ?? {}),
  ownKeys: ({ invocation }) => Reflect.ownKeys(initializeAll(invocation)),
  getOwnPropertyDescriptor: ({ invocation }, key) =>
    Reflect.getOwnPropertyDescriptor(initializeProperty(invocation, key), key),
  defineProperty: ({ invocation }, key, descriptor) =>
    Reflect.defineProperty(initializeAll(invocation), key, descriptor),
  deleteProperty: ({ invocation }, key) => Reflect.deleteProperty(initializeAll(invocation), key),
  getPrototypeOf: () => Object.prototype,
};

export function createNodeConfig(invocation: InvocationFrame): NodeConfig {
  return new Proxy(new ProxyTarget(invocation), PROXY_HANDLER) as unknown as NodeConfig;
}

/** Returns the invocation whose config is `config`, or from which `config` was copied. */
export function getConfigInvocation(
  config: Pick<RunOptions, "configurable"> | undefined,
): InvocationFrame | undefined {
  const configurable = config?.configurable as { [INVOCATION]?: () => InvocationFrame } | undefined;
  return configurable?.[INVOCATION]?.();
}
