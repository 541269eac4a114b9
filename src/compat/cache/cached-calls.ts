/** Implements `cachePolicy` for nodes and for `task()` calls. */

import { quote } from "../../core/errors/format.ts";
import type { Subgraph } from "../../core/plan/definition.ts";
import { parsePolicies } from "../../core/plan/parse-policies.ts";
import type { CachePolicy } from "../../core/plan/policies.ts";
import type { TaskOutput } from "../../core/step/execution-state.ts";
import { toImmutable } from "../../core/values/immutable.ts";
import { extendGraphs } from "../../graph/extensions.ts";
import type { CompileOptions } from "../../graph/types/graph-init.ts";
import { toPromise } from "../../runtime/coroutine.ts";
import type { ExecutableGraph } from "../../runtime/executable-graph.ts";
import {
  type Interceptor,
  interceptRuns,
  type RunView,
  type TaskView,
} from "../../runtime/hooks.ts";
import type { InvocationFrame, TaskFrame } from "../../runtime/run.ts";
import { requireInvocation } from "../../runtime/task/node-api.ts";
import { hasResumeValues } from "../../runtime/task/raise-interrupt.ts";
import {
  type TaskOptions as UncachedTaskOptions,
  task as uncachedTask,
} from "../../runtime/task/task-call.ts";
import { registerTaskName } from "../threads/task-names.ts";
import type { BaseCache } from "./base-cache.ts";
import { CallCache } from "./call-cache.ts";
import { instrumentConfig, startRecording } from "./config-reads.ts";

export interface TaskOptions<Args extends unknown[] = unknown[]> extends UncachedTaskOptions<Args> {
  /** Reuses the result for equal arguments across runs, if the graph has a `cache`. */
  cachePolicy?: CachePolicy | undefined;
}

/**
 * Wraps a function that must not run again when its node is retried or resumed. It is the root
 * entry's `task`, with the option `cachePolicy`.
 */
export function task<Args extends unknown[], Result>(
  nameOrOptions: string | TaskOptions<NoInfer<Args>>,
  action: (...args: Args) => Result,
): (...args: Args) => Promise<Awaited<Result>> {
  const { cachePolicy, ...options }: TaskOptions<Args> =
    typeof nameOrOptions === "string" ? { name: nameOrOptions } : { ...nameOrOptions };
  const { name } = options;
  registerTaskName(name);
  if (!cachePolicy || typeof action !== "function") return uncachedTask(options, action);
  parsePolicies({ cachePolicy }, `task ${quote(String(name))}`);

  return uncachedTask(options, async (...args: Args): Promise<Awaited<Result>> => {
    const invocation = requireInvocation("A cached task");
    const { run } = invocation.task;
    const cache = findCache(run);
    if (!cache || isContinuation(invocation.task, invocation.path)) return await action(...args);
    const callCache = new CallCache<Awaited<Result>>(cache, cachePolicy, {
      run,
      caller: invocation.parent,
      namespace: ["task", name],
      action,
      args,
    });
    const entry = await callCache.read();
    if (entry) return entry.value;
    if (callCache.configReads) startRecording(invocation, callCache.configReads);
    instrumentConfig(invocation);
    const result = await action(...args);
    // This throws if the task was interrupted, even if `action` caught the signal.
    await toPromise(invocation.taskGroup.join(true, undefined));
    if (!invocation.aborted) await callCache.write(result);
    return result;
  }) as never;
}

const callCachesByTask = new WeakMap<TaskView, CallCache<TaskOutput>>();

/** An entry holds only the routes that the node chose. Static edges come from the current graph. */
const cacheInterceptor: Interceptor = {
  getCachedOutput(taskView) {
    const task = taskView as TaskFrame;
    const { run, planNode } = task;
    const { definition, edges } = planNode;
    const cache = definition?.cachePolicy && findCache(run);
    if (!cache || !definition.cachePolicy || isContinuation(task, "")) return undefined;
    const callCache = new CallCache<TaskOutput>(cache, definition.cachePolicy, {
      run,
      caller: run.parent,
      namespace: ["node", run.graph.options.name ?? "", task.node],
      action: definition.action,
      args: [task.input],
    });
    // The steps that a subgraph finished before a crash or a failure are not in the call log.
    const mayContinueSubgraph =
      definition.subgraph && (task.subgraphRuns || run.journal?.isNewStep === false);
    if (!mayContinueSubgraph) callCachesByTask.set(task, callCache);
    if (callCache.configReads) startRecording(task, callCache.configReads);
    return callCache.read().then((entry) => {
      const output = toImmutable(entry?.value);
      return output && { ...output, routes: [...edges, ...output.routes] };
    });
  },

  wrapInvocation(invocation, _input, next) {
    instrumentConfig(invocation);
    return next();
  },

  setCachedOutput(task, { writes, routes, sends }) {
    const { edges } = (task as TaskFrame).planNode;
    const dynamicRoutes = routes.filter((route) => !edges.includes(route));
    return callCachesByTask.get(task)?.write({ writes, routes: dynamicRoutes, sends });
  },
};

export function installNodeCache(): void {
  interceptRuns((run) => getOwnCache(run.graph) && cacheInterceptor);
  extendGraphs({
    async clearCache(this: ExecutableGraph): Promise<void> {
      await getOwnCache(this)?.clear([]);
    },
  });
}

/**
 * Whether the code at `path` continues earlier work. It then bypasses the cache: a resume value
 * belongs to one thread, and the config reads of a replayed call are unknown.
 */
function isContinuation(task: TaskFrame, path: string): boolean {
  return task.callLog.hasCalls(path) || hasResumeValues({ task, path } as InvocationFrame);
}

function getOwnCache({ options }: Subgraph): BaseCache | undefined {
  return (options as CompileOptions).cache;
}

/** Returns the cache of `run`'s graph, or of the nearest enclosing graph that has one. */
function findCache(run: RunView): BaseCache | undefined {
  return getOwnCache(run.graph) ?? (run.parent && findCache(run.parent.task.run));
}
