/**
 * Stores the current invocation in LangChain's `AsyncLocalStorage`. That lets `model.invoke(messages)`
 * find the node's signal and callbacks, and lets `interrupt()` inside a tool find its task.
 *
 * LangChain's `runWithConfig` builds a LangSmith run tree on each call, which costs more than a
 * superstep, so each invocation gets a lightweight object with the same layout instead. The layout is
 * private to LangChain; test/integrations/langchain/async-context.integration.test.ts pins it.
 */
import type { AsyncLocalStorage } from "node:async_hooks";
import { AsyncLocalStorageProviderSingleton as provider } from "@langchain/core/singletons";
import { asyncHooks, setContextStorage, type TaskContext } from "../../runtime/async-context.ts";
import type { InvocationView } from "../../runtime/hooks.ts";
import type { RunConfig } from "../../runtime/run-config.ts";
import type { NodeConfig } from "../../runtime/run-options.ts";
import { getConfigInvocation } from "../../runtime/task/node-config.ts";

const CONFIG_KEY = Symbol.for("lc:child_config");
const VARIABLES_KEY = Symbol.for("lc:context_variables");

/** The members of a LangSmith run tree that LangChain reads from its async context. */
interface RunTreeLike {
  readonly extra?: { readonly [CONFIG_KEY]?: RunConfig };
  readonly tracingEnabled?: boolean | undefined;
  readonly [VARIABLES_KEY]?: unknown;
  createChild?(options: unknown): unknown;
}

/** The run tree's `extra`, which builds the task's config on first access. */
class LazyExtra {
  readonly task: TaskContext;
  #config: RunConfig | undefined;

  constructor(task: TaskContext) {
    this.task = task;
  }

  get [CONFIG_KEY](): RunConfig {
    this.#config ??= toPlainConfig((this.task as unknown as InvocationView).config);
    return this.#config;
  }
}

/** LangChain copies a config key by key several times per call, which is slow on a lazy config. */
export function toPlainConfig(lazyConfig: NodeConfig): RunConfig {
  const { configurable, metadata, tags, recursionLimit, signal } = lazyConfig;
  const { executionInfo, writer, interrupt, heartbeat } = lazyConfig;
  const config: Record<string, unknown> = {
    configurable,
    metadata,
    tags,
    recursionLimit,
    signal,
    executionInfo,
    writer,
    interrupt,
    heartbeat,
  };
  for (const key of OPTIONAL_CONFIG_KEYS) {
    const value = (lazyConfig as RunConfig)[key];
    if (value !== undefined) config[key] = value;
  }
  return config;
}

const OPTIONAL_CONFIG_KEYS = [
  "callbacks",
  "context",
  "store",
  "control",
  "maxConcurrency",
] as const;

/** Returns the config that a graph inherits from a Runnable that invokes it without one. */
function getEnclosingConfig(): RunConfig | undefined {
  const config: RunConfig | undefined = provider.getRunnableConfig();
  if (!config) return undefined;
  const { signal, configurable, context, tags, metadata, store } = config;
  return { signal, configurable, context, tags, metadata, store };
}

/** Called by LangSmith's `traceable`. It needs a real run tree as its parent, so one is built here. */
function createChild(this: RunTreeLike, options: unknown): unknown {
  const runTree: RunTreeLike = provider.runWithConfig(this.extra?.[CONFIG_KEY], () =>
    provider.getInstance().getStore(),
  );
  return runTree.createChild?.(options);
}

/** LangSmith recognizes a run tree by `createChild` and `postRun`. It never posts this one. */
function postRun(): void {}

export function shareAsyncContext(): void {
  // Browsers have no async context. There a node passes its config explicitly, as LangChain requires.
  if (!asyncHooks) return;
  provider.initializeGlobalInstance(new asyncHooks.AsyncLocalStorage());
  const storage = provider.getInstance() as AsyncLocalStorage<RunTreeLike | undefined>;
  setContextStorage({
    run(task, action, ...args) {
      const parentStore = storage.getStore();
      const store = {
        extra: new LazyExtra(task),
        tracingEnabled: parentStore?.tracingEnabled,
        [VARIABLES_KEY]: parentStore?.[VARIABLES_KEY],
        createChild,
        postRun,
      };
      return storage.run(store, action, ...args);
    },
    getConfig: getEnclosingConfig,
    getStore() {
      const extra = storage.getStore()?.extra;
      if (extra instanceof LazyExtra) return extra.task;
      const config = extra?.[CONFIG_KEY];
      return config && (getConfigInvocation(config) as TaskContext | undefined);
    },
  });
}
