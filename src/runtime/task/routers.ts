import { formatRouterPath } from "../../core/address.ts";
import { quote } from "../../core/errors/format.ts";
import { createMutationError } from "../../core/errors/graph-errors.ts";
import type { PlanRouter } from "../../core/plan/plan.ts";
import { resolveLabelRoute } from "../../core/plan/resolve-route.ts";
import { isSend } from "../../core/plan/send.ts";
import type { Field } from "../../core/schema/field.ts";
import { applyTaskWrites } from "../../core/step/apply-writes.ts";
import { EMPTY_LIST } from "../../core/step/initial-state.ts";
import type { Coroutine } from "../coroutine.ts";
import type { TaskFrame } from "../run.ts";
import { createImmutableWrite } from "./create-write.ts";
import { Invocation } from "./invocation.ts";
import { NodeResult } from "./node-result.ts";
import type { Retryable } from "./retry.ts";
import { StateView } from "./state-view.ts";

/**
 * Runs the routers of `task` on the step's initial state plus the writes in `nodeResult`. Returns a
 * new result, so that `nodeResult` can be routed again if a router throws.
 */
export function* runRouters(
  task: TaskFrame & Retryable,
  nodeResult: NodeResult,
): Coroutine<NodeResult> {
  const { run, planNode } = task;
  const { plan } = run;
  const result = NodeResult.fromOutput(run, planNode, nodeResult);
  const values =
    nodeResult.mergedValues ?? applyTaskWrites(plan, task.values, task.spec, nodeResult.writes);
  result.mergedValues = values;
  result.isCached = nodeResult.isCached;

  for (let index = 0; index < planNode.routers.length; index++) {
    const router = planNode.routers[index] as PlanRouter;
    const view = new StateView(values, run.visibleFields, plan);
    task.throwIfAborted();
    const invocation = new Invocation(task, "router", formatRouterPath(index));
    task.invocation = invocation;
    const state = plan.strict ? Object.freeze(view.state) : view.state;
    const returnValue = yield* invocation.run(router.route, state);

    for (const target of Array.isArray(returnValue) ? returnValue : [returnValue]) {
      if (isSend(target)) result.addSend(target, "routerSend");
      else result.addRoute(resolveLabelRoute(plan, planNode, router, target));
    }
    for (const [key, copy] of view.getMutations() ?? EMPTY_LIST) {
      applyRouterMutation(task, result, key, copy);
    }
  }
  return result;
}

/** The router's `copy` of `key` already includes the node's writes to it, so it replaces them. */
function applyRouterMutation(
  { run, node }: TaskFrame,
  result: NodeResult,
  key: string,
  copy: unknown,
): void {
  if (run.plan.strict) throw createMutationError(`The router of ${quote(node)}`, { node, key });
  const edit = createImmutableWrite(run, node, run.plan.fields.get(key) as Field, copy, "edit");
  result.writes = [edit, ...result.writes.filter((write) => write.key !== key)];
  result.mergedValues = undefined;
}
