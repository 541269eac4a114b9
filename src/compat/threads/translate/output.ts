/** Splits a task's channel writes into Edgewise's state writes, routes and Sends. */

import type { Route } from "../../../core/plan/plan.ts";
import { END, START } from "../../../core/plan/reserved-names.ts";
import type { Task, TaskOutput, Write } from "../../../core/step/execution-state.ts";
import { toImmutable } from "../../../core/values/immutable.ts";
import { parseOverwrite } from "../../../core/values/overwrite.ts";
import type { ExecutableGraph } from "../../../runtime/executable-graph.ts";
import { isStateKey, parseTrigger, SENDS_CHANNEL } from "./channels.ts";
import { type ChannelWrite, isEntrypoint, parseSend } from "./step.ts";

export const ERROR_CHANNEL = "__error__";
export const INTERRUPT_CHANNEL = "__interrupt__";
export const RESUME_CHANNEL = "__resume__";
export const RETURN_CHANNEL = "__return__";
const NO_WRITES_CHANNEL = "__no_writes__";

/** Channels that record a task's status and are not part of its output. */
const STATUS_CHANNELS = new Set([
  ERROR_CHANNEL,
  INTERRUPT_CHANNEL,
  RESUME_CHANNEL,
  "__error_source_node__",
  "__scheduled__",
]);

export function hasOutput(writes: readonly ChannelWrite[]): boolean {
  return writes.some(([channel]) => !STATUS_CHANNELS.has(channel));
}

export function isRoutingWrite([channel]: ChannelWrite): boolean {
  return channel === SENDS_CHANNEL || parseTrigger(channel) !== undefined;
}

export function isStateWrite([channel]: ChannelWrite): boolean {
  return (
    !STATUS_CHANNELS.has(channel) &&
    channel !== NO_WRITES_CHANNEL &&
    channel !== RETURN_CHANNEL &&
    isStateKey(channel)
  );
}

/** Translates the `channelWrites` of a task of the node `source`. */
export function toTaskOutput(
  source: string,
  channelWrites: readonly ChannelWrite[],
  graph: ExecutableGraph | undefined,
): TaskOutput {
  const routes = new Map<string, Route>();
  const sends: Task[] = [];
  const addRoute = (route: Route): void => {
    routes.set(`${route.kind}:${route.target}`, route);
  };
  for (const [channel, value] of channelWrites) {
    const trigger = parseTrigger(channel);
    if (channel === SENDS_CHANNEL) {
      const task = parseSend(value);
      sends.push(task);
      addRoute({ source, target: task.node, kind: "send" });
    } else if (trigger?.joinSources) addRoute({ source, target: trigger.node, kind: "join" });
    else if (trigger && value === null) addRoute({ source, target: trigger.node, kind: "edge" });
    else if (trigger) addRoute(inferDynamicRoute(source, trigger.node, graph));
  }
  // LangGraph stores no route to END, but `updateState` identifies the last node by its routes.
  if (routes.size === 0) addRoute(inferEndRoute(source, graph));
  const writes = toStateWrites(channelWrites, graph);
  if (isEntrypoint(graph)) writes.unshift({ key: START, value: undefined });
  return { writes, routes: [...routes.values()], sends };
}

export function toStateWrites(
  channelWrites: readonly ChannelWrite[],
  graph: ExecutableGraph | undefined,
): Write[] {
  return channelWrites.filter(isStateWrite).map(([key, value]) => {
    const overwrite = parseOverwrite(value, true);
    if (overwrite) return { key, value: toImmutable(overwrite.__overwrite__), mode: "overwrite" };
    const reducer = graph?.plan.fields.get(key)?.reducer;
    return { key, value: toImmutable(reducer?.prepare ? reducer.prepare(value) : value) };
  });
}

/** LangGraph stores a router's result and a `goto` identically, so only `graph` distinguishes them. */
function inferDynamicRoute(
  source: string,
  target: string,
  graph: ExecutableGraph | undefined,
): Route {
  const routers = graph?.plan.nodes.get(source)?.routers;
  const declaredRoutes = routers?.flatMap(({ routes }) => [...(routes?.values() ?? [])]);
  const kind = routers?.length === 0 ? "goto" : "router";
  return declaredRoutes?.find((route) => route.target === target) ?? { source, target, kind };
}

function inferEndRoute(source: string, graph: ExecutableGraph | undefined): Route {
  const routerCount = graph?.plan.nodes.get(source)?.routers.length;
  return routerCount
    ? inferDynamicRoute(source, END, graph)
    : { source, target: END, kind: "edge" };
}
