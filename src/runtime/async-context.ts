/**
 * Tracks the current invocation across `await`s, so that `interrupt()`, `task()` and a nested
 * `invoke` work without a config argument. Browsers have no async context: there the invocation is
 * known only until the node's first `await`, and afterwards only through the node's config.
 */

/** The current invocation, which is opaque outside the runtime. */
export type TaskContext = object;

/** The subset of `AsyncLocalStorage` that the runtime uses. */
export interface ContextStorage {
  run<Args extends unknown[], Result>(
    task: TaskContext,
    action: (...args: Args) => Result,
    ...args: Args
  ): Result;
  getStore(): TaskContext | undefined;
  /** Returns the config of an enclosing call of another library, which a new run inherits. */
  getConfig?(): object | undefined;
}

class SynchronousStorage implements ContextStorage {
  #task: TaskContext | undefined;

  run<Args extends unknown[], Result>(
    task: TaskContext,
    action: (...args: Args) => Result,
    ...args: Args
  ): Result {
    const outerTask = this.#task;
    this.#task = task;
    try {
      return action(...args);
    } finally {
      this.#task = outerTask;
    }
  }

  getStore(): TaskContext | undefined {
    return this.#task;
  }
}

/** Declared here, so that the published declarations do not depend on Node's types. */
interface AsyncHooks {
  AsyncLocalStorage: new () => ContextStorage & { enterWith(task: TaskContext): void };
}

// A static import would make browser bundlers try to resolve the module.
export const asyncHooks: AsyncHooks | undefined =
  globalThis.process?.getBuiltinModule?.("node:async_hooks");

export let contextStorage: ContextStorage = asyncHooks
  ? new asyncHooks.AsyncLocalStorage()
  : new SynchronousStorage();

/** Stores the current invocation in another library's async context, so that both can read it. */
export function setContextStorage(storage: ContextStorage): void {
  contextStorage = storage;
}

/** Links a node's config to its invocation. It is in `configurable`, which LangChain passes on. */
export const INVOCATION: unique symbol = Symbol("edgewise.invocation");
