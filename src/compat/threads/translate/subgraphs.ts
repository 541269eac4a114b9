/** Links the checkpoints of a subgraph to the task that invoked it. */
import {
  appendNamespaceLevel,
  appendOrdinal,
  appendSubgraphTask,
  hasTaskId,
  parseNamespace,
  stripTaskIds,
} from "../../../core/address.ts";
import { quote } from "../../../core/errors/format.ts";
import { createMigrationError } from "../errors.ts";
import type { Step, StepReader, StepTask } from "./step.ts";

/** The position of a subgraph run within its thread. */
interface SubgraphLocation {
  /** Followed by a task's stable key, this is the prefix of that task's interrupt paths. */
  readonly pathPrefix: string;
  /** The namespace that the run would have if every level had a task id. */
  readonly callerNamespace: string;
}

/** Whether `namespace` belongs to a subgraph with `checkpointer: true`, which has no task ids. */
export function isStatefulNamespace(namespace: string): boolean {
  return namespace !== "" && !hasTaskId(namespace);
}

/** Returns the last step of each graph that `task` invoked. The index is the graph's ordinal. */
export async function listSubgraphSteps(
  steps: StepReader,
  parentStep: Step,
  task: StepTask,
): Promise<Step[]> {
  const subgraphSteps: Step[] = [];
  while (true) {
    const namespace = appendOrdinal(task.namespace, subgraphSteps.length);
    const step = await findSubgraphStep(steps, parentStep, namespace);
    if (step === undefined) return subgraphSteps;
    if (isInsideStatefulSubgraph(step.tuple.namespace)) {
      throw createUnsupportedSubgraphError(task.task.node, "a subgraph with `checkpointer: true`");
    }
    subgraphSteps.push(step);
  }
}

/** Returns the last step of the graph that `parentStep` invoked in `namespace`, or its stateful form. */
export async function findSubgraphStep(
  steps: StepReader,
  parentStep: Step,
  namespace: string,
): Promise<Step | undefined> {
  const parent = parentStep.tuple;
  const step =
    (await steps.findLastStep(namespace)) ?? (await steps.findLastStep(stripTaskIds(namespace)));
  return step?.tuple.metadata.parents?.[parent.namespace] === parent.checkpoint.id
    ? step
    : undefined;
}

function isInsideStatefulSubgraph(namespace: string): boolean {
  return hasTaskId(namespace) && parseNamespace(namespace).some(({ taskId }) => !taskId);
}

export function createUnsupportedSubgraphError(callerName: string, container: string): Error {
  return createMigrationError(
    `The thread stopped in a subgraph that ${quote(callerName)} invoked inside ${container}. ` +
      "Edgewise stores such a subgraph in a different namespace. Finish that step under LangGraph.",
  );
}

export async function locateSubgraph(
  steps: StepReader,
  { tuple }: Step,
): Promise<SubgraphLocation> {
  const ancestors = Object.entries(tuple.metadata.parents ?? {}).sort(
    ([left], [right]) => parseNamespace(left).length - parseNamespace(right).length,
  );
  let pathPrefix = "";
  let callerNamespace = "";
  for (const [depth, { label, taskId, ordinal }] of parseNamespace(tuple.namespace).entries()) {
    const [namespace = "", checkpointId] = ancestors[depth] ?? [];
    const { tasks = [] } = (await steps.findStep(namespace, checkpointId)) ?? {};
    const caller = tasks.find(({ id, task }) => (taskId ? id === taskId : task.node === label));
    // Interrupt paths are relative to the root task, so they omit its stable key.
    if (depth > 0) pathPrefix += caller?.task.identity.stableKey;
    pathPrefix = appendSubgraphTask(pathPrefix, ordinal, "");
    callerNamespace = appendOrdinal(
      appendNamespaceLevel(callerNamespace, label, String(caller?.id)),
      ordinal,
    );
  }
  return { pathPrefix, callerNamespace };
}
